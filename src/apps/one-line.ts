export function oneLine(text: string): string {
  return text.replaceAll(/[\s\u0085]+/g, " ").trim();
}
