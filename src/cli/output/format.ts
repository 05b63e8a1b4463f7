import { plural } from "../../kit.js";

/** Local time, to the minute. */
export function formatTime(at: number): string {
  const offset = new Date(at).getTimezoneOffset() * 60_000;
  return new Date(at - offset).toISOString().slice(0, 16).replace("T", " ");
}

export function progressBar(fraction: number, width = 20): string {
  const filled = Math.floor(Math.min(1, Math.max(0, fraction || 0)) * width);
  return "█".repeat(filled) + "░".repeat(width - filled);
}

export function indent(text: string, prefix = "  "): string {
  return prefix + text.replaceAll("\n", `\n${prefix}`);
}

export function valueText(value: unknown): string {
  if (typeof value === "string") return value;
  const brief = (_: string, item: unknown) =>
    item instanceof Uint8Array ? `[${plural(item.length, "byte")}]` : item;
  return JSON.stringify(value, brief, 2) ?? "";
}

/** Quotes a word so that a shell takes it as it is. */
export function shellWord(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Whoever started this through npx or an npm script has no `surety` on their own path. */
export function programName(): string {
  const throughNpm = /^['"]?surety\b/.test(process.env.npm_lifecycle_script ?? "");
  return throughNpm ? "npx surety" : "surety";
}
