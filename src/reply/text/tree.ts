import { setOwn } from "../../core/base/json.js";

export type Member = [key: string, value: Tree];

/** A value as it was written: keys may repeat, and numbers keep their text. */
export type Tree =
  | { kind: "object"; entries: Member[] }
  | { kind: "array"; items: Tree[] }
  | { kind: "string"; value: string }
  | { kind: "number"; value: number; text: string }
  | { kind: "boolean"; value: boolean; text: string }
  | { kind: "null"; value: null };

export type TreeOf<Kind> = Extract<Tree, { kind: Kind }>;

export function plainValue(tree: Tree): unknown {
  if (tree.kind === "array") return tree.items.map(plainValue);
  if (tree.kind !== "object") return tree.value;

  const object = {};
  for (const [key, value] of tree.entries) setOwn(object, key, plainValue(value));
  return object;
}
