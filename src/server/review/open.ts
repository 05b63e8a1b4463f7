import type { Review } from "../../accuracy/index.js";
import { RunError } from "../../api.js";
import { log } from "../errors.js";
import type { Service } from "../service.js";

const MOST_OPEN = 32;

/** The reviews that people are at. A large batch takes a moment to open, so each stays open. */
export class OpenReviews {
  readonly #service: Service;
  readonly #open = new Map<string, Promise<Review>>();

  constructor(service: Service) {
    this.#service = service;
  }

  async get(id: string): Promise<Review> {
    const { only } = this.#service.options.review ?? {};
    if (only !== undefined && id !== only) {
      throw new RunError("not_found", `This server is for the review of ${only} alone.`);
    }
    // The run may have been deleted since.
    const opening = this.#service.engine.get(id).then(() => this.#kept(id));
    return opening.catch((error) => {
      this.#open.delete(id);
      throw error;
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((id) => this.#close(id)));
  }

  #kept(id: string): Promise<Review> {
    const review = this.#open.get(id) ?? this.#opened(id);
    this.#open.delete(id);
    this.#open.set(id, review);
    for (const old of [...this.#open.keys()].slice(0, -MOST_OPEN)) void this.#close(old);
    return review;
  }

  async #opened(id: string): Promise<Review> {
    const { openReview } = await import("../../accuracy/index.js");
    // The server's own way to answer also lets the run go on.
    const answer = async (run: string, wait: string, value: unknown) =>
      void (await this.#service.answer(run, wait, value));
    const { engine, options, runnables } = this.#service;
    const each = /^(.+)-each$/.exec((await engine.started(id)).runnable)?.[1];
    const given = new Map(Object.entries(options.review?.targets ?? {})).get(id);
    return openReview({ ...engine, answer }, id, { target: given ?? runnables.get(each ?? "") });
  }

  async #close(id: string): Promise<void> {
    const review = this.#open.get(id);
    this.#open.delete(id);
    await review?.then((open) => open.close()).catch(log);
  }
}
