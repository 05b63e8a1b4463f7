import { useState } from "preact/hooks";
import { label } from "../format.js";
import type { Shape } from "./shape.js";

export interface InputProps {
  shape: Shape;
  value: unknown;
  /** Undefined when the input is emptied. */
  onChange(value: unknown): void;
  name: string;
  /** Goes on the element as it is. */
  attributes: {
    id: string;
    required: boolean;
    "aria-describedby": string;
    "aria-invalid": boolean;
  };
}

const SHORT_TEXT = 200;
const TYPE_BY_FORMAT = { date: "date", email: "email", uri: "url" } as const;

function placeholderOf({ default: fallback, format }: Shape): string | undefined {
  if (fallback === undefined) return format === "date-time" ? "2030-01-31T09:00:00Z" : undefined;
  return typeof fallback === "string" ? fallback : JSON.stringify(fallback);
}

/** Holds what was typed, which says more than the value: `1.` and a last empty line. */
function useTyped({ shape, attributes }: InputProps, first: string) {
  const [value, setText] = useState(first);
  return [{ ...attributes, placeholder: placeholderOf(shape), value }, setText] as const;
}

export function TextInput({ shape, value, onChange, attributes }: InputProps) {
  const shared = {
    ...attributes,
    placeholder: placeholderOf(shape),
    value: String(value ?? ""),
    onInput: (event: Event) => onChange((event.target as HTMLInputElement).value || undefined),
  };

  const isShort = shape.format || (shape.maxLength ?? Number.POSITIVE_INFINITY) <= SHORT_TEXT;
  const type = TYPE_BY_FORMAT[shape.format as "date"] ?? "text";
  return isShort ? <input {...shared} type={type} /> : <textarea {...shared} rows={1} />;
}

export function NumberInput(props: InputProps) {
  const { shape, value, onChange } = props;
  const [shared, setText] = useTyped(props, String(value ?? ""));

  return (
    <input
      {...shared}
      type="number"
      step={shape.type === "integer" ? 1 : "any"}
      min={shape.minimum}
      max={shape.maximum}
      onInput={({ currentTarget: input }) => {
        setText(input.value);
        onChange(input.value === "" ? undefined : input.valueAsNumber);
      }}
    />
  );
}

export function LinesInput(props: InputProps) {
  const [shared, setText] = useTyped(props, [props.value ?? []].flat().join("\n"));

  function onInput(text: string): void {
    setText(text);
    const lines = text.split("\n").flatMap((line) => line.trim() || []);
    props.onChange(lines.length > 0 ? lines : undefined);
  }
  return (
    <textarea
      {...shared}
      rows={2}
      placeholder="One on each line"
      onInput={(event) => onInput(event.currentTarget.value)}
    />
  );
}

export function JsonInput(props: InputProps) {
  const [shared, setText] = useTyped(props, JSON.stringify(props.value, null, 2) ?? "");

  function onInput(area: HTMLTextAreaElement): void {
    setText(area.value);
    try {
      props.onChange(area.value.trim() === "" ? undefined : JSON.parse(area.value));
      area.setCustomValidity("");
    } catch {
      area.setCustomValidity('This is not JSON. Text goes in double quotes, as in "hello".');
    }
  }
  return (
    <textarea
      {...shared}
      class="code"
      rows={3}
      spellcheck={false}
      placeholder={shared.placeholder ?? "JSON"}
      onInput={(event) => onInput(event.currentTarget)}
    />
  );
}

function choiceLabel(choice: unknown): string {
  return typeof choice === "string" ? label(choice) : JSON.stringify(choice);
}

export function SelectInput({ shape, value, onChange, attributes }: InputProps) {
  const choices = shape.enum ?? [];
  const index = choices.indexOf(value === undefined ? shape.default : value);

  return (
    <select
      {...attributes}
      value={index < 0 ? "" : index}
      onChange={({ currentTarget }) => onChange(choices[Number.parseInt(currentTarget.value, 10)])}
    >
      {!choices.includes(shape.default) && (
        <option value="">{attributes.required ? "Choose…" : "Not set"}</option>
      )}
      {choices.map((choice, at) => (
        <option key={at} value={at}>
          {choiceLabel(choice)}
        </option>
      ))}
    </select>
  );
}

/** Two buttons, since an unticked box could not tell "no" from "not answered". */
export function YesNoInput({ shape, value, onChange, name, attributes }: InputProps) {
  const { id, required, ...aria } = attributes;
  return (
    <div class="choices" role="radiogroup" aria-label={name} {...aria}>
      {[true, false].map((choice) => (
        <label key={String(choice)}>
          <input
            type="radio"
            name={id}
            required={required}
            checked={(value ?? shape.default) === choice}
            onChange={() => onChange(choice)}
          />
          {choice ? "Yes" : "No"}
        </label>
      ))}
    </div>
  );
}

export function checkboxesOf(choices: unknown[], { shape, value, onChange, name }: InputProps) {
  const chosen: unknown[] = [value ?? shape.default ?? []].flat();
  const toggled = (choice: unknown) =>
    chosen.includes(choice) ? chosen.filter((each) => each !== choice) : [...chosen, choice];

  return (
    <fieldset class="choices" aria-label={name}>
      {choices.map((choice) => (
        <label key={String(choice)}>
          <input
            type="checkbox"
            checked={chosen.includes(choice)}
            onChange={() => onChange(toggled(choice))}
          />
          {choiceLabel(choice)}
        </label>
      ))}
    </fieldset>
  );
}
