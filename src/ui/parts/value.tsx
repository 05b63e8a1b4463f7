import { useState } from "preact/hooks";
import { count, isObject } from "../format.js";
import { Copy } from "./controls.js";

// Whatever a model or a mail wrote is only ever a text node here.

const SHOWN_CHARS = 6000;
const SHOWN_ITEMS = 20;
const OPEN_DEPTH = 4;

export function Text({ text, code = false }: { text: string; code?: boolean }) {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > SHOWN_CHARS;

  return (
    <div class={code ? "text code" : "text"} dir={code ? undefined : "auto"}>
      {text === "" && <span class="soft">Empty</span>}
      {isCut ? text.slice(0, SHOWN_CHARS) : text}
      {isCut && <More onClick={() => setWhole(true)} what={`${count(text.length)} characters`} />}
    </div>
  );
}

function More({ what, onClick }: { what: string; onClick(): void }) {
  return (
    <button type="button" class="link more" onClick={onClick}>
      Show all {what}
    </button>
  );
}

/** A titled value, to read as fields or as JSON. */
export function Value({ title, value }: { title: string; value: unknown }) {
  const [raw, setRaw] = useState(false);
  const json = () => JSON.stringify(value, null, 2);

  return (
    <section class="block" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <button type="button" class="quiet" aria-pressed={raw} onClick={() => setRaw(!raw)}>
          JSON
        </button>
        <Copy what={title} text={() => (typeof value === "string" && !raw ? value : json())} />
      </header>
      <div class="well">{raw ? <Text code text={json()} /> : <Readable value={value} />}</div>
    </section>
  );
}

function Readable({ value, depth = 0 }: { value: unknown; depth?: number }) {
  const [whole, setWhole] = useState(false);
  if (typeof value === "string") return <Text text={value} />;
  if (!(value instanceof Object)) return <span class="literal">{String(value)}</span>;

  const all = Object.entries(value);
  if (all.length === 0) return <span class="soft">None</span>;
  if (depth >= OPEN_DEPTH) return <Text code text={JSON.stringify(value, null, 2)} />;

  const shown = whole ? all : all.slice(0, SHOWN_ITEMS);
  const inner = (item: unknown) => <Readable value={item} depth={depth + 1} />;
  return (
    <>
      {isObject(value) ? (
        <dl class="fields">
          {shown.map(([key, item]) => (
            <div key={key} class={isLarge(item) ? "large" : undefined}>
              <dt>{key}</dt>
              <dd>{inner(item)}</dd>
            </div>
          ))}
        </dl>
      ) : (
        <ol class="items">
          {shown.map(([key, item]) => (
            <li key={key}>{inner(item)}</li>
          ))}
        </ol>
      )}
      {shown.length < all.length && (
        <More onClick={() => setWhole(true)} what={count(all.length)} />
      )}
    </>
  );
}

/** A large value goes under its name, as it would be squeezed beside it. */
function isLarge(value: unknown): boolean {
  if (typeof value === "string") return value.length > 160 || value.includes("\n");
  return value instanceof Object && Object.keys(value).length > 0;
}
