import type { FetchMessageObject, ImapFlow, SearchObject } from "imapflow";
import { RunError } from "../../api.js";
import { invalidInput, onAbort, setupError } from "../../kit.js";
import { withoutBrackets } from "../web/connections.js";
import { hasSecret, type ImapServer, logIn, reasonOf } from "./imap-login.js";
import { imapAccount } from "./oauth-accounts.js";
import { signIn } from "./oauth-sign-in.js";
import type { Mailbox, MailFilter, MailStream, Password, StoredMail } from "./types.js";
import { MAX_MAIL_BYTES } from "./types.js";

const HEADERS_AT_ONCE = 200;
const DAY_MS = 86_400_000;
const FORM = "imaps://USER@HOST, with an optional :PORT and /FOLDER";

interface Account extends ImapServer {
  folder: string;
}

export function imapMailbox(address: string, password?: Password): Mailbox {
  const account = parseAccount(address);

  async function* messages(filter: MailFilter, signal: AbortSignal): MailStream {
    const client = await logIn(account, password, signal);
    const stopListening = onAbort(signal, () => client.close());
    try {
      yield* search(client, account, filter);
      if (filter.replies) yield* sentMail(client, account, filter);
      await client.logout();
    } finally {
      stopListening();
      client.close();
    }
  }

  const { host, port, user } = account;
  return {
    name: address,
    remote: true,
    isReady: () => hasSecret(account, password),
    signIn: (tell) => signIn(imapAccount(host, port, user), tell),
    messages,
  };
}

/** The messages here never repeat the address, since it may hold a password. */
function parseAccount(address: string): Account {
  if (/^\w+:\/\/[^@:]*(?:@[^@:]*)?:.*@/.test(address)) {
    throw invalidInput("Leave the password out of the address: set IMAP_PASSWORD instead.");
  }

  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.username || !url.hostname || /%(?![\da-f]{2})/i.test(address)) {
    throw invalidInput(`Write an IMAP mailbox as ${FORM}.`);
  }

  const secure = url.protocol === "imaps:";
  return {
    host: withoutBrackets(url.hostname.toLowerCase()),
    port: Number(url.port) || (secure ? 993 : 143),
    secure,
    user: decodeURIComponent(url.username),
    folder: decodeURIComponent(url.pathname.slice(1)) || "INBOX",
  };
}

async function* search(client: ImapFlow, account: Account, filter: MailFilter): MailStream {
  const { host, folder } = account;

  // Read-only is EXAMINE, under which a server changes no flag.
  await client.mailboxOpen(folder, { readOnly: true }).catch((error: unknown) => {
    throw setupError(`Cannot open the folder ${folder} on ${host}: ${reasonOf(error)}`);
  });

  const uids = await client.search(criteria(filter), { uid: true });
  if (!Array.isArray(uids)) throw new RunError("mailbox", `${host} could not search ${folder}.`);

  const wanted = { uid: true, flags: true, internalDate: true, size: true, headers: true };
  for (let start = 0; start < uids.length; start += HEADERS_AT_ONCE) {
    const batch = uids.slice(start, start + HEADERS_AT_ONCE);
    for (const message of await client.fetchAll(batch, wanted, { uid: true })) {
      yield stored(client, folder, message);
    }
    // Otherwise the rest of the mail would be listed as skipped, and the briefing look complete.
    if (!client.usable) throw new RunError("mailbox", `The connection to ${host} was lost.`);
  }
}

async function* sentMail(client: ImapFlow, account: Account, filter: MailFilter): MailStream {
  const folder = (await client.list()).find(({ specialUse }) => specialUse === "\\Sent")?.path;
  if (folder === undefined || folder === account.folder) return;
  for await (const mail of search(client, { ...account, folder }, filter))
    yield { ...mail, own: true };
}

function criteria({ senders, since, unreadOnly }: MailFilter): SearchObject {
  const from = senders.map((sender) => ({ from: sender }));
  return {
    deleted: false,
    ...(unreadOnly && { seen: false }),
    // Servers compare whole days in their own zone.
    ...(since !== undefined && { since: new Date(since - DAY_MS) }),
    ...(from.length > 1 ? { or: from } : from[0]),
  };
}

function stored(client: ImapFlow, folder: string, message: FetchMessageObject): StoredMail {
  const { uid, flags, internalDate, size = 0, headers = Buffer.alloc(0) } = message;
  return {
    place: `${folder}, UID ${uid}`,
    head: headers,
    size,
    read: flags?.has("\\Seen") ?? false,
    answered: flags?.has("\\Answered") ?? false,
    arrived: internalDate ? new Date(internalDate).getTime() : undefined,
    async load() {
      const source = { start: 0, maxLength: MAX_MAIL_BYTES };
      const found = await client.fetchOne(String(uid), { source }, { uid: true });
      if (found && "source" in found && found.source) return found.source;
      throw new Error("The server no longer has it.");
    },
  };
}
