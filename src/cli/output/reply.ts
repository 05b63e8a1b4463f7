import type { ReplyPart, Turn } from "../../api.js";
import { terminalText } from "../../documents/index.js";
import { oneLine } from "../../kit.js";
import { say } from "./print.js";

/** Prints a turn's reply as it grows: its text on stdout, and its calls on stderr. */
export function replyPrinter(quiet: boolean): { print(turn: Turn): void; endLine(): void } {
  const shown = new Map<string, string>();
  /** The text part whose line is not ended. */
  let open: string | undefined;

  function endLine(): void {
    if (open !== undefined) process.stdout.write("\n");
    open = undefined;
  }

  function printPart(part: ReplyPart, had = ""): string {
    if (part.type === "text") {
      // A draft may be given up, and what a pipe has been sent cannot be marked as such.
      if (!part.done && !process.stdout.isTTY) return had;
      if (part.text.length > had.length) {
        if (open !== part.id) endLine();
        process.stdout.write(terminalText(part.text.slice(had.length)));
        open = part.id;
      }
      return part.text;
    }

    const line = quiet ? "" : lineOf(part);
    if (line && line !== had) {
      endLine();
      say(line, "dim");
    }
    return line;
  }

  return {
    endLine,
    print({ reply }) {
      const words = reply.map((part) => (part.type === "text" ? part.text : "")).join("\n");
      for (const part of reply) {
        const isNamed = part.type === "source" && words.includes(String(part.url ?? part.file));
        if (!isNamed) shown.set(part.id, printPart(part, shown.get(part.id)));
      }
    },
  };
}

function lineOf(part: Exclude<ReplyPart, { type: "text" }>): string {
  if (part.type === "question") return "";
  if (part.type === "source") {
    const place = `${part.url ?? part.file}${part.page === undefined ? "" : `, page ${part.page}`}`;
    return oneLine(`Source: ${place}${part.text ? `: "${part.text}"` : ""}`, 200);
  }
  if (part.state === "failed") return oneLine(`${part.name} failed: ${part.error}`, 200);
  return oneLine(`${part.name} ${JSON.stringify(part.input) ?? ""}`, 200);
}
