import { startInterpreter } from "./interpreter.js";
import { FLOOD_FACTOR, MAX_ARGUMENTS, MAX_CALLS, MAX_PRINTS, stoppedAt } from "./limits.js";
import { CellSyntaxError, rewrite } from "./rewrite.js";
import type { Advance, Call, CellResult, Limit, Move, SandboxOptions } from "./types.js";

const LONGEST_LINE_SHOWN = 300;

interface Cell {
  printed: string[];
  printedLength: number;
  callCount: number;
  argumentLength: number;
  openCalls: number;
  /** Of its last statement, once it has got there. */
  value?: string;
  /** The first, which later ones tend to follow from. */
  error?: string;
  /** Its result has been sent. Whatever it still does has no effect outside. */
  ended?: true;
}

/** Runs cells move by move. Each move is answered exactly once, through `send`. */
export async function startMachine(
  options: SandboxOptions,
  wasmModule: object,
  send: (advance: Advance) => void,
): Promise<(move: Move, seconds: number) => void> {
  const sources: string[] = [];
  let cell = newCell();
  let calls: Call[] = [];
  let nextCall = 0;
  let began = 0;
  let deadline = Number.POSITIVE_INFINITY;

  function shouldStop(): boolean {
    if (performance.now() > deadline) stop("time");
    return cell.ended === true;
  }

  /** Sent at once: the interpreter may take long to notice, and the host then ends this thread. */
  function stop(limit: Limit): void {
    if (!cell.ended) report(stoppedAt(limit, options, output()));
  }

  function report(end?: CellResult): void {
    if (end) cell.ended = true;
    send({ calls: end?.limit ? [] : calls, seconds: (performance.now() - began) / 1000, end });
  }

  /** A cut, ours or the code's, may fall inside a surrogate pair, which providers refuse. */
  function output(last = ""): string {
    const text = [...cell.printed, ...(last ? [last] : [])].join("\n");
    const half = Math.floor(options.maxOutput / 2);
    if (text.length <= options.maxOutput) return text.toWellFormed();
    const lost = text.length - 2 * half;
    return `${text.slice(0, half)}\n[${lost} characters left out]\n${text.slice(-half)}`.toWellFormed();
  }

  function withLine(error: string, step: number, line: number): string {
    const text = sources[step]?.split(/\r\n?|\n/)[line - 1]?.trim();
    if (!text) return error;
    const where = step === sources.length - 1 ? "" : " of an earlier step";
    return `${error}\nLine ${line}${where}: ${text.slice(0, LONGEST_LINE_SHOWN)}`;
  }

  const interpreter = await startInterpreter(options, wasmModule, {
    shouldStop,
    outOfMemory: () => stop("memory"),
    print(json) {
      if (shouldStop()) return;
      const text: string = JSON.parse(json);
      cell.printed.push(text);
      cell.printedLength += text.length + 1;
      const isTooLong = cell.printedLength > options.maxOutput * FLOOD_FACTOR;
      if (isTooLong || cell.printed.length > MAX_PRINTS) stop("output");
    },
    call(tool, json) {
      cell.argumentLength += json.length;
      if (++cell.callCount > MAX_CALLS || cell.argumentLength > MAX_ARGUMENTS) stop("calls");
      if (shouldStop()) return -1;
      cell.openCalls++;
      calls.push({ id: nextCall, tool, json });
      return nextCall++;
    },
    answer(json) {
      // Sent at once, so that nothing the code does afterwards can lose it.
      if (!shouldStop()) report({ output: output(), answer: json });
    },
    settle(value) {
      cell.value = JSON.parse(value);
    },
    fail(error, stack) {
      const [, step, line] = /\bcell-(\d+):(\d+)/.exec(stack) ?? [];
      cell.error ??= withLine(JSON.parse(error), Number(step), Number(line)).toWellFormed();
    },
  });
  interpreter.start(options.setUp, "variables");

  function play(move: Move): void {
    if (move.type === "result") {
      cell.openCalls--;
      interpreter.deliver(move.json);
      return;
    }

    cell = newCell();
    const step = sources.push(move.code) - 1;
    try {
      interpreter.start(rewrite(move.code, options.tools), `cell-${step}`);
    } catch (error) {
      if (!(error instanceof CellSyntaxError)) throw error;
      cell.error = withLine(`SyntaxError: ${error.message}`, step, error.line);
    }
  }

  function result(): CellResult | undefined {
    // Calls that nobody awaits still finish, and so does the code that follows from them.
    if (cell.openCalls > 0) return undefined;

    const isStuck = cell.value === undefined;
    const error = cell.error ?? (isStuck && "The code waits for a promise for ever");
    return { output: output(cell.value), ...(error && { error }) };
  }

  return (move, seconds) => {
    calls = [];
    began = performance.now();
    deadline = began + seconds * 1000;
    try {
      play(move);
    } catch (error) {
      // The interpreter itself gave way, and cannot be used again.
      const isStack = error instanceof RangeError && /call stack/.test(error.message);
      stop(isStack ? "stack" : "memory");
    }
    if (!shouldStop()) report(result());
  };
}

function newCell(): Cell {
  return { printed: [], printedLength: 0, callCount: 0, argumentLength: 0, openCalls: 0 };
}
