import type { Command } from "commander";
import type { Engine, Question } from "../../api.js";
import { invalidInput, oneLine, typesOf } from "../../kit.js";
import { fromTyped, jsonOrText } from "../input/schema-shape.js";
import { shellWord, valueText } from "../output/format.js";
import { printJson, say } from "../output/print.js";
import { addContinueFlags, type ContinueFlags } from "../run/continue.js";
import { withStore } from "../store.js";
import { resume } from "./resume.js";

type AnswerFlags = ContinueFlags & { question?: string };

export function define(command: Command): void {
  command
    .argument("<id>", "the waiting run")
    .argument("<json>", "the answer; plain text does where a string is asked for")
    .option("--question <name>", "which question, by name or id, if several are open");
  addContinueFlags(command).action(answer);
}

async function answer(id: string, text: string, flags: AnswerFlags): Promise<void> {
  const goesOnHere = await withStore(flags, async (engine) => {
    const { status } = await engine.get(id);
    const question = choose(await openQuestions(engine, id), id, status, flags.question);
    await engine.answer(id, question.id, readAnswer(text, question));
    const forWorkers = await engine.isDetached(id);

    const hasCode = flags.target !== undefined || (await engine.started(id)).meta !== undefined;
    if (status !== "running" && hasCode && !forWorkers) return true;

    if (flags.json) printJson(await engine.get(id));
    const owner = forWorkers
      ? `A worker goes on with run ${id}`
      : `The program that owns run ${id} goes on with it`;
    if (!flags.quiet) say(`The answer is stored. ${owner}.`);
    return false;
  });

  if (goesOnHere) await resume(id, flags);
}

async function openQuestions(engine: Engine, id: string): Promise<Question[]> {
  const { questions, waits = [] } = await engine.waiting(id);
  return [
    ...questions,
    ...waits.map((wait) => ({ ...wait, question: wait.name, show: wait.input })),
  ];
}

function choose(open: Question[], id: string, status: string, which?: string): Question {
  if (open.length === 0) throw invalidInput(`Run ${id} has no open question: it is ${status}.`);

  const matching = open.filter((one) => which === undefined || [one.id, one.name].includes(which));
  if (matching[0] && matching.length === 1) return matching[0];

  // Approvals of one tool differ only in what they show.
  const choices = open.map(({ id, question, show }) => {
    const shown = show === undefined ? "" : `  ${oneLine(valueText(show), 80)}`;
    return `  --question ${shellWord(id)}  ${oneLine(question)}${shown}`;
  });
  throw invalidInput(["Say which question this answers:", ...choices].join("\n"));
}

function readAnswer(text: string, { schema }: Question): unknown {
  const value = jsonOrText(text);
  const types = typesOf(schema);

  // `42` is text where only text is wanted, and `yes` is true where a boolean is.
  if (types.join() === "string") return typeof value === "string" ? value : text;
  if (value === text && types.join() === "object") {
    throw invalidInput(`The answer is not valid JSON. Put it in single quotes: '{"key": true}'`);
  }
  return value === text ? fromTyped(text, schema) : value;
}
