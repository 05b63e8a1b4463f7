import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import {
  type BriefingOptions,
  type BriefingOutput,
  briefedSoFar,
  briefing,
  briefingMemory,
  renderBriefing,
} from "../../apps/index.js";
import { readText } from "../../documents/index.js";
import { invalidInput } from "../../kit.js";
import { type Mailbox, mailboxAt } from "../../sources/index.js";
import { addRunFlags, positiveInteger, type RunFlags, repeated } from "../flags.js";
import { checkDocumentFile, formatOf } from "../output/document-file.js";
import { writeOutFile } from "../output/out-file.js";
import { isInteractive, paint, say } from "../output/print.js";
import type { Job, JobOrigin } from "../run/job.js";
import { startRun } from "../run/start.js";
import { withStore } from "../store.js";

const FORMATS = ["text", "markdown", "html", "json"] as const;
type Format = (typeof FORMATS)[number];

interface Flags extends RunFlags {
  from?: string[];
  days?: number;
  all?: boolean;
  new?: boolean;
  done?: string[];
  language?: string;
  timeZone?: string;
  images?: boolean;
  format?: Format;
  out?: string;
  login?: boolean;
}

interface Options extends Omit<BriefingOptions, "password"> {
  format?: Format;
  out?: string;
}

const MAX_COLUMNS = 100;
/** A resumed briefing has the mail as it first was. After this long, newer mail matters more. */
const RESUME_WITHIN_HOURS = 6;

export function define(command: Command): void {
  command
    .argument("[mail]", "an .eml file, an mbox, a Maildir or folder, imaps://user@host, or gmail")
    .option("--from <address>", "only this address or domain; can be repeated", repeated)
    .option("--days <n>", "how far back to look (default: 7)", positiveInteger)
    .option("--all", "also take old mail, and mail that has been read")
    .option("--new", "leave out mail that an earlier briefing has shown; its open actions stay")
    .option("--done <id>", "tick an action off; can be repeated", repeated)
    .option("--language <code>", "the language to write in (default: en)")
    .option("--time-zone <name>", "such as Europe/Berlin (default: this machine's)")
    .option("--images", "read the text in images; fetching one can tell its sender")
    .addOption(new Option("--format <format>", "default: from --out, else text").choices(FORMATS))
    .option("-o, --out <file>", "write the briefing to a file")
    .option("--login", "sign in with OAuth first: to Microsoft 365, Gmail or another IMAP server");

  addRunFlags(command).action(async (mail: string | undefined, flags: Flags) => {
    const source = mailboxOf(mail);
    const mailbox = source.name;
    if (flags.out) checkDocumentFile(flags.out, [mailbox]);
    await signIn(source, flags);

    const identity = { mailbox, timeZone: flags.timeZone, images: imageSettings(flags) };
    const earlier = await withStore(flags, (engine) =>
      briefingMemory(engine, mailbox, flags.account),
    );
    const input = {
      earlier,
      done: ticksOf(flags, earlier?.actions.map(({ action }) => action.id) ?? []),
      sender_emails: sendersOf(flags),
      days: flags.days,
      language: flags.language,
      all: flags.all,
      ...(flags.new && (await withStore(flags, (engine) => briefedSoFar(engine, mailbox, flags)))),
    };
    const options: Options = { ...identity, format: flags.format, out: flags.out };
    const start = { command: "briefing", options, identity, input };
    await startRun({ ...start, resumeWithinHours: RESUME_WITHIN_HOURS }, flags);
  });
}

export async function job(given: Options, { isFork }: JobOrigin): Promise<Job<BriefingOutput>> {
  const { format, out: named, ...options } = given;
  const out = isFork ? undefined : named;
  const chosen = format ?? formatOf(out) ?? "text";

  return {
    runnable: briefing({ ...options, password: await askPassword(options.mailbox) }),
    finish(result) {
      if (!out || result.status !== "completed") return;
      writeOutFile(out, [renderBriefing(result.output, chosen)], 0o600);
    },
    print(output) {
      if (out) say(`Wrote ${out}`);
      else process.stdout.write(renderBriefing(output, chosen, terminal()));
    },
  };
}

function mailboxOf(given = process.env.SURETY_MAILBOX): Mailbox {
  if (!given) {
    throw invalidInput(
      "Name the mail to read: an .eml file, an mbox, a Maildir or folder, imaps://user@host, " +
        "or gmail. SURETY_MAILBOX sets a default.",
    );
  }

  const mailbox = mailboxAt(given);
  if (mailbox.remote || mailbox.isReady()) return mailbox;

  const advice = given.includes("@") ? " For an account, write imaps://USER@HOST or gmail." : "";
  throw invalidInput(`There is no file or folder ${given}.${advice}`);
}

function sendersOf({ from }: Flags): string[] | undefined {
  const senders = from?.flatMap((list) => list.split(/[,;]/)).filter((sender) => sender.trim());
  // An unset shell variable must not send everyone's mail to the model.
  if (senders?.length === 0) throw invalidInput("--from needs an address or a domain.");
  // As a mail program copies it: Billing <billing@example.com>
  return senders?.map((sender) => /<(.+)>/.exec(sender)?.[1] ?? sender);
}

/** Those of --done, and the boxes that were ticked in the Markdown file that is about to be replaced. */
function ticksOf({ done = [], out }: Flags, known: string[]): string[] | undefined {
  const typed = done.flatMap((list) => list.toLowerCase().match(/[^,;\s]+/g) ?? []);
  const unknown = typed.find((id) => !known.includes(id));
  if (unknown) throw invalidInput(`The last briefing of this mailbox has no action ${unknown}.`);

  const last = out && formatOf(out) === "markdown" && existsSync(out) ? readText(out) : "";
  const boxes = [...last.matchAll(/^\s*[-*+] \[[xX]\] .*`(\w+)`/gm)].map(([, id]) => String(id));
  return typed.length + boxes.length > 0 ? [...typed, ...boxes] : undefined;
}

async function signIn({ name, signIn, isReady }: Mailbox, { login }: Flags): Promise<void> {
  if (login && !signIn) throw invalidInput("--login is for gmail and imaps:// mailboxes.");
  if (login || (name === "gmail" && !isReady() && isInteractive())) await signIn?.(say);
}

/** Asked before the run, whose progress would draw over a prompt. */
async function askPassword(mailbox: string): Promise<string | undefined> {
  if (!/^imaps?:/i.test(mailbox) || mailboxAt(mailbox).isReady() || !isInteractive())
    return undefined;

  const { password } = await import("@clack/prompts");
  const typed = await password({ message: `Password for ${mailbox}`, output: process.stderr });
  if (typeof typed !== "string") throw invalidInput("No password was given.");
  return typed;
}

function imageSettings({ images }: Flags): Options["images"] {
  const { env } = process;
  if (!images && !/^(?:true|1|yes)$/i.test(env.IMAGE_PROCESSING_ENABLED ?? "")) return false;

  const number = (name: string) => {
    if (env[name] && !(Number(env[name]) > 0)) throw invalidInput(`${name} must be above 0.`);
    return env[name] ? Number(env[name]) : undefined;
  };
  return {
    allowedDomains: env.IMAGE_ALLOWED_DOMAINS?.match(/[^,;\s]+/g) ?? [],
    maxPerEmail: number("IMAGE_MAX_PER_EMAIL"),
    maxMegabytes: number("IMAGE_MAX_SIZE_MB"),
    timeoutSeconds: number("IMAGE_PROCESSING_TIMEOUT"),
  };
}

function terminal(): Parameters<typeof renderBriefing>[2] {
  const { stdout } = process;
  if (!stdout.isTTY) return undefined;
  const columns = Math.min(stdout.columns || MAX_COLUMNS, MAX_COLUMNS);
  return { columns, paint: (style, text) => paint(style, text, stdout) };
}
