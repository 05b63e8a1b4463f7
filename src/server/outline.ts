import type { Engine } from "../api.js";
import type { DataOf } from "../journal.js";
import { pagesAsJson } from "../kit.js";

type Stored = Parameters<Parameters<typeof pagesAsJson>[1]>[0];

/** The key of a step right inside an item that has a `key`. The item is titled by that step's input. */
const IN_KEYED_ITEM = /\/[\da-f]{16,}(?:~\d+)?\/[^/]+$/;

const TEXT = String.raw`"[^"\\]*"`;
const FLAT = String.raw`\{[^{}]*\}`;

// Nearly all the entries of a long run begin in one of these ways. The groups are their outline,
// and to cut those out in place of parsing halves the server's work.
const PLAIN_START = new RegExp(`^\\{("kind":"(?:ask|step)","name":${TEXT}),"input":`);
const CALL_START = new RegExp(
  `^\\{("kind":"model","name":${TEXT},"model":${TEXT}),"maxOutputTokens":\\d+` +
    `(?:,"price":${FLAT})?(,"reserved":${FLAT})`,
);
const SMOOTH_REPORT = String.raw`"report":\{[^{}]*"attempts":\[\{"turn":1\}\][^{}]*\}`;
const SMOOTH_END = new RegExp(`^\\{(?:("charge":${FLAT}),|${SMOOTH_REPORT},)?"value":`);

function cutOut(pattern: RegExp, data: string): string | undefined {
  const match = pattern.exec(data);
  return match ? `{${match[1] ?? ""}${match[2] ?? ""}}` : undefined;
}

/**
 * An entry's data without what was asked and answered, which is most of a journal.
 * What is left is enough for the timeline, the spend and the open questions.
 */
export function outlineOf({ type, key, data }: Stored): string | undefined {
  if (type === "map.sealed") return undefined;
  if (type === "note") return data.startsWith('{"value":{"hidden":true') ? undefined : data;

  if (type === "step.started") {
    const isTitle = IN_KEYED_ITEM.test(key);
    const cut = cutOut(CALL_START, data) ?? (isTitle ? undefined : cutOut(PLAIN_START, data));
    if (cut) return cut;

    const { kind, name, model, reserved, charge, input }: DataOf<"step.started"> = JSON.parse(data);
    if (kind === "question" || kind === "wait") return data;
    return JSON.stringify({
      kind,
      name,
      model,
      reserved,
      charge,
      input: isTitle ? input : undefined,
    });
  }
  if (type !== "step.ended") return data;

  const cut = cutOut(SMOOTH_END, data);
  if (cut) return cut;

  const { error, charge, report }: DataOf<"step.ended"> = JSON.parse(data);
  const attempts = report?.attempts.filter(({ repairs, rejected }) => rejected || repairs?.length);
  return JSON.stringify({ error, charge, report: attempts?.length ? { attempts } : undefined });
}

/** The whole entries of one step and of its model calls, as a JSON array. */
export async function stepAsJson(
  engine: Engine,
  id: string,
  { key, after, until }: { key: string; after: number; until: number },
): Promise<string> {
  const own = new Set([key]);
  function choose({ key: at, type, data }: Stored): string | undefined {
    const isChild =
      type === "step.started" && at.startsWith(key) && at.lastIndexOf("/") === key.length;
    if (isChild && JSON.parse(data).kind === "model") own.add(at);
    return own.has(at) && type.startsWith("step.") ? data : undefined;
  }

  const found: string[] = [];
  for await (const { seq, json } of pagesAsJson(
    engine.pages(id, { after, follow: false }),
    choose,
  )) {
    if (json !== "[]") found.push(json.slice(1, -1));
    if (seq >= until) break;
  }
  return `[${found.join(",")}]`;
}
