import { isRecord } from "../base/json.js";
import { clip } from "../base/words.js";
import type { StepView } from "./fold.js";

const LONGEST = 48;
/** The line that opens quoted material in a prompt. */
const WRAPPER = /^<\w+>\n/;

/**
 * What a person knows an item of a map by. That is its index, unless the map has a `key`, of which
 * the journal holds only a hash. Then it is the file or the words that its first step was about.
 */
export function itemTitle(item: StepView): string {
  if (/^\d{1,15}$/.test(item.name)) return item.name;

  // Items are made from one template, and what they share tells none from another.
  const [first, second] = item.parent?.children ?? [];
  const shared = subjectsOf(first === item ? second : first);
  const own = subjectsOf(item);
  const at = own.findIndex((subject, place) => subject !== shared[place]);

  const subject = own[Math.max(0, at)];
  if (!subject) return item.name.slice(0, 6);
  if (subject.length <= LONGEST) return subject;

  const rest = at < 0 ? subject : withoutSharedStart(subject, shared[at] ?? "");
  return clip(rest, LONGEST);
}

/** The texts, messages and file names in the input of the item's first step. */
function subjectsOf(item: StepView | undefined): string[] {
  const input = item?.children[0]?.started?.input;
  const parts = [isRecord(input) ? (input.prompt ?? Object.values(input)) : input].flat();

  // What is asked now comes first. Turns that have their answer are examples, or history.
  const now = parts.findLastIndex((part) => isRecord(part) && part.role === "assistant") + 1;
  return [...parts.slice(now), ...parts.slice(0, now)]
    .map((part) => (isRecord(part) ? (part.name ?? part.content) : part))
    .filter((part) => typeof part === "string" || typeof part === "number")
    .map((part) => String(part).replace(WRAPPER, "").replaceAll(/\s+/g, " ").trim());
}

/** Keeps the last word that they share, which is often the label of what follows. */
function withoutSharedStart(text: string, other: string): string {
  const [words, others] = [text.split(" "), other.split(" ")];
  const differs = words.findIndex((word, place) => word !== others[place]);
  return differs > 1 ? `…${words.slice(differs - 1).join(" ")}` : text;
}
