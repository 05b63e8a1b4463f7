// Summarises a folder of mail, five at once, asks again on a broken schema or rule, and merges.
//   surety run examples/digest/digest.ts examples/mail --budget-usd 0.05
// After a crash or a budget stop, the same command goes on without paying twice.
import { readdir } from "node:fs/promises";
import { type Context, workflow } from "surety";
import { Digest, Folder, Summary } from "./schemas.js";

async function run(ctx: Context, folder: string) {
  const summarise = (ctx: Context, name: string) =>
    ctx.ask({
      prompt: "Summarise this mail.",
      files: [`${folder}/${name}`],
      output: Summary,
      checks: [(mail) => (mail.urgency === "high" && !mail.action ? "Name the action" : null)],
    });

  const names = await ctx.step("list", folder, () => readdir(folder));
  const mails = await ctx.map("mails", names, summarise, { concurrency: 5 });
  return ctx.ask({ prompt: `Merge into a digest: ${JSON.stringify(mails)}`, output: Digest });
}

export default workflow({ name: "digest", input: Folder, run });
