// The providers' documented rules, written apart from the rules that the product lowers by.

const NINE_FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
const STRUCTURE = "type description properties required additionalProperties items enum anyOf";

const KEYWORDS = {
  openai: `${STRUCTURE} $ref $defs format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`,
  anthropic: `${STRUCTURE} format`,
  gemini: `${STRUCTURE} format prefixItems minItems maxItems minimum maximum`,
};

function nodesOf(node, depth = 0) {
  const children = [
    ...Object.values(node.properties ?? {}),
    ...Object.values(node.$defs ?? {}),
    ...(node.anyOf ?? []),
    ...(node.prefixItems ?? []),
    node.items,
    node.additionalProperties,
  ].filter((child) => typeof child === "object");
  const inner = depth + (node.properties ? 1 : 0);
  return [{ node, depth: inner }, ...children.flatMap((child) => nodesOf(child, inner))];
}

/** Every way in which the provider would reject this schema. */
export function breaches(provider, root) {
  const found = [];
  const demand = (holds, rule) => holds || found.push(rule);
  const nodes = nodesOf(root);
  const total = (count) => nodes.reduce((sum, { node }) => sum + count(node), 0);
  const keysOf = (node) => Object.keys(node.properties ?? {});

  for (const { node, depth } of nodes) {
    for (const key of Object.keys(node)) demand(KEYWORDS[provider].split(" ").includes(key), key);
    const scalars = (node.enum ?? []).every((value) => typeof value !== "object");
    demand(scalars, "enum of scalars");
    demand(!node.anyOf || !(node.type || node.properties), "anyOf alone");

    if (provider === "gemini") {
      demand(!node.enum?.some((value) => typeof value === "boolean"), "no boolean enum");
      continue;
    }
    demand(node.type || node.anyOf || node.$ref, "typed");
    demand(node.type !== "object" || node.additionalProperties === false, "closed");
    demand(node.type !== "array" || typeof node.items === "object", "items");
    const formats = provider === "openai" ? NINE_FORMATS : [...NINE_FORMATS, "uri"];
    demand(!node.format || formats.includes(node.format), "format");

    if (provider === "openai") {
      demand(String(keysOf(node)) === String(node.required ?? []), "all required");
      demand(!node.$ref || Object.keys(node).length === 1, "$ref alone");
      demand(!node.$ref || root.$defs?.[node.$ref.split("/")[2]], "$ref resolves");
      demand(!/\(\?(=|!|<=|<!)/.test(node.pattern ?? ""), "no lookaround");
      demand(depth <= 10, "depth");
    }
  }

  if (provider !== "gemini") demand(root.type === "object", "object root");
  if (provider === "openai") {
    demand(total((node) => keysOf(node).length) <= 5000, "properties");
    demand(total((node) => node.enum?.length ?? 0) <= 1000, "enum values");
  }
  if (provider === "anthropic") {
    demand(total((node) => keysOf(node).length - (node.required?.length ?? 0)) <= 24, "optionals");
    demand(
      total((node) => Number(Boolean(node.anyOf) || Array.isArray(node.type))) <= 16,
      "unions",
    );
  }
  return found;
}
