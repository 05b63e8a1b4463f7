const FORMATS = {
  date: "2026-01-15",
  "date-time": "2026-01-15T09:30:00Z",
  time: "09:30:00Z",
  duration: "P1D",
  email: "team@example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  uri: "https://example.com/",
  url: "https://example.com/",
  uuid: "123e4567-e89b-42d3-a456-426614174000",
};

/**
 * A valid value for a JSON Schema, for a server that answers any schema. Lists get one item and
 * optional fields are filled, so that the code reading them runs, until a schema refers to itself.
 * It does not solve `pattern`, `not` or `if`.
 */
export function anyValue(schema) {
  const value = build(schema, schema, []);
  if (value === undefined) throw new Error("No finite value fits this schema");
  return value;
}

/** Gives undefined where every value would have to enter a reference that is already open. */
function build(schema, root, open) {
  if (typeof schema === "boolean") return schema ? "text" : undefined;
  if (schema.$ref) {
    if (open.includes(schema.$ref)) return undefined;
    return build(resolve(schema.$ref, root), root, [...open, schema.$ref]);
  }
  if ("const" in schema) return schema.const;
  if (schema.enum) return schema.enum[0];

  const inner = (part) => build(part, root, open);
  if (schema.allOf) {
    const values = schema.allOf.map(inner);
    return typeof values[0] === "object" ? Object.assign({}, ...values) : values[0];
  }

  const types = Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type }));
  const choices = schema.anyOf ?? schema.oneOf ?? types;
  if (choices) {
    const values = choices.map(inner).filter((value) => value !== undefined);
    return values.find((value) => value !== null) ?? values[0];
  }

  switch (schema.type ?? (schema.properties ? "object" : "string")) {
    case "object":
      return object(schema, inner);
    case "array":
      return list(schema, inner);
    case "integer":
    case "number":
      return number(schema);
    case "boolean":
      return true;
    case "null":
      return null;
    default:
      return (
        FORMATS[schema.format] ??
        "text".padEnd(schema.minLength ?? 0, " text").slice(0, schema.maxLength)
      );
  }
}

function resolve(ref, root) {
  const names = ref.split("/").slice(1);
  return names.reduce((node, name) => node[name.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

function object({ properties = {}, required = [] }, inner) {
  const entries = Object.entries(properties).map(([name, field]) => [name, inner(field)]);
  if (entries.some(([name, value]) => value === undefined && required.includes(name))) {
    return undefined;
  }
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

function list({ items = true, prefixItems, minItems = 0, maxItems = Infinity }, inner) {
  const tuple = prefixItems ?? (Array.isArray(items) ? items : undefined);
  if (tuple) return tuple.map(inner);

  const item = inner(items);
  if (item === undefined) return minItems > 0 ? undefined : [];
  const length = Math.min(Math.max(minItems, 1), maxItems);
  return Array.from({ length }, () => structuredClone(item));
}

function number(schema) {
  const low = schema.minimum ?? schema.exclusiveMinimum ?? -Infinity;
  const high = schema.maximum ?? schema.exclusiveMaximum ?? Infinity;
  const step = schema.multipleOf ?? 1;
  const fits = (value) =>
    value >= low &&
    value <= high &&
    value !== schema.exclusiveMinimum &&
    value !== schema.exclusiveMaximum;

  const near = Math.ceil(Math.min(Math.max(step, low), high) / step) * step;
  return [near, near + step, near - step].find(fits) ?? (low + high) / 2;
}
