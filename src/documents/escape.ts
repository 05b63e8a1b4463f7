/** Makes text safe between HTML tags and inside a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replaceAll(/[&<>"']/g, (character) => HTML_ENTITIES[character] ?? character);
}

const HTML_ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

/** Keeps text from becoming a link, picture, tag, heading, list or table in Markdown. */
export function escapeMarkdown(text: string): string {
  return text
    .replaceAll(/[\\`*[\]<>|~]|&(?=#?\w+;)|(?<![\p{L}\d])_|_(?![\p{L}\d])/gu, "\\$&")
    .replaceAll(/^([ \t]*)([#=+-])/gm, "$1\\$2")
    .replaceAll(/^([ \t]*\d+)([.)])(?=\s|$)/gm, "$1\\$2");
}

// Control characters but tab and newline, and the marks that reorder a line.
const UNSAFE_ON_A_TERMINAL = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Spells out what a terminal would obey, so that text cannot move the cursor, retitle the window
 * or fill the clipboard. The spelling is JSON's, so JSON text keeps its meaning.
 */
export function terminalText(text: string): string {
  // Most text holds none, and a large batch brings every cell here.
  if (text.search(UNSAFE_ON_A_TERMINAL) < 0) return text;

  return text
    .replaceAll("\r\n", "\n")
    .replaceAll(
      UNSAFE_ON_A_TERMINAL,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
}
