import { formatPath } from "../../core/base/json.js";
import { checkDepth } from "../limits.js";
import { type Repair, type RepairKind, repair } from "../repair.js";
import { decodeString } from "./escapes.js";
import { endsHere, Fault, keyAt, matchAt, type Source, skipComment, skipSpace } from "./source.js";
import { findString, type Holder, isQuote } from "./string-end.js";
import type { Member, Tree } from "./tree.js";

const BARE_VALUE =
  /(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|True|False|None)(?=[\s,\]}#"'`]|\/[/*]|$)/y;
const WORD = /[^\s,\]}]{1,30}|./sy;
const ELLIPSIS = /\.\.\.|…/y;
const UNFINISHED_KEY = /["'“‘]?[^"'”’\n{}[\]]{0,200}["'”’]?\s*$/y;

const OMISSION = /^\W{0,8}?(?:\.\.\.|…)/;
const OMISSION_IN_LIST =
  /(?:\.\.\.|…)\W{0,8}$|[\s,](?:\.\.\.|…)|\b(?:etc|and so (?:on|forth)|omitted|truncated|\d{1,9} more|rest of the|(?:more|remaining|other) (?:items|entries|rows))\b/i;
const ELIDED = "an ellipsis stands for part of the value. Write out every item";

const LIST: Holder = { closer: "]", awaits: () => false };

export function bareValue(text: string): Tree {
  if (text === "null" || text === "None") return { kind: "null", value: null };
  if (/^[tf]/i.test(text)) return { kind: "boolean", value: /^t/i.test(text), text };
  return { kind: "number", value: Number(text), text };
}

/** One attempt to read an object or list, forgiving the faults of syntax that have one reading. */
export class Syntax {
  readonly repairs: Repair[] = [];
  /** Where the reader is in the value. After a fault, where the fault is. */
  readonly path: PropertyKey[];
  /** Brackets that are open. */
  depth = 0;
  /** It has met a quoted key, a string or a nested value, as prose in brackets seldom has. */
  looksLikeJson = false;
  hasKnownKey = false;

  private readonly text: string;
  private readonly baseDepth: number;

  constructor(
    private readonly source: Source,
    public at: number,
    path: readonly PropertyKey[] = [],
  ) {
    this.text = source.text;
    this.path = [...path];
    this.baseDepth = path.length;
  }

  /** Throws a `Fault`. Afterwards `at` is the place after the value. */
  read(): Tree {
    return this.value(LIST);
  }

  private value(holder: Holder): Tree {
    const first = this.text.charAt(this.at);

    if (first === "{" || first === "[") {
      checkDepth(this.baseDepth + ++this.depth);
      this.looksLikeJson ||= this.depth > 1;
      this.at++;
      const tree = first === "{" ? this.object() : this.list();
      this.depth--;
      return tree;
    }
    if (isQuote(first) && !(holder === LIST && endsHere(this.text, this.at))) {
      return this.string(holder);
    }

    const word = matchAt(BARE_VALUE, this.text, this.at)?.[0];
    if (word === undefined) throw this.unexpected("a JSON value");
    if (/^[TFN]/.test(word)) this.note("literal");
    this.at += word.length;
    return bareValue(word);
  }

  private string(holder: Holder): Tree {
    const quote = this.text.charAt(this.at);
    this.looksLikeJson ||= quote === '"';

    const span = findString(this.source, this.at, holder);
    if (quote !== '"') this.note("quotes");
    if (span.repair !== undefined) this.note(span.repair);
    this.at = span.end;
    return { kind: "string", value: decodeString(span.raw, quote, this.note) };
  }

  private object(): Tree {
    const entries: Member[] = [];
    const given = new Set<string>();
    const holder: Holder = {
      closer: "}",
      awaits: (key) => !given.has(key) && this.source.knows(key),
    };

    for (;;) {
      const hasComma = this.separator("}", entries.length);
      if (this.take("}") || (!hasComma && this.lacksLastBrace(entries))) break;

      const key = this.key();
      if (entries.length > 0 && !hasComma) this.note("missing_comma");
      given.add(key);

      this.gap("}");
      entries.push([key, this.value(holder)]);
      this.path.pop();
    }
    return { kind: "object", entries };
  }

  /** Reads a key and its colon, and enters it in the path. */
  private key(): string {
    const key = keyAt(this.source, this.at);
    if (key === undefined) {
      this.looksLikeJson ||= this.text[this.at] === '"';
      throw this.unexpected("a key and a colon", UNFINISHED_KEY);
    }

    const kinds: RepairKind[] = [];
    if (key.quote !== '"') kinds.push(key.quote === "" ? "unquoted_key" : "quotes");
    const name = decodeString(key.raw, key.quote, (kind) => kinds.push(kind));
    this.path.push(name);
    for (const kind of kinds) this.note(kind);

    this.hasKnownKey ||= this.source.knows(name);
    this.looksLikeJson ||= key.quote !== "" || this.hasKnownKey;
    this.at = key.end;
    return name;
  }

  /** A number could have gone on, and so could anything still open inside. */
  private lacksLastBrace(entries: Member[]): boolean {
    const last = entries.at(-1)?.[1];
    if (this.depth > 1 || last === undefined || last.kind === "number") return false;
    if (!endsHere(this.text, this.at)) return false;

    this.note("missing_brace");
    return true;
  }

  private list(): Tree {
    const items: Tree[] = [];

    for (;;) {
      const lastEnd = this.at;
      const hasComma = this.separator("]", items.length);
      if (this.take("]")) return { kind: "array", items };

      const lacksComma = items.length > 0 && !hasComma;
      if (lacksComma && /^\d[^\S\n]\d{3}\b/.test(this.text.slice(lastEnd - 1, lastEnd + 5))) {
        throw new Fault(
          "it is unclear whether a space parts two numbers or groups digits",
          lastEnd,
        );
      }

      this.path.push(items.length);
      if (lacksComma) this.note("missing_comma");
      items.push(this.value(LIST));
      this.path.pop();
    }
  }

  /** Moves to the next member or the closer, and says whether a comma came between. */
  private separator(closer: string, members: number): boolean {
    this.gap(closer);
    if (members === 0 || !this.take(",")) return false;

    this.gap(closer);
    if (this.text[this.at] === closer) this.note("trailing_comma");
    return true;
  }

  private gap(closer: string): void {
    for (;;) {
      const start = skipSpace(this.text, this.at);
      if (start > this.at && /[^ \t\r\n]/.test(this.text.slice(this.at, start))) {
        this.note("white_space");
      }

      this.at = skipComment(this.source, start);
      if (this.at === start) return;

      const comment = this.text.slice(start, this.at).trimEnd();
      if (OMISSION.test(comment) || (closer === "]" && OMISSION_IN_LIST.test(comment))) {
        throw new Fault(ELIDED, start);
      }
      if (comment.startsWith("/*") && !comment.endsWith("*/")) {
        throw new Fault("it ends inside a comment", start, true);
      }
      this.note("comment");
    }
  }

  private take(character: string): boolean {
    if (this.text[this.at] !== character) return false;
    this.at++;
    return true;
  }

  private unexpected(wanted: string, unfinished = /[\w.+-]{0,30}\s*$/y): Fault {
    const { text, at } = this;
    if (matchAt(ELLIPSIS, text, at)) return new Fault(ELIDED, at);
    if (endsHere(text, at) || matchAt(unfinished, text, at)) {
      return new Fault("it ends before the value is complete", at, true);
    }
    return new Fault(`expected ${wanted}, but found ${matchAt(WORD, text, at)?.[0]}`, at);
  }

  private readonly note = (kind: RepairKind): void => {
    this.repairs.push(repair(kind, formatPath(this.path)));
  };
}
