import { useState } from "preact/hooks";
import type { FormField } from "../../accuracy/index.js";
import { choicesOf, choiceText } from "./choice.js";

export interface ControlProps {
  field: FormField;
  value: unknown;
  onChange(value: unknown): void;
  /** For the element that takes the focus. */
  attributes: {
    id: string;
    "data-path": string;
    "aria-label"?: string;
    "aria-invalid"?: boolean;
    "aria-describedby"?: string;
    onFocus(event: FocusEvent): void;
  };
}

const MOST_LINES = 8;

/** Numbers and dates are text here. The server reads them, in whatever way they are written. */
export function Control(props: ControlProps) {
  const { field, value, onChange, attributes } = props;
  if (field.kind === "choice") return <Select {...props} />;
  if (field.kind !== "text" && field.kind !== "number" && field.kind !== "date")
    return <Json {...props} />;

  const text = String(value ?? "");
  const shared = { ...attributes, value: text, autocomplete: "off", spellcheck: false };
  const onInput = (event: Event) => onChange((event.currentTarget as HTMLInputElement).value);
  if (field.kind !== "text")
    return <input {...shared} class={`is-${field.kind}`} onInput={onInput} />;
  // An input would drop a text's line breaks.
  return (
    <textarea {...shared} rows={Math.min(MOST_LINES, text.split("\n").length)} onInput={onInput} />
  );
}

function Select({ field, value, onChange, attributes }: ControlProps) {
  const choices = choicesOf(field);
  return (
    <select
      {...attributes}
      value={choices.indexOf(value)}
      onChange={(event) => onChange(choices[Number(event.currentTarget.value)])}
    >
      <option value={-1} hidden />
      {choices.map((choice, at) => (
        <option key={choiceText(choice)} value={at}>
          {choiceText(choice)}
        </option>
      ))}
    </select>
  );
}

/** A few choices, all in view. */
export function Radios({ field, value, onChange, attributes }: ControlProps) {
  const { id, onFocus, "data-path": path, ...aria } = attributes;
  const choices = choicesOf(field);
  const lit = Math.max(0, choices.indexOf(value));
  return (
    <div class="choices" role="radiogroup" aria-labelledby={`${id}-label`} {...aria}>
      {choices.map((choice, at) => (
        <label key={choiceText(choice)}>
          <input
            type="radio"
            name={id}
            data-path={at === lit ? path : undefined}
            checked={choice === value}
            onFocus={onFocus}
            onChange={() => onChange(choice)}
          />
          {choiceText(choice)}
        </label>
      ))}
    </div>
  );
}

/** Where any value will do, plain words are text. */
function Json({ value, onChange, attributes }: ControlProps) {
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  const text = typed && typed.value === value ? typed.text : (JSON.stringify(value, null, 2) ?? "");

  function onInput({ currentTarget: box }: { currentTarget: HTMLTextAreaElement }): void {
    let read: unknown = box.value.trim() === "" ? undefined : box.value;
    box.setCustomValidity("");
    try {
      read = JSON.parse(box.value);
    } catch {
      if (/^\s*[[{"]/.test(box.value)) box.setCustomValidity("This is not whole JSON yet.");
    }
    setTyped({ text: box.value, value: read });
    onChange(read);
  }
  const rows = Math.min(MOST_LINES, text.split("\n").length);
  return (
    <textarea
      {...attributes}
      class="code"
      rows={rows}
      spellcheck={false}
      value={text}
      onInput={onInput}
    />
  );
}
