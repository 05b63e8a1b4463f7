import { canonicalJson, shortHash } from "../../core/base/hash.js";
import { isRecord } from "../../core/base/json.js";
import { parsePacked } from "../../core/journal/blobs.js";
import type { DataOf, Entry, StepEnded, StepStarted } from "../../core/journal/entries.js";
import { pages, toEntry } from "../../core/journal/read.js";
import type { Store, StoredEntry } from "../../core/journal/store.js";
import type { Said } from "../../core/journal/turns.js";
import type { FilePart } from "../../core/model.js";
import type { Question } from "../../core/steps/types.js";
import { shownAs } from "../../core/steps/wait.js";
import { resultOf, rowOf } from "../runs.js";
import { isUnderWay } from "./order.js";
import type { ReplyPart, ToolUse, Turn } from "./types.js";

const APPROVAL = "~approval";
const CUT_SHORT = "The turn ended before this call gave its result.";

type Text = Extract<ReplyPart, { type: "text" }>;

/** A run's input, when it is a turn. */
export function userMessageOf(input: unknown): { text: string; files: FilePart[] } {
  const items = [input].flat() as (string | FilePart)[];
  const text = items.filter((item) => typeof item === "string").join("\n\n");
  return { text, files: items.filter((item) => typeof item !== "string") };
}

/** Reads a turn from its run's journal. Each `read` takes only what has been added. */
export class TurnReader {
  summary?: Extract<Said, { type: "summary" }>;

  readonly #store: Store;
  readonly #run: string;
  #position = 0;
  #started?: DataOf<"run.started">;
  #parts: ReplyPart[] = [];
  #draft?: Text;
  readonly #sources = new Map<string, ReplyPart>();
  readonly #warnings = new Set<string>();
  /** What to do when the step of this key ends. */
  readonly #awaited = new Map<string, (ended: StepEnded) => void>();

  constructor(store: Store, run: string) {
    this.#store = store;
    this.#run = run;
  }

  get position(): number {
    return this.#position;
  }

  async read(): Promise<Turn> {
    // Before the entries, so that those of a run that has just stopped are not missed.
    const row = await rowOf(this.#store, this.#run);
    const result = await resultOf(this.#store, row);
    const source = this.#store.journal(row.id);
    for await (const page of row.lastSeq > this.#position ? pages(source, this.#position) : []) {
      for (const stored of page) {
        if (this.#matters(stored)) this.#add(await toEntry(stored, source));
        this.#position = stored.seq;
      }
    }

    const { input, thread } = this.#started as DataOf<"run.started">;
    const status =
      result.status === "waiting" && isUnderWay(row, result) ? "queued" : result.status;
    const hasEnded = "error" in result || status === "completed";
    const parts = this.#parts.map((part) => (hasEnded ? closed(part) : structuredClone(part)));
    return {
      run: row.id,
      runnable: row.runnable,
      status,
      message: { id: thread?.message ?? row.id, ...userMessageOf(input) },
      // Until the answer stands, so may its sources not.
      reply: status === "completed" ? [...parts, ...this.#sources.values()] : parts,
      warnings: [...this.#warnings],
      ...("error" in result && { error: result.error }),
      usage: result.usage,
      createdAt: row.createdAt,
    };
  }

  /** Most entries hold prompts, which would be slow to unpack. */
  #matters({ type, key, data }: StoredEntry): boolean {
    if (type === "step.started") return parsePacked<StepStarted>(data).kind === "question";
    return type !== "step.ended" || this.#awaited.has(key);
  }

  #add({ type, key, data, seq }: Entry): void {
    if (type === "run.started") this.#started = data;
    if (type === "step.started") this.#ask(key, shownAs(key, data) as Question);
    if (type === "step.ended") this.#awaited.get(key)?.(data);
    if (type === "run.ended" && data.status === "completed") this.#answer(data.output, seq);
    if (type !== "note" || !isRecord(data.value)) return;

    const { said, sources, warning } = data.value;
    if (said) this.#hear(said as Said, seq);
    if (typeof warning === "string") this.#warnings.add(warning);
    for (const each of Array.isArray(sources) ? sources.filter(isRecord) : []) {
      const id = `source-${shortHash(each)}`;
      this.#sources.set(id, { ...each, type: "source", id });
    }
  }

  #hear(said: Said, seq: number): void {
    if (said.type === "summary") this.summary = said;
    else if (said.type === "text") {
      if (said.begins || !this.#draft) this.#beginText(seq);
      (this.#draft as Text).text += said.text;
    } else if (said.type === "result") {
      const call = this.#calls().find(({ id }) => id === callId(said.id));
      if (call) endCall(call, said.output, said.error);
    } else {
      if (this.#draft) this.#draft.done = true;
      this.#draft = undefined;
      if (said.type === "call") this.#parts.push({ ...said, ...running(callId(said.id)) });
    }
  }

  #beginText(seq: number): void {
    this.#parts = this.#parts.filter((part) => part !== this.#draft);
    this.#draft = { type: "text", id: `text-${seq}`, text: "", done: false };
    this.#parts.push(this.#draft);
  }

  /** The run's output is the answer, whatever the draft said. */
  #answer(output: unknown, seq: number): void {
    const text = typeof output === "string" ? output : (JSON.stringify(output, null, 2) ?? "");
    if (this.#draft?.text.trim() === text.trim()) return;
    if (!this.#draft || !text.startsWith(this.#draft.text)) this.#beginText(seq);
    (this.#draft as Text).text = text;
  }

  #ask(key: string, question: Question): void {
    if (this.#awaited.has(key)) return;
    if (!key.endsWith(APPROVAL)) {
      const part = { type: "question" as const, ...question, answered: false };
      this.#parts.push(part);
      this.#awaited.set(key, () => Object.assign(part, { answered: true }));
      return;
    }

    const call = this.#callToApprove(key.slice(0, -APPROVAL.length), question);
    Object.assign(call, { state: "asking", approval: { id: question.id } });
    this.#awaited.set(key, ({ value, error }) => {
      if (error) return;
      call.approval = { id: question.id, approved: value === true };
      call.state = value ? "running" : "denied";
    });
  }

  #callToApprove(key: string, { name: asked, show: input }: Question): ToolUse {
    const name = asked.replace(/^approve /, "");
    const isIt = (call: ToolUse) =>
      call.state === "running" &&
      !call.approval &&
      canonicalJson([call.name, call.input]) === canonicalJson([name, input]);
    const shown = this.#calls().find(isIt);
    if (shown) return shown;

    const call: ToolUse = { ...running(callId(key)), name, input, inner: true };
    this.#parts.push(call);
    this.#awaited.set(key, ({ error }) => endCall(call, "Done.", error?.message));
    return call;
  }

  #calls(): ToolUse[] {
    return this.#parts.filter((part) => part.type === "tool");
  }
}

function callId(key: string): string {
  return `call-${shortHash(key)}`;
}

function running(id: string): Pick<ToolUse, "type" | "id" | "state"> {
  return { type: "tool", id, state: "running" };
}

function endCall(call: ToolUse, output: unknown, error: string | undefined): void {
  if (call.state === "denied") return;
  Object.assign(call, { state: error === undefined ? "done" : "failed", output, error });
}

function closed(part: ReplyPart): ReplyPart {
  if (part.type === "text") return { ...part, done: true };
  if (part.type !== "tool") return { ...part };
  if (part.state === "running") return { ...part, state: "failed", error: CUT_SHORT };
  if (part.state !== "asking") return { ...part };
  return { ...part, state: "denied", approval: { id: part.approval?.id ?? "", approved: false } };
}
