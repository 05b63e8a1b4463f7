export const STYLE = `
main {
  display: grid; grid-template-columns: minmax(0, 42rem) 19rem; gap: 3.5rem; justify-content: center;
  padding: 2.5rem 1.25rem 4rem;
}
@media (max-width: 62rem) { main { grid-template-columns: minmax(0, 42rem); gap: 1.5rem; } }
h1 { margin: 0; font-size: 2.1rem; line-height: 1.15; letter-spacing: -0.02em; }
article > h2 { margin: 2.2rem 0 0.5rem; font-size: 1.3rem; line-height: 1.25; }
article > :is(p, ul, ol) { font: 1.1rem/1.65 Charter, Georgia, serif; }
article > .facts, article > .references { font: 0.9rem/1.5 system-ui, sans-serif; color: var(--soft); }
.references li { margin-bottom: 0.5rem; }
pre { padding: 0.8rem; border-radius: 0.5rem; background: var(--card); border: 1px solid var(--line); overflow-x: auto; }
.notice { padding: 0.6rem 0.9rem; border-radius: 0.5rem; border: 1px solid var(--line); font-size: 0.9rem; }
.notice p { margin: 0.25rem 0; }
.notice.flawed { background: var(--warm-fill); }
span.doubtful { text-decoration: underline dotted var(--warm); text-underline-offset: 0.25em; }
.cite {
  margin-left: 0.2em; padding: 0.15em 0.45em; border: 0; border-radius: 0.5em; cursor: pointer;
  vertical-align: 0.25em; font: 600 0.72rem/1.2 system-ui, sans-serif;
  background: var(--link-fill); color: var(--link);
}
.cite.doubtful { background: var(--warm-fill); color: var(--warm); }
.cite:hover { outline: 1px solid; }
[popover] {
  width: min(38rem, 100vw - 2rem); max-height: 85vh; padding: 1rem 1.25rem; border-radius: 0.75rem;
  border: 1px solid var(--line); background: var(--card); color: inherit;
}
[popover]::backdrop { background: #0006; }
[popover] p { margin: 0 0 0.5rem; }
.close { float: right; border: 0; background: none; color: var(--soft); font-size: 1.4rem; line-height: 1; cursor: pointer; }
.verdict { font-size: 0.85rem; font-weight: 600; color: var(--soft); }
.verdict.supported { color: var(--good); }
.verdict.doubtful { color: var(--warm); }
.claim { font-weight: 600; }
blockquote { margin: 0.75rem 0; padding-left: 0.9rem; border-left: 3px solid var(--line); white-space: pre-line; }
mark { background: var(--link-fill); color: inherit; box-shadow: 0 2px var(--link); }
section { margin-bottom: 1rem; padding: 0.9rem 1rem; border: 1px solid var(--line); border-radius: 0.75rem; background: var(--card); }
section h2 { margin: 0 0 0.4rem; color: var(--soft); font-size: 0.75rem; letter-spacing: 0.08em; text-transform: uppercase; }
section p { margin: 0.5rem 0 0; }
.overall { margin: 0 0 0.4rem; color: var(--soft); }
.overall b { font-size: 2rem; color: var(--ink); }
table { width: 100%; border-collapse: collapse; font-size: 0.9rem; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th { padding: 0.12rem 0; font-weight: 400; text-align: left; }
td { text-align: right; white-space: nowrap; }
.bar { display: block; width: 6rem; height: 0.4rem; margin-left: auto; border-radius: 1rem; background: var(--line); overflow: hidden; }
.bar span { display: block; height: 100%; background: var(--link); }
@media print { main { display: block; } section { break-inside: avoid; } }
`;
