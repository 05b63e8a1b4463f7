// A certificate holds for the scores that were tested, so a stored policy must go on deciding each
// row as it did. A missing fixture is made, outside CI. One that a release has kept never is again.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadPolicy } from "surety/accuracy";
import { expect, test } from "vitest";
import { FORMAT_VERSION } from "#internal/core/journal/entries.js";
import {
  certify,
  fakeModel,
  linesOf,
  openEngine,
  question,
  rightFor,
  sureOf,
} from "../certify/support.js";
import { packageRoot } from "../support/cli.js";

const fixtures = join(packageRoot, "test/formats/fixtures");
const SHADES = { red: "crimson", green: "olive", blue: "navy" };
const SIZES = ["small", "large"];

/** Every other text names its shade, so that the classifier can take those. */
const inputOf = (number) => ({
  text: `the ${number % 2 ? SHADES[rightFor(number)] : SIZES[(number % 4) / 2]} parcel of order ${number}`,
});

const model = fakeModel(
  "one",
  1,
  sureOf((number) => number % 10 !== 0),
);

async function decisionsOf(path) {
  const inputs = Array.from({ length: 24 }, (_, at) => inputOf(at));
  const policy = loadPolicy(path, { models: [model] });
  const { lines } = await linesOf(policy, [...inputs, { text: "wo ist es" }], openEngine());
  return lines.map(({ status, by, output, suggestion, confidence, reason }) =>
    [status, by, (output ?? suggestion)?.colour, confidence, reason].join(" ").trim(),
  );
}

async function make(folder) {
  const labels = Array.from({ length: 200 }, (_, at) => ({
    input: inputOf(at),
    expected: { colour: rightFor(at) },
  }));
  const options = { maxError: 0.1, models: ["learned", model], examples: false };
  const { policy } = await certify(question, labels, options);
  mkdirSync(folder);
  policy.save(join(folder, "colour.policy.json"));
  const decisions = await decisionsOf(join(folder, "colour.policy.json"));
  writeFileSync(join(folder, "decisions.txt"), `${decisions.join("\n")}\n`);
}

// Format 1 had no policies.
test.each(readdirSync(fixtures).filter((version) => version !== "1"))(
  "a policy of format %s decides as it did",
  async (version) => {
    const folder = join(fixtures, version, "policy");
    if (version === `${FORMAT_VERSION}` && !existsSync(folder) && !process.env.CI) {
      await make(folder);
    }
    const recorded = readFileSync(join(folder, "decisions.txt"), "utf8").trim().split("\n");
    expect(recorded.join()).toMatch(/^(?=.*accepted learned)(?=.*accepted fake)(?=.*review)/);
    expect(await decisionsOf(join(folder, "colour.policy.json"))).toEqual(recorded);
  },
);
