import { availableParallelism } from "node:os";
import { describe, expect, test } from "vitest";
import { deferred } from "#internal/core/base/async.js";
import { generate } from "#internal/models/local/generate.js";
import { inSequenceOrder } from "#internal/models/local/lockstep.js";
import { Pool } from "#internal/models/local/pool.js";
import { usableCores } from "#internal/models/local/threads.js";
import { watchJsonEnd, watchLoop } from "#internal/models/local/watch.js";
import { project } from "../support/cli.js";
import { turns } from "../support/scenes.js";

describe("threads", () => {
  test.each([
    ["a container", { "sys/fs/cgroup/cpu.max": "150000 100000\n" }],
    ["less than a core", { "sys/fs/cgroup/cpu.max": "50000 100000\n" }],
    [
      "a parent group",
      {
        "proc/self/cgroup": "0::/services/app\n",
        "sys/fs/cgroup/services/app/cpu.max": "max 100000\n",
        "sys/fs/cgroup/services/cpu.max": "100000 100000\n",
      },
    ],
    [
      "cgroup v1",
      {
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
      },
    ],
  ])("keep within the quota of %s", (_name, files) => {
    expect(usableCores(project(files))).toBe(1);
  });

  test("use every allowed core where there is no quota", () => {
    const root = project({ "sys/fs/cgroup/cpu.max": "max 100000\n" });
    expect(usableCores(root)).toBe(availableParallelism());
  });
});

describe("the pool", () => {
  const { signal } = new AbortController();
  const model = { detokenize: (tokens) => `${tokens} ` };
  const chat = { generateContextState: () => ({ contextText: { tokenize: () => [0, 0] } }) };

  /** A pool of 8,192 tokens, and each split that it makes. A call leaves its tokens behind. */
  function fakePool(ways) {
    const splits = [];
    const open = (count) => ({
      dispose() {},
      getSequence: () => ({
        contextSize: 8192 / count,
        held: "",
        adaptStateToTokens() {},
        evaluateWithoutGeneratingNewTokens() {},
        /** Counts on from the last token, as far as 1,500. */
        *evaluateWithMetadata([last]) {
          for (let token = last + 1; token <= 1500; token++) yield { token };
        },
        get nextTokenIndex() {
          return this.held.length;
        },
        compareContextTokens(tokens) {
          const differs = [...this.held].findIndex((token, index) => token !== tokens[index]);
          return { firstDifferentIndex: differs < 0 ? this.held.length : differs };
        },
        ...ways,
      }),
    });
    const pool = new Pool(open(1), async (count) => splits.push(count) && open(count));
    const order = [];
    const call = (tokens, size) =>
      pool.run([...tokens], size, signal, async (sequence) => {
        sequence.held = tokens;
        order.push(tokens);
        return sequence.contextSize;
      });
    return { pool, splits, order, call };
  }

  test("keeps the order of arrival, but lets a conversation go on first", async () => {
    const { order, call } = fakePool();
    const again = () => call("a, again", 5000);
    await Promise.all([call("a", 5000).then(again), call("b", 5000), call("c", 5000)]);
    expect(order).toEqual(["a", "a, again", "b", "c"]);
  });

  test("splits the context for a crowd, joins it for a long call, and does not swing", async () => {
    const { splits, call } = fakePool();
    const crowd = (size) => Promise.all(["a", "b", "c"].map((tokens) => call(tokens, size)));
    expect([await call("a", 500), await call("b", 500)]).toEqual([8192, 8192]);
    expect(await crowd(500)).toContain(1024);
    expect(await crowd(2000)).toEqual([2048, 2048, 2048]);
    expect(await call("long", 9000)).toBe(8192);
    expect(await crowd(500)).toEqual([8192, 8192, 8192]);
    expect(splits.at(0)).toBe(8);
    expect(splits.length).toBeLessThanOrEqual(4);
  });

  test("moves a reply that outgrows its sequence to a larger one, where it goes on", async () => {
    const { pool, splits } = fakePool();
    const request = { signal, maxOutputTokens: 4096 };
    const replies = await Promise.all(
      [1, 2].map(() => generate({ model, chat, pool }, [], request)),
    );

    const counted = Array.from({ length: 1500 }, (_, index) => `${index + 1} `).join("");
    expect(replies).toMatchObject(Array(2).fill({ text: counted, finish: "stop" }));
    expect(splits).toEqual([8, 4]);
  });

  test("has calls write each token together, in the order of their sequences", async () => {
    const asked = [];
    const { pool } = fakePool({
      async *evaluateWithMetadata([last], _wanted, { evaluationPriority }) {
        for (let token = last + 1; token <= 2 + evaluationPriority; token++) {
          asked.push({ tokens: [token], evaluationPriority });
          await turns(20 - 5 * evaluationPriority);
          yield { token };
        }
      },
    });
    const request = { signal, maxOutputTokens: 10 };
    await Promise.all([1, 2, 3].map(() => generate({ model, chat, pool }, [], request)));

    expect(asked.flatMap(({ tokens }) => tokens)).toEqual([1, 1, 1, 2, 2, 2, 3, 3, 4]);
    const batch = inSequenceOrder({ items: asked.slice(3, 6) });
    expect(batch.map(({ item }) => item.evaluationPriority)).toEqual([0, 1, 2]);
  });

  test("lets a cancelled call leave at once, and goes on after a failure", async () => {
    const { pool } = fakePool();
    const stop = new AbortController();
    const [began, work] = [deferred(), deferred()];
    const first = pool.run([], 8000, signal, () => began.resolve() ?? work.promise);
    const second = pool.run([], 8000, stop.signal, async () => "b");
    const third = pool.run([], 8000, signal, async () => "c");

    await began.promise;
    stop.abort(new Error("Stopped"));
    await expect(second).rejects.toThrow("Stopped");
    work.reject(new Error("Failed"));
    await expect(first).rejects.toThrow("Failed");
    expect(await third).toBe("c");
  });
});

describe("a reply", () => {
  const repeat = (cycle, length) => Array.from({ length }, (_, index) => index % cycle);

  test("that loops is stopped long before its cap, and later under a higher cap", () => {
    expect(repeat(7, 4096).findIndex(watchLoop(4096))).toBe(127);
    expect(repeat(7, 4096).findIndex(watchLoop(16_384))).toBe(511);
    expect(repeat(100, 4096).findIndex(watchLoop(4096))).toBe(299);
  });

  test("with many rows of one shape is not a loop", () => {
    const rows = Array.from({ length: 500 }, (_, row) => [1, 2, 3, 100 + row, 4]).flat();
    expect(rows.some(watchLoop(4096))).toBe(false);
  });

  test.each(['{"a": "}\\"]", "b": [[], {}]}', '"a \\\\"', '["]"]'])(
    "%s ends at its end",
    (json) => {
      expect([...json].findIndex(watchJsonEnd())).toBe(json.length - 1);
    },
  );
});
