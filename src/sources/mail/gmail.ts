import { existsSync } from "node:fs";
import { isRunError } from "../../api.js";
import { type GmailGet, gmailClient } from "./gmail-api.js";
import { gmailAccount } from "./oauth-accounts.js";
import { signIn } from "./oauth-sign-in.js";
import type { Mailbox, MailFilter, MailStream, StoredMail, UnreadableMail } from "./types.js";
import { MAX_MAIL_BYTES } from "./types.js";

interface Page {
  messages?: { id: string; threadId: string }[];
  nextPageToken?: string;
}

interface RawMessage {
  raw?: string;
  threadId?: string;
  labelIds?: string[];
  internalDate?: string;
}

const MESSAGES_AT_ONCE = 5;

export function gmailMailbox(): Mailbox {
  return {
    name: "gmail",
    remote: true,
    isReady: () => existsSync(gmailAccount().path),
    signIn: (tell) => signIn(gmailAccount(), tell),
    messages,
  };
}

async function* messages(filter: MailFilter, signal: AbortSignal): MailStream {
  const get = gmailClient(signal);
  const query = { q: searchQuery(filter), maxResults: "500" };

  let pageToken: string | undefined;
  do {
    const page: Page = await get("messages", { ...query, ...(pageToken && { pageToken }) });
    const { replies } = filter;
    const listed = (page.messages ?? []).filter(
      ({ id, threadId }) =>
        !replies || (replies.threads.includes(threadId) && !replies.except?.includes(placeOf(id))),
    );
    for (let start = 0; start < listed.length; start += MESSAGES_AT_ONCE) {
      const batch = listed.slice(start, start + MESSAGES_AT_ONCE);
      yield* await Promise.all(batch.map(({ id }) => fetchMessage(get, id)));
    }
    pageToken = page.nextPageToken;
  } while (pageToken);
}

/** Mail from named senders is found under any label; otherwise only the inbox is read. */
function searchQuery({ senders, since, unreadOnly, replies }: MailFilter): string {
  const from = senders.map((sender) => `from:${sender}`).join(" OR ");
  return [
    unreadOnly && "is:unread",
    replies ? "-in:drafts" : from ? `(${from})` : "in:inbox",
    // Seconds are exact, where a date would mean midnight Pacific time.
    since !== undefined && `after:${Math.floor(since / 1000)}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function placeOf(id: string): string {
  return `Gmail message ${id}`;
}

async function fetchMessage(get: GmailGet, id: string): Promise<StoredMail | UnreadableMail> {
  const place = placeOf(id);
  const path = encodeURIComponent(id);

  let message: RawMessage;
  try {
    message = await get(`messages/${path}`, { format: "raw" });
  } catch (error) {
    if (isRunError(error) && error.details.oneMessage) return { place, fault: error.message };
    throw error;
  }

  const raw = Buffer.from(message.raw ?? "", "base64url");
  return {
    place,
    head: raw,
    size: raw.length,
    read: message.labelIds ? !message.labelIds.includes("UNREAD") : false,
    own: message.labelIds?.includes("SENT") && !message.labelIds.includes("INBOX"),
    thread: message.threadId,
    arrived: Number(message.internalDate) || undefined,
    link: `https://mail.google.com/mail/#all/${path}`,
    load: async () => raw.subarray(0, MAX_MAIL_BYTES),
  };
}
