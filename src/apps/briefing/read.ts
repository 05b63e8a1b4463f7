import { invalidInput, shortHash } from "../../kit.js";
import { type Mailbox, type SelectedMail, selectMail } from "../../sources/index.js";
import { readAttachments } from "./attachments.js";
import { findImages, type ImageLimits } from "./find-images.js";
import { type Letter, letterOf } from "./letter.js";
import type { BriefingRequest, Kept, Skipped } from "./schemas.js";
import { DAY_MS } from "./time-zone.js";

export interface Post {
  now: number;
  timeZone: string;
  /** As in the memory. */
  mailbox?: string;
  settings?: string;
  /** Oldest first. */
  letters: Letter[];
  /** Mail in their threads, and in those of open actions, that is not itself briefed on. */
  replies?: Letter[];
  skipped: Skipped[];
  notes: string[];
}

export interface Source {
  mailbox: Mailbox;
  timeZone: string;
  images?: ImageLimits;
}

const MAX_BODY_LENGTH = 500_000;
const MAX_REPLY_LENGTH = 20_000;

/** So that a wrong folder is not taken for a quiet day. */
const NO_MAIL_AT_ALL =
  "This place holds no mail at all. Only .eml, mbox and Maildir files are read.";

/** Attached images go into the journal, so all of a briefing's together have a limit. */
const MAX_IMAGE_BYTES = 100 * 2 ** 20;

export async function readPost(
  source: Source,
  request: BriefingRequest,
  model: string | undefined,
  signal: AbortSignal,
): Promise<Post> {
  const { mailbox, timeZone, images } = source;
  const { earlier, language } = request;
  const place = shortHash(mailbox.name);
  if (earlier && earlier.mailbox !== place)
    throw invalidInput("`earlier` is the memory of another mailbox.");

  // A summary is made anew for another model, language or zone.
  const settings = shortHash([language, timeZone, Boolean(images)]);
  const isAlike = earlier?.settings === settings && earlier.model === model;
  const known = new Set(isAlike ? earlier.mails.map(({ id }) => id) : []);

  const now = Date.now();
  const filter = {
    senders: [...new Set(request.sender_emails.map((s) => s.toLowerCase().replace(/^@/, "")))],
    since: request.all ? undefined : now - request.days * DAY_MS,
    unreadOnly: !request.all,
  };

  const briefed = new Set(request.skip_ids);
  const leftOut = { sender: 0, age: 0, read: 0, own: 0, briefed: 0 };
  let readUnknown = 0;
  const letters = new Map<string, Letter>();
  const skipped: Skipped[] = [];
  const places: string[] = [];
  const room = { bytes: MAX_IMAGE_BYTES };
  let isEmpty = true;

  for await (const item of selectMail(mailbox, filter, signal)) {
    isEmpty = false;
    if ("leftOut" in item) {
      if (!mailbox.remote) leftOut[item.leftOut]++;
    } else if ("fault" in item) {
      skipped.push({ subject: item.place, sender: null, reason: item.fault, excerpt: null });
    } else {
      const letter = letterOf(item);
      const reason = letters.has(letter.id) ? "It is a copy of another mail." : faultOf(item);

      if (item.isReadUnknown && !request.all && !briefed.has(letter.id)) readUnknown++;
      if (briefed.has(letter.id)) leftOut.briefed++;
      else if (reason) skipped.push(skip(letter, reason));
      else if (known.has(letter.id)) letters.set(letter.id, { ...letter, isKnown: true });
      else {
        const whole = await opened(letter, item, signal);
        letters.set(letter.id, { ...whole, images: await findImages(item, images, room) });
      }
      if (letters.has(letter.id)) places.push(item.place);
    }
  }

  const sorted = [...letters.values()].sort((a, b) => a.time - b.time);
  const notes = isEmpty && !mailbox.remote ? [NO_MAIL_AT_ALL] : leftOutNotes(leftOut, request.days);
  if (readUnknown > 0) {
    const mails = readUnknown === 1 ? "1 mail has" : `${readUnknown} mails have`;
    notes.push(`Whether ${mails} been read is unknown, as this mailbox keeps no flag that tells.`);
  }
  const open = earlier?.actions.filter(({ closed }) => !closed) ?? [];
  const replies = await repliesTo(mailbox, sorted, open, places, signal);
  return { now, timeZone, mailbox: place, settings, letters: sorted, replies, skipped, notes };
}

export function skip({ subject, sender }: Letter, reason: string, excerpt = ""): Skipped {
  return { subject, sender, reason, excerpt: excerpt || null };
}

function faultOf({ mail, cut }: SelectedMail): string | undefined {
  if (mail.body.length > MAX_BODY_LENGTH) {
    return `Its text is longer than ${MAX_BODY_LENGTH.toLocaleString("en")} characters.`;
  }
  if (mail.body || mail.html || mail.attachments.length > 0 || cut) return undefined;

  if (/^\s*multipart\//i.test(mail.headers.get("content-type") ?? "")) {
    return "No text was found in its MIME parts, which may be broken.";
  }
  return mail.subject ? undefined : "It has no subject and no readable text.";
}

async function opened(letter: Letter, item: SelectedMail, signal: AbortSignal): Promise<Letter> {
  // A bounce's attachment is the reader's own mail.
  const { notes = [], ...files } =
    letter.kind === "bounce" ? {} : await readAttachments(item.mail, signal);
  const isEmpty = !letter.body && !("attached" in files && files.attached?.length);
  return {
    ...letter,
    ...files,
    notes: [...letter.notes, ...notes, ...(isEmpty ? ["It has no readable text."] : [])],
  };
}

/** The mail that may change a request, whoever sent it and whether or not it has been read. */
async function repliesTo(
  mailbox: Mailbox,
  letters: Letter[],
  open: Kept[],
  except: string[],
  signal: AbortSignal,
) {
  const ids = [
    ...letters.flatMap(({ messageId }) => messageId ?? []),
    ...open.flatMap(({ ids }) => ids),
  ];
  const asking = [...letters, ...open];
  const threads = asking.flatMap(({ thread }) => thread ?? []);
  if (ids.length + threads.length === 0) return [];

  const since = asking.reduce((least, { time }) => Math.min(least, time), Date.now());
  const filter = { senders: [], since, unreadOnly: false, replies: { ids, threads, except } };
  const replies = new Map<string, Letter>();
  for await (const item of selectMail(mailbox, filter, signal)) {
    if (!("mail" in item)) continue;
    const letter = letterOf(item);
    replies.set(letter.id, { ...letter, body: letter.body.slice(0, MAX_REPLY_LENGTH) });
  }
  for (const { id } of letters) replies.delete(id);
  return [...replies.values()];
}

function leftOutNotes(counts: Record<string, number>, days: number): string[] {
  const reasons = {
    age: `older than ${days === 1 ? "a day" : `${days} days`}`,
    sender: "from other senders",
    read: "already read",
    own: "sent by you",
    briefed: "in an earlier briefing",
  };
  const parts = Object.entries(reasons).flatMap(([key, reason]) =>
    counts[key] ? `${counts[key]} ${reason}` : [],
  );
  return parts.length > 0 ? [`Left out: ${parts.join(", ")}.`] : [];
}
