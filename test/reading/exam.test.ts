import { existsSync, readFileSync } from "node:fs";
import { parse } from "surety";
import { expect, test } from "vitest";
import { z } from "zod";

const lines = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const real = new URL("../../../shared/data/model-replies/replies.jsonl", import.meta.url);

test.each(lines(new URL("fixtures/exam.jsonl", import.meta.url)))("$id", async (each) => {
  const result = await parse(each.schema, each.reply, { finish: each.finish });
  expect(result.ok).toBe(!each.reject);
  expect(result.value).toEqual(each.value);
});

test.skipIf(!existsSync(real))(
  "real replies give no wrong answer, and nearly all right ones",
  async () => {
    const Answer = z.object({ reasoning: z.string(), answer: z.string() });
    let recovered = 0;

    for (const { id, reply, answer } of lines(real)) {
      const result = await parse(Answer, reply);
      if (!result.ok) continue;
      expect(result.value.answer, id).toBe(answer);
      recovered++;
    }
    expect(recovered).toBeGreaterThanOrEqual(357);
  },
);
