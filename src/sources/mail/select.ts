import { type Mail, parseMail } from "../../documents/index.js";
import { messageOf } from "../../kit.js";
import {
  type Flags,
  header,
  headerBlock,
  headerFlags,
  parseMailDate,
  receivedAt,
  referencesIn,
  trimStart,
} from "./head.js";
import { MAX_MAIL_BYTES, type Mailbox, type MailFilter, type UnreadableMail } from "./types.js";

/** A mail that passed the filter, with what its mailbox knows of it. */
export interface SelectedMail {
  place: string;
  mail: Mail;
  /** Its Date header or, without one, when it arrived. Milliseconds since 1970. */
  time: number;
  /** What its Date header says, if that can be read. */
  date?: number;
  answered: boolean;
  /** The mailbox does not tell whether it has been read. */
  isReadUnknown: boolean;
  /** The reader sent it. */
  own: boolean;
  thread?: string;
  /** True if only the first 25 MB were read. */
  cut: boolean;
  link?: string;
}

export interface LeftOut {
  leftOut: "sender" | "age" | "read" | "own";
}

/**
 * Says of each message why the filter leaves it out, why it cannot be read, or what it holds.
 *
 * @example
 * const unread = { senders: [], unreadOnly: true };
 * for await (const one of selectMail(mailboxAt("./mail"), unread, AbortSignal.timeout(9000))) {
 *   if ("mail" in one) console.log(one.mail.subject);
 * }
 */
export async function* selectMail(
  mailbox: Mailbox,
  filter: MailFilter,
  signal: AbortSignal,
): AsyncGenerator<SelectedMail | UnreadableMail | LeftOut> {
  const { addressParser, decodeWords } = await import("postal-mime");
  const isWanted = (from = "") =>
    addressParser(from, { flatten: true }).some(({ address = "" }) =>
      filter.senders.some((sender) => isFrom(address, sender)),
    );

  const asked = new Set(filter.replies?.ids);

  for await (const stored of mailbox.messages(filter, signal)) {
    if ("fault" in stored) {
      yield stored;
      continue;
    }

    const block = headerBlock(stored.head);
    const date = parseMailDate(header(block, "date"));
    const time = date ?? receivedAt(block) ?? stored.arrived ?? Date.now();
    if (filter.since !== undefined && time < filter.since) {
      yield { leftOut: "age" };
      continue;
    }

    // Where the mailbox keeps flags itself, a header that the sender wrote cannot hide a mail.
    const flags: Flags = stored.read === undefined ? headerFlags(block, decodeWords) : stored;
    if (flags.gone) continue;

    const read = stored.isReadUnknown ? undefined : flags.read;
    const own = Boolean(stored.own || flags.own);
    const isReply = () => stored.thread || referencesIn(block).some((id) => asked.has(id));
    if (filter.replies && !isReply()) continue;

    if (own && !filter.replies) {
      yield { leftOut: "own" };
    } else if (filter.senders.length > 0 && !isWanted(header(block, "from"))) {
      yield { leftOut: "sender" };
    } else if (filter.unreadOnly && read) {
      yield { leftOut: "read" };
    } else {
      const { place, link, size, thread } = stored;
      const state = { own, answered: flags.answered ?? false, isReadUnknown: read === undefined };
      const known = { place, link, thread, time, date, cut: size > MAX_MAIL_BYTES, ...state };
      yield await stored
        .load()
        .then((bytes) => parseMail(trimStart(bytes), "It"))
        .then(
          (mail) => ({ ...known, mail }),
          (error: unknown) => ({ place, fault: messageOf(error) }),
        );
    }
  }
}

/**
 * Whether an address is a sender's. A domain covers its subdomains.
 *
 * @example
 * isFrom("billing@mail.example.com", "example.com");
 */
export function isFrom(written: string, wanted: string): boolean {
  const [address, sender] = [written.toLowerCase(), wanted.toLowerCase().replace(/^@/, "")];
  if (sender.includes("@")) return address === sender;
  return (
    address.endsWith(`@${sender}`) || (address.includes("@") && address.endsWith(`.${sender}`))
  );
}
