export const STYLE = `
* { margin: 0; }
main { max-width: 42rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; }
h1 { font-size: 1.75rem; line-height: 1.2; letter-spacing: -0.02em; margin-bottom: 0.3rem; }
h2 {
  margin: 1.75rem 0 0.6rem; color: var(--soft);
  font-size: 0.8rem; letter-spacing: 0.08em; text-transform: uppercase;
}
h3 { font-size: 1.05rem; line-height: 1.3; }
a { text-decoration: none; }
a:hover { text-decoration: underline; }
article, pre, .empty {
  margin-top: 0.6rem; padding: 0.9rem 1rem;
  background: var(--card); border: 1px solid var(--line); border-radius: 0.75rem;
}
article > * + * { margin-top: 0.45rem; }
article:target { outline: 2px solid var(--link); }
ul { padding-inline-start: 1.1rem; }
li + li { margin-top: 0.25rem; }
blockquote {
  padding-inline-start: 0.7rem; border-inline-start: 3px solid var(--line);
  color: var(--soft); font-size: 0.92rem;
}
pre { white-space: pre-wrap; font-size: 0.85rem; }
footer { margin-top: 1.5rem; }
.empty { margin-top: 1.5rem; padding: 2rem 1rem; text-align: center; }
.tags { display: flex; flex-wrap: wrap; gap: 0.35rem; }
.tag {
  padding: 0.15rem 0.55rem; border-radius: 0.5rem; font-size: 0.8rem; font-weight: 600;
  background: var(--page); color: var(--soft);
}
.tag.warm { background: var(--warm-fill); color: var(--warm); }
.tag.hot { background: var(--hot-fill); color: var(--hot); }
.tag.date { color: var(--link); }
.tag.id { margin-inline-start: auto; font-family: monospace; font-weight: 400; }
input { width: 1.1rem; height: 1.1rem; margin-inline-end: 0.55rem; vertical-align: -0.15rem; }
.closed h3, h3:has(:checked) { color: var(--soft); text-decoration: line-through; }
@media print { article { break-inside: avoid; } }
`;
