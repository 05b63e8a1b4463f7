import { setupError } from "../../core/base/errors.js";
import { isRecord } from "../../core/base/json.js";
import { compile } from "../../core/schema/compile.js";
import { definitionsOf } from "../../core/schema/nest.js";
import type { CompiledSchema, Schema } from "../../core/schema/types.js";
import { read } from "../../reply/read.js";

/** One step as the model wrote it. `text` is the part of the reply that the history keeps. */
export type Written =
  | { fault: string; text: string }
  | {
      thought: string;
      code: string;
      fields: Record<string, unknown>;
      text: string;
      /** The reply went on past the step, so nothing of the step can be missing. */
      isFinished?: boolean;
    };

const BLOCK =
  /(?:`{3,}(?<language>[\w+-]*)(?:[ \t]*\r?\n|(?<=js|javascript) )(?<fenced>.*?)(?:`{3,}[ \t]*(?=\r?\n|$)|$))|<code>(?<tagged>.*?)(?:<\/code>|$)/gs;
const JAVASCRIPT = /^(js|javascript|mjs|node|ts|typescript)$/i;
const BARE_CODE =
  /^(?:(?:const|let|var) [\w$[{].*=|await \w+\(|(?:final_answer|print|console\.log)\()/;
const IMAGINED_RESULT = /^[\s*#]*(Observation|Output)\b[^\n]{0,3}:/m;
const REASONING = /^\s*<(think|thinking)>.*?<\/\1>/s;

/** A thought and fenced code. Several blocks are one program. */
export function readText(reply: string): Written {
  const whole = reply.replace(REASONING, "").trim();
  const text = withoutImaginedResult(whole);
  const blocks = [...text.matchAll(BLOCK)].map(({ groups = {}, index }) => ({
    index,
    language: groups.language ?? "js",
    code: groups.fenced ?? groups.tagged ?? "",
  }));
  const named = blocks.filter(({ language }) => JAVASCRIPT.test(language));
  const chosen = named.length > 0 ? named : blocks.filter(({ language }) => language === "");
  const code = chosen.map((block) => block.code.trim()).join("\n\n");

  if (code.trim() !== "") {
    const before = text.slice(0, chosen[0]?.index);
    const thought = before.replace(/^\W*Thought\W*:\**|^\W*Code\W*:\W*$/gim, "").trim();
    return { thought, code, fields: {}, text, isFinished: text !== whole };
  }
  if (BARE_CODE.test(text)) return { thought: "", code: text, fields: {}, text };

  const other = blocks.find(({ language }) => language !== "" && !JAVASCRIPT.test(language));
  const fault = other ? `The code is ${other.language}, not JavaScript` : "The reply holds no code";
  return { fault, text };
}

/** Some models go on to make up what their code printed, and the steps after that. */
function withoutImaginedResult(text: string): string {
  for (const { index, 0: block } of text.matchAll(BLOCK)) {
    const end = index + block.length;
    const [between = ""] = text.slice(end).split(/```|<code>/, 1);
    if (IMAGINED_RESULT.test(between)) return text.slice(0, end);
  }
  return text;
}

export interface StepSchema {
  /** The whole step, as the model is asked for it. */
  step: CompiledSchema;
  fields?: CompiledSchema;
}

export function stepSchema(stepFields: Schema | undefined): StepSchema {
  const fields = stepFields && compile(stepFields);
  const { properties = {}, required = [] } = fields?.json ?? {};
  if (!isRecord(properties) || (fields && !fields.json.properties)) {
    throw setupError("stepFields must be the schema of an object.");
  }
  if ("thought" in properties || "code" in properties) {
    throw setupError('stepFields cannot hold "thought" or "code": every step has those.');
  }

  const step = compile({
    title: "ThoughtAndCodeAnswer",
    type: "object",
    properties: {
      thought: { type: "string", description: "What you will do next, and why" },
      ...properties,
      code: { type: "string", description: "The JavaScript to run" },
    },
    required: ["thought", ...(required as string[]), "code"],
    additionalProperties: false,
    ...definitionsOf(fields?.json ?? {}),
  });
  return { step, fields };
}

/** `{"thought", "code"}` and the user's own fields, through the same reader as any answer. */
export async function readStructured(schema: StepSchema, text: string): Promise<Written> {
  const step = await read(schema.step, text);
  if (!step.ok) return { fault: step.error.message, text };

  const { thought, code, ...given } = step.value as { thought: string; code: string };
  const fields = schema.fields && (await read(schema.fields, JSON.stringify(given)));
  if (fields?.ok === false) return { fault: fields.error.message, text };

  const unwrapped = /^\s*(```|<code>)/.test(code) ? readText(code) : { code };
  if ("fault" in unwrapped) return { fault: unwrapped.fault, text };
  if (unwrapped.code.trim() === "") return { fault: "The code is empty", text };
  const own = (fields?.value ?? {}) as Record<string, unknown>;
  return { thought, code: unwrapped.code, fields: own, text };
}
