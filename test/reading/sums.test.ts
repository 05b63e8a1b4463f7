import { ask } from "surety";
import { scripted } from "surety/testing";
import { expect, test } from "vitest";
import { z } from "zod";

const n = z.number();
const output = z.object({
  subtotal: n,
  tax: n,
  total: n,
  lines: z.array(z.object({ quantity: n, unit_price: n, amount: n })),
});
const lines = [0.1, 0.2].map((amount) => ({ quantity: 1, unit_price: amount, amount }));
const answer = { subtotal: 0.3, tax: 0.06, total: 0.36, lines };

async function verdictOn(rule) {
  const model = scripted({ ask: [answer], judge: [{ reason: "", passes: true }] });
  const passed = await ask({ model, prompt: "Go", output, checks: [rule], attempts: 1 }).then(
    () => "passes",
    ({ code }) => code,
  );
  return model.requests.length === 1 ? passed : model.requests[1].messages[1].content;
}

test.each([
  ["The lines sum to the subtotal.", "passes"],
  ["The line amounts must add up to the subtotal", "passes"],
  ["subtotal equals the sum of the line items", "passes"],
  ["sum(lines[].amount) + tax = total", "passes"],
  ["total minus tax is the sum of the amounts", "passes"],
  ["The lines and the tax add up to the total", "passes"],
  ["The lines equal the total, or the lines plus the tax equal the total", "passes"],
  ["The lines equal the total or subtotal - tax = total", "check"],
  ["The lines sum to the total", "check"],
  ["The sum of lines[].amount must equal total", "check"],
  ["subtotal - tax == total", "check"],
])("code judges %j", async (rule, expected) => expect(await verdictOn(rule)).toBe(expected));

test.each([
  "The lines do not sum to the total",
  "The lines sum to the total, within 5%",
  "The lines sum to the total unless there is tax",
  "sum(quantity * unit_price) = subtotal",
  "The lines sum to 12",
  "The lines sum to the total, or there is a discount",
  "The lines sum to the total or less",
  "The total is the amount",
])("a model judges %j, and is given the sums", async (rule) => {
  expect(await verdictOn(rule)).toContain("lines[].amount: 2 values, which sum to 0.3\n".trim());
});
