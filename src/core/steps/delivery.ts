interface Ticket {
  seq: number;
  /** The queue waits for what this returns. */
  deliver(): unknown;
}

/**
 * Hands results to the code one per turn of the event loop, lowest journal position first.
 * Live and recorded results both pass here, so races come out the same on resume.
 */
export class Delivery {
  readonly #onFailure: (error: unknown) => void;
  readonly #tickets: (Ticket | undefined)[] = [];
  #head = 0;
  #holds = 0;
  #scheduled = false;
  #stopped = false;
  /** Grows whenever something is delivered, so that a watcher can tell whether the run is idle. */
  delivered = 0;

  constructor(onFailure: (error: unknown) => void) {
    this.#onFailure = onFailure;
  }

  get idle(): boolean {
    return this.#head === this.#tickets.length && this.#holds === 0 && !this.#scheduled;
  }

  get flowing(): boolean {
    return this.#head < this.#tickets.length && this.#holds === 0 && !this.#stopped;
  }

  push(seq: number, deliver: () => unknown): void {
    let low = this.#head;
    let high = this.#tickets.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#tickets[middle] as Ticket).seq <= seq) low = middle + 1;
      else high = middle;
    }

    if (low === this.#head && low > 0) this.#tickets[--this.#head] = { seq, deliver };
    else this.#tickets.splice(low, 0, { seq, deliver });
    this.#schedule();
  }

  /** Delivers nothing while the engine does I/O of its own, which must not reorder results. */
  async hold<T>(work: Promise<T>): Promise<T> {
    this.#holds++;
    try {
      return await work;
    } finally {
      this.#release();
    }
  }

  readonly #release = (): void => {
    this.#holds--;
    this.#schedule();
  };

  readonly #fail = (error: unknown): void => {
    this.#release();
    this.#onFailure(error);
  };

  stop(): void {
    this.#stopped = true;
  }

  #schedule(): void {
    if (this.#scheduled || this.#stopped) return;
    this.#scheduled = true;
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    this.#scheduled = false;
    const ticket = this.#tickets[this.#head];
    if (!ticket || this.#holds > 0 || this.#stopped) return;

    this.#tickets[this.#head++] = undefined;
    if (this.#head === this.#tickets.length) {
      this.#tickets.length = 0;
      this.#head = 0;
    }

    this.delivered++;
    const work = ticket.deliver();
    this.#holds++;
    if (work instanceof Promise) work.then(this.#release, this.#fail);
    else this.#release();
  };
}
