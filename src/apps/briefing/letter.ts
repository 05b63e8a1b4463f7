import { shortHash } from "../../kit.js";
import type { SelectedMail } from "../../sources/index.js";
import { oneLine } from "../one-line.js";
import type { Attached } from "./attachments.js";
import type { MailImage } from "./find-images.js";
import { kindOf } from "./kind.js";
import type { MailKind } from "./schemas.js";
import { parseOffset } from "./time-zone.js";

/** All that a briefing keeps of a mail. The optional fields are absent in runs of format 1. */
export interface Letter {
  /** From its content, so that it is the same in every mailbox and every run. */
  id: string;
  messageId: string | null;
  references: string[];
  /** The server's own name for its thread. */
  thread?: string;
  subject: string;
  sender: string;
  senderName?: string | null;
  /** The addresses in From, To and Cc, in lower case. */
  people?: string[];
  /** The reader sent it. */
  own?: boolean;
  /** An earlier briefing has its summary. */
  isKnown?: boolean;
  time: number;
  /** The writer's minutes east of UTC. */
  offset: number | null;
  kind: MailKind;
  answered: boolean;
  link: string | null;
  body: string;
  attached?: Attached[];
  calendars: string[];
  images: MailImage[];
  notes: string[];
}

const MAX_SUBJECT_LENGTH = 300;
const MOST_PEOPLE = 200;

export function letterOf(selected: SelectedMail): Letter {
  const { mail, time, date: written, answered, cut, link, own, thread } = selected;
  const { messageId, inReplyTo, references, headers, from, to, cc } = mail;
  const body = mail.body.normalize();
  const subject = oneLine(mail.subject).slice(0, MAX_SUBJECT_LENGTH);
  const sender = (from?.address || from?.name)?.slice(0, MAX_SUBJECT_LENGTH);
  const dated = written !== undefined;
  const people = [from, ...to, ...cc].flatMap((one) => one?.address?.toLowerCase() || []);

  return {
    id: shortHash([messageId ?? "", sender ?? "", subject, written ?? 0, body]),
    messageId: messageId ?? null,
    references: [...references, ...(inReplyTo?.match(/<[^<>]+>/g) ?? [])],
    thread,
    subject: subject || "(no subject)",
    sender: sender || "(unknown sender)",
    senderName: (from?.address && oneLine(from.name).slice(0, MAX_SUBJECT_LENGTH)) || null,
    people: people.slice(0, MOST_PEOPLE),
    own,
    time,
    offset: (dated ? parseOffset(headers.get("date") ?? "") : undefined) ?? null,
    kind: kindOf(mail),
    answered,
    link: link ?? null,
    body,
    calendars: [],
    images: [],
    notes: [
      !dated && "It has no readable date, so the time it was stored is used.",
      cut && "Only its first 25 MB were read.",
    ].filter((note) => typeof note === "string"),
  };
}
