import { setupError } from "../core/base/errors.js";
import { isRecord } from "../core/base/json.js";
import type { Message } from "../core/model.js";
import type { Example } from "../core/steps/types.js";
import { user } from "./messages.js";

/** Undefined for none, so that they enter a step's key only where there are some. */
export function examplesOf({ examples = [] }: { examples?: Example[] }): Example[] | undefined {
  const isPair = (each: unknown) =>
    isRecord(each) && each.input !== undefined && each.output !== undefined;
  if (!Array.isArray(examples) || !examples.every(isPair)) {
    throw setupError("examples must be a list of { input, output } pairs.");
  }
  return examples.length > 0 ? examples.map(({ input, output }) => ({ input, output })) : undefined;
}

/** Examples are part of the question, whatever else it is known by. */
export function identityWith(identity: unknown, examples: Example[] | undefined): unknown {
  return identity != null && examples ? { identity, examples } : identity;
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[\d.e+-]+|[,:]/g;

/**
 * Spelt as a local model's own answer will be: with the spaces that its grammar demands, and with
 * the zeros of the input. Shown 9 for `9.00`, a small model can drop the cents.
 */
function answerText({ input, output }: Example, hasSchema: boolean): string {
  if (!hasSchema) return asText(output);

  const padded = asText(input).match(/(?<![\d.,])(?:0|[1-9]\d*)\.\d?0(?![.,]?\d)/g) ?? [];
  return JSON.stringify(output).replaceAll(JSON_TOKEN, (token) =>
    token === "," || token === ":"
      ? `${token} `
      : (padded.find((written) => `${Number(written)}` === token) ?? token),
  );
}

/** As earlier turns, after the instructions: what every call shares stays first, for caches. */
export function withExampleTurns(
  messages: Message[],
  examples: Example[] | undefined,
  hasSchema: boolean,
): Message[] {
  if (!examples) return messages;

  const turns = examples.flatMap((example): Message[] => [
    user(asText(example.input)),
    { role: "assistant", text: answerText(example, hasSchema) },
  ]);
  return messages.toSpliced(messages[0]?.role === "system" ? 1 : 0, 0, ...turns);
}

/** For agents. Turns that answer at once would teach them to skip their tools and their format. */
export function withExampleText(
  instructions: string | undefined,
  examples: Example[] | undefined,
  hasSchema: boolean,
): string | undefined {
  if (!examples) return instructions;

  const shown = examples.map(
    (example) =>
      `<example>\n<input>\n${asText(example.input)}\n</input>\n<answer>\n${answerText(example, hasSchema)}\n</answer>\n</example>`,
  );
  const lead = "These examples show other inputs, each with its final answer.";
  return [instructions, lead, ...shown].filter(Boolean).join("\n\n");
}
