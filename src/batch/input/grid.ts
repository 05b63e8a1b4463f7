import { clip, invalidInput, plural, setOwn } from "../../kit.js";
import { listOf } from "../list.js";
import { Spool } from "../spool.js";
import type { InputRow, InputRows } from "./rows.js";
import { columnKey } from "./template.js";

/** How many rows are looked at to find the header. */
export const SAMPLE_ROWS = 100;

/** Takes the rows of cells of a text table or a sheet, and gives those under its header by column. */
export class Grid {
  /** The number of the latest row. */
  line = 0;

  readonly #name: string;
  readonly #skipped: number;
  readonly #separator?: string;
  /** A text table's rows, with NUL between the cells, which no text that was read holds. */
  readonly #texts = new Spool();
  /** A sheet's rows, which are in memory already. */
  readonly #sheet: [cells: string[], values: unknown[]][] = [];
  readonly #lines: number[] = [];
  #header: string[] = [];
  #titles = 0;
  /** The positions of the columns that hold something. */
  readonly #filled: boolean[] = [];

  constructor(name: string, rowsAboveHeader: number, separator?: string) {
    this.#name = name;
    this.#skipped = rowsAboveHeader;
    this.#separator = separator;
  }

  /** `values` are what a sheet stores behind the cells that it shows. */
  add(cells: string[], values?: unknown[]): void {
    this.line++;
    if (this.line === this.#skipped + 1) this.#header = cells;
    else if (extent(cells) === 0) return;
    else if (this.line <= this.#skipped) this.#titles++;
    else {
      for (let at = 0; at < cells.length; at++) this.#filled[at] ||= cells[at] !== "";
      this.#lines.push(this.line);
      if (values) this.#sheet.push([cells, values]);
      else this.#texts.add(cells.join("\0"));
    }
  }

  rows(wanted: string[], sheet?: string): InputRows {
    const [name, separator, width] = [this.#name, this.#separator, this.#header.length];
    const columns = this.#columns();

    const rows = listOf(this.#lines.length, (index): InputRow => {
      const line = this.#lines[index];
      const values = this.#sheet[index]?.[1];
      const cells = this.#sheet[index]?.[0] ?? this.#texts.get(index).split("\0");
      const input: Record<string, string> = {};
      for (const [at, column] of columns) setOwn(input, column, cells[at]?.trim() ?? "");
      if (values) {
        const stored = Array.from(columns, ([at, column]) => [column, values[at]]);
        const numbers = stored.filter(([, value]) => typeof value === "number");
        return { input, line, numbers: Object.fromEntries(numbers) };
      }
      if (cells.length <= width || extent(cells) <= width) return { input, line };

      const fault =
        `Row ${line} of ${name} has ${cells.length} cells, and the header has ${width}. ` +
        `Put double quotes around text that holds ${JSON.stringify(separator)}.`;
      return { input, line, fault };
    });

    const names = [...columns.values()];
    const notes = this.#notes(names, wanted);
    const places = new Map(Array.from(columns, ([place, column]) => [column, place]));
    const header = { line: this.#skipped + 1, places, sheet };
    return { ...rows, name, kind: "table", columns: names, separator, header, notes };
  }

  /** Column names by position. A column with neither a name nor a value is left out. */
  #columns(): Map<number, string> {
    const columns = new Map<number, string>();
    const seen = new Set<string>();

    for (const [position, cell] of this.#header.entries()) {
      if (cell.trim() === "" && !this.#filled[position]) continue;

      const name = cell.trim() || `column${position + 1}`;
      if (seen.has(name)) {
        throw invalidInput(
          `${this.#name} has two columns named "${name}". Rename one, or add a header if it has none.`,
        );
      }
      seen.add(name);
      columns.set(position, name);
    }
    return columns;
  }

  /** A file with no header loses its first row to it, unless the wanted columns give that away. */
  #notes(names: string[], wanted: string[]): string[] {
    const header = clip(names.join(", ").replaceAll(/\s+/g, " "), 200);
    if (this.#titles > 0) {
      return [`Skipped ${plural(this.#titles, "row")} above the header (${header}).`];
    }
    return wanted.length === 0 ? [`Took the first row for the header (${header}).`] : [];
  }
}

/** The first row that has every wanted column, or -1. */
export function headerByName(rows: string[][], wanted: string[]): number {
  const hasWanted = (cells: string[]) =>
    wanted.every((name) => cells.some((cell) => columnKey(cell) === columnKey(name)));
  return wanted.length > 0 ? rows.findIndex(hasWanted) : -1;
}

/** The header is the first row that reaches as far as most rows do. A title stops short. */
export function headerByShape(rows: string[][], isSentence = (_cells: string[]) => false): number {
  const counts = new Map<number, number>();
  for (const width of rows.map(extent)) {
    if (width > 1) counts.set(width, (counts.get(width) ?? 0) + 1);
  }
  const [usual = 1] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];

  // A title with a comma in it can reach that far too, but it stands apart.
  const isTitle = (cells: string[], at: number) =>
    isSentence(cells) && rows[at + 1]?.join("") === "" && !isSentence(rows[at + 2] ?? []);

  const at = rows.findIndex((cells, at) => extent(cells) >= usual && !isTitle(cells, at));
  return Math.max(0, at);
}

/** How far along a row its last filled cell is. */
export function extent(cells: string[]): number {
  return cells.findLastIndex((cell) => cell.trim() !== "") + 1;
}
