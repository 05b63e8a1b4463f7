const BREAKS = ["\n\n", "\n", ". ", " "];

/** Cuts text into parts of at most `maxBytes` of UTF-8, at the widest break that is near. */
export function splitText(text: string, maxBytes: number): string[] {
  const encoder = new TextEncoder();
  const room = new Uint8Array(maxBytes);
  const parts: string[] = [];

  let rest = text;
  do {
    const { read } = encoder.encodeInto(rest, room);
    const breaks = BREAKS.map((mark) => rest.lastIndexOf(mark, read - mark.length) + mark.length);
    const end = read === rest.length ? read : (breaks.find((at) => at > read / 2) ?? read);
    parts.push(rest.slice(0, end).trim());
    rest = rest.slice(end);
  } while (rest.trim() !== "");
  return parts;
}
