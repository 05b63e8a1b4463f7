import { invalidInput, isRunError } from "../core/base/errors.js";
import { leavesOf } from "../core/base/json.js";
import type { EvidenceByPath } from "../core/journal/evidence.js";
import type { Message } from "../core/model.js";
import type { Schema } from "../core/schema/types.js";
import type { Scope } from "../core/steps/scope.js";
import type { OpenStep } from "../core/steps/step.js";
import type { Check, PromptItem } from "../core/steps/types.js";
import { isImage } from "../documents/file.js";
import { findEvidence, ownText, type Source } from "../reply/evidence/find.js";
import { quotesInput } from "../reply/quoted.js";
import { readAsText } from "./files.js";
import { textOf } from "./messages.js";
import { isFile } from "./prompt.js";

interface Wanted {
  source?: string;
  checks?: Check<never>[];
  evidence?: boolean;
  output?: Schema;
}

/**
 * What an answer is drawn from: its documents and its `source`, or else the user's words.
 * Files are read only where something will look, and pictures only where it must.
 */
export async function sourcesOf(
  scope: Scope,
  items: PromptItem[],
  { source, checks = [], evidence }: Wanted,
): Promise<Source[]> {
  const isQuoted = checks.some(quotesInput);
  if (!evidence && checks.every((check) => typeof check === "string")) return [];

  const files = items.filter(isFile);
  if (source === undefined && files.length === 0) {
    return items.flatMap((item) =>
      typeof item === "string" ? item : "role" in item && item.role === "user" ? item.content : [],
    );
  }

  const sources: Source[] = source === undefined ? [] : [source];
  for (const file of files) {
    if (!isQuoted && !evidence && isImage(file)) continue;
    try {
      sources.push(await readAsText(scope, file));
    } catch (error) {
      // A model may see what OCR cannot read. The values are then written nowhere.
      if (isQuoted || !isRunError(error) || !/holds no text/.test(error.message)) throw error;
    }
  }
  const hasText = sources.some((each) => /[\p{L}\p{N}]/u.test(ownText(each)));
  if (isQuoted && !hasText && files.length > 0) {
    const names = files.map(({ name }) => name ?? "the file").join(", ");
    throw invalidInput(
      `No text was found in ${names}, so no quote can be checked. Leave out quoted.`,
    );
  }
  return sources;
}

/** A value's words as a check should see them, without JSON's escapes. */
export function textIn(value: unknown): string {
  const leaves = [...leavesOf(value)].map(([, leaf]) => leaf);
  return leaves.filter((leaf) => leaf != null && !(leaf instanceof Uint8Array)).join("\n");
}

/** What an action brought. An error is left out, since it may only echo the model's own words. */
export function broughtBy(message: Message): string[] {
  if (message.role !== "tool") return [textOf(message)];
  return message.results.flatMap(({ text, failed }) => (failed ? [] : text));
}

/** Records the evidence with the answer, so that a resume need not read its documents again. */
export function keepEvidence(
  { ended }: OpenStep,
  json: unknown,
  sources: Source[],
  wanted: Wanted,
): void {
  if (!wanted.evidence || !ended.report) return;
  const evidence = findEvidence(json, sources, { schema: wanted.output });
  ended.report.facts = { ...ended.report.facts, evidence };
}

/** An answer that was recorded before evidence was wanted gets it now, with no call. */
export async function withEvidence(
  record: { evidence?: EvidenceByPath },
  json: unknown,
  scope: Scope,
  items: PromptItem[],
  wanted: Wanted,
): Promise<object> {
  if (!wanted.evidence || record.evidence) return record;
  const sources = await sourcesOf(scope, items, wanted);
  return { ...record, evidence: findEvidence(json, sources, { schema: wanted.output }) };
}
