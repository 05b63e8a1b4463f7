import type { Schema as Node, OutputUnit } from "@cfworker/json-schema";
import type { Issue } from "../base/errors.js";
import { formatPath, leavesOf } from "../base/json.js";
import { withNearestChoices } from "./choices.js";
import { pointerKeys } from "./constraints.js";
import { MISSING, showValue, valueAt } from "./wording.js";

type Target = (node: Node) => Node | boolean | undefined;

/** Keywords whose error says only that an error follows. */
const PARENTS = new Set([
  ...["$ref", "$recursiveRef", "allOf", "if", "dependentSchemas", "properties"],
  ...["patternProperties", "additionalProperties", "unevaluatedProperties"],
  ...["items", "prefixItems", "additionalItems", "unevaluatedItems"],
]);

const BOUNDS: Record<string, string> = {
  minimum: "must be at least #",
  maximum: "must be at most #",
  exclusiveMinimum: "must be more than #",
  exclusiveMaximum: "must be less than #",
  multipleOf: "must be a multiple of #",
  minLength: "must have at least # characters",
  maxLength: "must have at most # characters",
  minItems: "must have at least # items",
  maxItems: "must have at most # items",
  minProperties: "must have at least # fields",
  maxProperties: "must have at most # fields",
  pattern: "must match the pattern #",
  format: "must be in the format #",
};

const MOST_ERRORS = 1000;
const FEW_BRANCHES = 10;

/** Turns the validator's flat list into the faults themselves, worded for a model to act on. */
export function leafIssues(all: OutputUnit[], root: unknown, schema: Node, target: Target) {
  const errors = all.slice(0, MOST_ERRORS);
  let next = 0;

  function ruleAt(location: string): unknown {
    let node: unknown = schema;
    for (const part of pointerKeys(location)) {
      node = part === "$ref" && target(node as Node) ? target(node as Node) : valueAt(node, [part]);
      if (node === undefined) break;
    }
    return node;
  }

  function take(): Issue[] {
    const error = errors[next++] as OutputUnit;
    if (PARENTS.has(error.keyword)) return [];

    const path = pathOf(error.instanceLocation, root);
    const isUnion = error.keyword === "anyOf" || error.keyword === "oneOf";
    const issue = word(error, path, valueAt(root, path), ruleAt(error.keywordLocation));
    if (!isUnion || /\([1-9]\d* matches/.test(error.error)) return [issue];

    // Errors of a `false` schema carry no schema location, and belong to the branch before them.
    const prefix = `${error.keywordLocation}/`;
    const branches = new Map<string, Issue[]>();
    let branch = "";
    for (let inner = errors[next]; inner !== undefined; inner = errors[next]) {
      if (inner.keywordLocation.startsWith(prefix)) {
        branch = inner.keywordLocation.slice(prefix.length).split("/", 1)[0] ?? "";
      } else if (inner.keyword !== "false") break;
      branches.set(branch, [...(branches.get(branch) ?? []), ...take()]);
    }
    return closestBranch([...branches.values()], issue.path, root) ?? [issue];
  }

  const issues: Issue[] = [];
  while (next < errors.length) issues.push(...take());
  return issues;
}

/** Of a union's branches, the faults of the one that the value was most likely meant for. */
export function closestBranch(
  branches: Issue[][],
  path: string,
  root: unknown,
): Issue[] | undefined {
  const isMismatch = (issue: Issue) => ["const", "enum", "type"].includes(issue.rule);
  const weight = (issue: Issue) => {
    if (issue.path === path && isMismatch(issue)) return 1000;
    return issue.rule === "const" ? 100 : 1;
  };
  const cost = (issues: Issue[]) => issues.reduce((sum, issue) => sum + weight(issue), 0);

  const best = branches.filter((issues) => issues.length > 0).sort((a, b) => cost(a) - cost(b))[0];
  const mismatch = best?.find((issue) => weight(issue) > 1);
  if (mismatch === undefined) return best;

  // No branch is even of the right kind, so each one's demand is an option.
  const options = branches.flatMap(
    (issues) => issues.find((issue) => issue.path === mismatch.path && isMismatch(issue)) ?? [],
  );
  const either = { ...mismatch, message: eitherOf(options.map((issue) => issue.message)) };
  if (options.length <= FEW_BRANCHES) return [either];

  const leaf = [...leavesOf(root)].find(([keys]) => formatPath(keys) === mismatch.path);
  return [withNearestChoices(either, leaf?.[1])];
}

/** Our wording, then Zod's: what is wanted, and what was found. */
const WANTED_AND_FOUND = /^(?:must be|Invalid input: expected) (.*?)(?:, (?:not|received) (.*))?$/;

function eitherOf(messages: string[]): string {
  const parts = messages.map((message) => WANTED_AND_FOUND.exec(message));
  const wanted = new Set(parts.map((part, index) => part?.[1] ?? messages[index]));
  const found = parts[0]?.[2];

  const options = [...wanted].join(" or ");
  if (parts[0] === null) return options;
  return found === undefined ? `must be ${options}` : `must be ${options}, not ${found}`;
}

function word(error: OutputUnit, path: PropertyKey[], value: unknown, rule: unknown): Issue {
  const { keyword } = error;
  const issue = (message: string, name = keyword) => ({
    path: formatPath(path),
    rule: name,
    message,
  });
  const found = showValue(value);

  if (keyword === "required") {
    const name = error.error.slice(error.error.indexOf('"') + 1, -2);
    return { path: formatPath([...path, name]), rule: keyword, message: MISSING };
  }
  if (keyword === "false") {
    const inList = typeof path.at(-1) === "number";
    return issue("is not allowed here", inList ? "items" : "additionalProperties");
  }
  if (rule === undefined) return issue(error.error);

  if (keyword === "type") return issue(`must be ${[rule].flat().join(" or ")}, not ${found}`);
  if (keyword === "const") return issue(`must be ${JSON.stringify(rule)}, not ${found}`);
  if (keyword === "enum") {
    return withNearestChoices(issue(`must be one of ${JSON.stringify(rule)}, not ${found}`), value);
  }

  const bound = BOUNDS[keyword]?.replace("#", () => String(rule));
  if (bound === undefined) return issue(error.error);
  if (/Length|Items/.test(keyword)) return issue(`${bound}, not ${[...(value as string)].length}`);
  return issue(keyword.endsWith("Properties") ? bound : `${bound}, not ${found}`);
}

function pathOf(pointer: string, root: unknown): PropertyKey[] {
  let value = root;
  return pointerKeys(pointer).map((part) => {
    const key = Array.isArray(value) ? Number(part) : part;
    value = valueAt(value, [key]);
    return key;
  });
}
