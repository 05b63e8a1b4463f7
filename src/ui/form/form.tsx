import type { ComponentChildren } from "preact";
import type { Issue } from "../../base/errors.js";
import type { JsonSchema } from "../../base/json.js";
import type { Budget } from "../../runtime/types.js";
import { count, dollars } from "../format.js";
import { Field } from "./field.js";
import { blank, shapeOf } from "./shape.js";

export function firstValue(schema: JsonSchema | null): unknown {
  return schema ? blank(shapeOf(schema, schema), schema, true) : undefined;
}

interface FormProps {
  class?: string;
  onSubmit(): void;
  children: ComponentChildren;
}

/** Enter makes a new line in a text area, so Ctrl-Enter or ⌘-Enter submits. */
export function Form({ onSubmit, ...rest }: FormProps) {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
      }}
    />
  );
}

interface SchemaFieldsProps {
  schema: JsonSchema | null;
  name: string;
  /** The request's field that the value goes in. */
  path: string;
  issues?: Issue[];
  value: unknown;
  onChange(value: unknown): void;
}

export function SchemaFields({ schema, issues = [], ...rest }: SchemaFieldsProps) {
  const root = schema ?? {};
  return <Field {...rest} node={root} root={root} issues={issues} required={!!schema} bare />;
}

interface BudgetProps {
  cap: Budget;
  value: Budget;
  onChange(budget: Budget): void;
}

export function BudgetFields({ cap, value, onChange }: BudgetProps) {
  const limit = (title: string, type: string, most: number | undefined, text = count) => {
    const description = most === undefined ? undefined : `This server allows ${text(most)}`;
    return { title, type, minimum: 0, maximum: most, default: most ?? "No limit", description };
  };
  const properties = {
    usd: limit("Dollars", "number", cap.usd, dollars as typeof count),
    tokens: limit("Tokens", "integer", cap.tokens),
    seconds: limit("Seconds", "number", cap.seconds),
  };

  return (
    <SchemaFields
      schema={{ properties }}
      name="Budget"
      path="budget"
      value={value}
      onChange={(budget) => onChange(budget as Budget)}
    />
  );
}
