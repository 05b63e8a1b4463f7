import { escapeHtml } from "../documents/index.js";

interface Page {
  language: string;
  title: string;
  description?: string;
  style: string;
  /** HTML, in which all text has been escaped. */
  main: string;
}

/** With `light-dark`, a frame's owner can choose the theme by setting `color-scheme`. */
const BASE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f8f7f3, #15171b); --card: light-dark(#fff, #1f2228);
  --ink: light-dark(#1d1f24, #eceef1); --soft: light-dark(#5d626c, #a3a9b4);
  --line: light-dark(#e1dfd8, #32363e); --good: light-dark(#17683a, #7fd6a0);
  --link: light-dark(#1f55b5, #8fb6ff); --link-fill: light-dark(#e6eefc, #21304d);
  --warm: light-dark(#7d4a00, #f3c87a); --warm-fill: light-dark(#fdf0d5, #3a2f17);
  --hot: light-dark(#a8201a, #ffa59c); --hot-fill: light-dark(#fde7e4, #43211e);
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; }
main { overflow-wrap: anywhere; }
a { color: var(--link); }
.soft { color: var(--soft); font-size: 0.85rem; }`;

/** One file that loads nothing and runs no script, whatever it holds. */
export function page({ language, title, description, style, main }: Page): string {
  const summary = description && `<meta name="description" content="${escapeHtml(description)}">\n`;

  return `<!doctype html>
<html lang="${escapeHtml(language)}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="referrer" content="no-referrer">
${summary ?? ""}<title>${escapeHtml(title)}</title>
<style>${BASE}${style}</style>
</head>
<body>
<main>
${main}
</main>
</body>
</html>
`;
}
