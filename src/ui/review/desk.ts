import type { Review, ReviewRow, ReviewSummary, Taking } from "../../accuracy/index.js";
import { type ApiError, get, post, request } from "../api.js";
import { Outbox, randomMark, reviewPath, type Sent } from "./outbox.js";
import { preload } from "./pictures.js";

/** A row that this page holds. */
export interface Held {
  id: string;
  row?: ReviewRow;
  error?: ApiError;
  /** What the person had entered, where the row has come back. */
  back?: { value: unknown };
}

/** What an undo takes back: a decision with its stamp, or else a skip. */
interface Move extends Pick<Held, "id" | "back"> {
  name: string;
  stamp?: string;
  /** The decision that it replaced. */
  earlier?: { value: unknown; by?: string };
}

const TEXTS_AHEAD = 8;
const DOCUMENTS_AHEAD = 3;
const MOVES_KEPT = 30;
const RENEW_MS = 30_000;
const LOOK_AGAIN_MS = 1500;

/** One person's place at a review: the row on screen, those loaded behind it, and what was done. */
export class Desk {
  readonly id: string;
  readonly outbox: Outbox;
  readonly held: Held[] = [];
  readonly skipped: string[] = [];
  moves: Move[] = [];
  summary?: ReviewSummary;
  /** The server has nothing more for now. */
  isDry = false;
  more = false;
  error?: ApiError;
  notice?: string;
  by = "";

  readonly #seat = randomMark();
  readonly #changed: () => void;
  readonly #recent = new Map<string, ReviewRow>();
  #first: Pick<Taking, "was" | "index">;
  #isTaking = false;
  #isClosed = false;
  #timer?: number;

  constructor(id: string, index: number | undefined, changed: () => void) {
    this.id = id;
    this.#changed = changed;
    this.outbox = new Outbox(id, (sent, answer) => this.#answered(sent, answer), changed);

    // It is there only between a page's end and the next, so a copy of the tab gets none.
    const { was, moves = [] } = JSON.parse(sessionStorage.getItem(`surety.desk ${id}`) ?? "{}");
    sessionStorage.removeItem(`surety.desk ${id}`);
    this.moves = moves;
    this.#first = { was, index };
  }

  open(): void {
    void this.outbox.flush();
    void this.#take();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    sessionStorage.setItem(
      `surety.desk ${this.id}`,
      JSON.stringify({ was: this.#seat, moves: this.moves }),
    );
    const keep = this.outbox.waiting.map(({ row }) => row);
    const body = JSON.stringify({ seat: this.#seat, count: 0, keep });
    request(reviewPath(this.id, "take"), { method: "POST", body, keepalive: true }).catch(() => {});
  }

  /** Each of these acts on the row that the person saw, and on no other. */
  accept(held: Held, value: unknown, anyway: boolean): void {
    if (held !== this.held[0] || !held.row) return;
    const { id, name, decision, start } = held.row;
    const [stamp, replaced] = [randomMark(), held.back ? undefined : decision];
    const earlier = replaced && { value: start?.value, by: replaced.by };
    this.outbox.add({
      row: id,
      name,
      body: { value, anyway, stamp, replacing: replaced?.stamp, by: this.by },
    });
    this.#moveOn({ id, name, stamp, earlier, back: { value } });
  }

  skip(held: Held): void {
    if (held !== this.held[0]) return;
    this.skipped.push(held.id);
    this.#moveOn({ id: held.id, name: held.row?.name ?? "" });
  }

  /** A workflow goes on with its answer at once. */
  get canUndo(): boolean {
    const last = this.moves.at(-1);
    return last !== undefined && !(last.stamp && this.summary?.kind === "workflow");
  }

  undo(): void {
    if (!this.canUndo) return;
    const { id, name, stamp, earlier, back } = this.moves.pop() as Move;
    const by = earlier?.by ?? this.by;
    const body = { value: earlier?.value, anyway: true, replacing: stamp, seat: this.#seat, by };
    if (stamp) this.outbox.add({ row: id, name, body });
    if (this.skipped.includes(id)) this.skipped.splice(this.skipped.indexOf(id), 1);

    this.notice = earlier && `${name} has its earlier answer again.`;
    if (!earlier) this.#putFirst({ id, back, row: this.#recent.get(id) });
    void this.#take();
  }

  /** Goes on with the rows that were skipped, or with those that need nobody. */
  goOn(wanted: "skipped" | "more"): void {
    if (wanted === "more") this.more = true;
    else this.skipped.length = 0;
    this.isDry = false;
    void this.#take();
  }

  load(held: Held): void {
    held.error = undefined;
    get<ReviewRow>(reviewPath(this.id, "rows", held.id))
      .then((row) => {
        held.row = row;
        preload(this.id, row);
      })
      .catch((error) => {
        held.error = error;
      })
      .finally(() => this.#topUp());
  }

  #putFirst(held: Held): void {
    this.#drop([held.id]);
    this.held.unshift(held);
    if (!held.row) this.load(held);
  }

  #drop(ids: string[]): void {
    this.held.splice(0, Infinity, ...this.held.filter(({ id }) => !ids.includes(id)));
  }

  #moveOn(move: Move): void {
    const { row } = this.held.shift() as Held;
    this.moves = [...this.moves, move].slice(-MOVES_KEPT);
    if (row) this.#recent.set(move.id, row);
    for (const id of [...this.#recent.keys()].slice(0, -TEXTS_AHEAD)) this.#recent.delete(id);
    this.notice = undefined;
    if (this.held[0]?.error) this.load(this.held[0]);
    this.#topUp();
  }

  #answered({ row, name, body }: Sent, answer: ReviewSummary | ApiError): void {
    if (answer instanceof Error) {
      const what = body.value === undefined ? "Your undo" : "Your answer";
      this.notice = `${what} for ${name} was not stored. ${answer.message}`;
      this.moves = this.moves.filter(({ id }) => id !== row);
      if (answer.code !== "invalid_input") this.#drop([row]);
      // Behind the row on screen, which must not change under the person's hands.
      else
        this.held.splice(1, 0, {
          id: row,
          back: { value: body.value },
          row: this.#recent.get(row),
        });
      for (const held of this.held) if (held.id === row && !held.row) this.load(held);
    } else this.summary = answer;
    this.#changed();
  }

  /** Enough that nobody waits, and so few that others get their share. */
  get #wanted(): number {
    const row = this.held[0]?.row ?? [...this.#recent.values()].at(-1);
    if (!row || !this.summary) return 1;
    const { total, done, more } = this.summary;
    const most = row.shown.cells.length > 0 ? TEXTS_AHEAD : DOCUMENTS_AHEAD;
    return Math.min(most, Math.max(2, Math.floor((total - done + (this.more ? more : 0)) / 3)));
  }

  #topUp(): void {
    if (!this.isDry && this.held.length <= this.#wanted * 0.7) void this.#take();
    else if (this.held.length === 0) this.#takeIn(0);
    this.#changed();
  }

  #takeIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#take(), milliseconds);
  }

  async #take(): Promise<void> {
    this.#changed();
    if (this.#isTaking || this.#isClosed) return;
    this.#isTaking = true;

    const count = Math.max(0, this.#wanted - this.held.length);
    const keep = [...this.held.map(({ id }) => id), ...this.outbox.waiting.map(({ row }) => row)];
    const taking = {
      seat: this.#seat,
      count,
      keep,
      skip: this.skipped,
      more: this.more,
      ...this.#first,
    };
    try {
      const taken = await post<Awaited<ReturnType<Review["take"]>>>(
        reviewPath(this.id, "take"),
        taking,
      );
      if (taken.lost.includes(this.held[0]?.id ?? ""))
        this.notice = "Someone else has taken that row meanwhile.";
      this.#drop(taken.lost);
      const fresh = taken.rows.filter((id) => !this.held.some((held) => held.id === id));
      for (const id of fresh) this.load(this.held[this.held.push({ id }) - 1] as Held);
      Object.assign(this, {
        summary: taken.summary,
        isDry: taken.rows.length < count,
        error: undefined,
      });
      this.#first = {};
    } catch (error) {
      this.error = error as ApiError;
      if (this.#first.index !== undefined && this.error.code !== "offline")
        this.notice = this.error.message;
      if (this.error.code !== "offline") this.#first.index = undefined;
    }

    this.#isTaking = false;
    const isHungry =
      this.error || (this.isDry && (this.held.length === 0 || this.summary?.isGrowing));
    this.#takeIn(isHungry ? LOOK_AGAIN_MS : this.held.length === 0 ? 0 : RENEW_MS);
    this.#changed();
  }
}
