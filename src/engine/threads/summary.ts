import { abridge } from "../../agent/messages.js";
import { isRunError } from "../../core/base/errors.js";
import { CONTRACT_CODES } from "../../core/steps/reopen.js";
import type { Context, Runnable } from "../../core/steps/types.js";
import type { ThreadHistory } from "./history.js";

const LEFT_OUT = "[Earlier messages were left out to fit the context.]";

const INSTRUCTIONS =
  "Bring the summary of this conversation up to date, for the assistant that has to carry on. " +
  "Keep every fact, figure, name and decision, what the user wants, and what tools have done. " +
  "Be brief.";

/** The summary so far, with the turns that were dropped worked into it. */
export async function summarise(
  ctx: Context,
  before: string,
  { text, room, canSummarise }: NonNullable<ThreadHistory["dropped"]>,
  { summaryBy, truncate }: NonNullable<Runnable["inThread"]> = {},
): Promise<string> {
  if (!canSummarise || truncate) return LEFT_OUT;

  let summary = before;
  // In pieces, since one turn can hold more than the model takes.
  for (let start = 0; start < text.length; start += room) {
    const piece = text.slice(start, start + room).toWellFormed();
    const prompt = `<summary>\n${summary}\n</summary>\n\n<conversation>\n${piece}\n</conversation>`;
    const asked = { name: "summary", identity: start, instructions: INSTRUCTIONS, prompt };
    const written = await ctx.ask({ ...summaryBy, ...asked }).catch((error) => {
      // Or else a model that cannot write it would fail every turn from here on.
      if (!isRunError(error) || !CONTRACT_CODES.has(error.code)) throw error;
      ctx.note({ warning: `Earlier messages could not be summarised: ${error.message}` });
      return `${summary}\n${LEFT_OUT}`;
    });
    summary = abridge(written, Math.floor(room / 4));
  }
  return summary;
}
