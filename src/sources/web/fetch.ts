import { isIP } from "node:net";
import type { Dispatcher, Response } from "undici";
import { isRunError, RunError } from "../../api.js";
import { decodeText } from "../../documents/index.js";
import { messageOf } from "../../kit.js";
import {
  openDispatcher,
  pinnedDispatcher,
  publicAddresses,
  withoutBrackets,
} from "./connections.js";

/** A request, and the limits on what it may reach and bring back. */
export interface FetchOptions {
  method?: "GET" | "POST";
  headers?: Record<string, string>;
  body?: string;
  /** Of the body, after decompression. Default 10 MB. */
  maxBytes?: number;
  /** For the whole exchange, redirects and body included. Default 30. */
  timeoutSeconds?: number;
  /** Lets loopback, private and link-local addresses through: all, or those of these hosts. */
  allowPrivate?: boolean | string[];
  /** Asked before every hop. Gives the reason to refuse the address, or nothing. */
  refuse?: (url: URL) => string | undefined;
  signal?: AbortSignal;
}

export const FETCH_OPTIONS = {
  method: true,
  headers: true,
  body: true,
  maxBytes: true,
  timeoutSeconds: true,
  allowPrivate: true,
  refuse: true,
  signal: true,
} as const;

export interface Fetched {
  /** After redirects. */
  url: string;
  /** Any status is returned, not thrown. */
  status: number;
  headers: { get(name: string): string | null };
  body: Uint8Array;
}

export const USER_AGENT = "Surety/0.1";

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/**
 * The one way to fetch an address that a model, a mail or a page supplied.
 * Throws `blocked`, `too_large`, `timeout` or `network`.
 *
 * @example
 * const { status, body } = await guardedFetch("https://example.com", { timeoutSeconds: 10 });
 */
export async function guardedFetch(address: string, options: FetchOptions = {}): Promise<Fetched> {
  const { timeoutSeconds = 30, signal } = options;
  const opened: Dispatcher[] = [];
  const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));

  try {
    const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
    return await follow(address, { ...options, signal: either }, opened);
  } catch (error) {
    signal?.throwIfAborted();
    if (timeout.aborted) {
      throw new RunError("timeout", `${shown(address)} took more than ${timeoutSeconds} s`);
    }

    const cause = rootCause(error);
    if (isRunError(cause)) throw cause;
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new RunError("network", `Could not fetch ${shown(address)}: ${reason}`, { cause });
  } finally {
    await Promise.all(opened.map((dispatcher) => dispatcher.destroy()));
  }
}

/** A body as text, in the encoding that its header or its own first line names. */
export function bodyText({ headers, body }: Fetched): string {
  const encoding = /charset="?([\w.:-]+)/i.exec(headers.get("content-type") ?? "")?.[1];
  return decodeText(body, "The reply", { encoding, markup: true, lenient: true });
}

async function follow(
  address: string,
  options: FetchOptions,
  opened: Dispatcher[],
): Promise<Fetched> {
  const { fetch } = await import("undici");
  const { maxBytes = 10_000_000, allowPrivate, signal } = options;
  let { method = "GET", headers, body } = options;
  let url = webUrl(address);

  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const reason = options.refuse?.(url);
    if (reason) throw new RunError("blocked", `Refused ${shown(url.href)}: ${reason}`);

    const dispatcher = await dispatcherFor(url, allowPrivate);
    opened.push(dispatcher);

    const response = await fetch(url, {
      method,
      body,
      headers: { "user-agent": USER_AGENT, ...headers },
      redirect: "manual",
      dispatcher,
      signal,
    });
    const { status } = response;
    const location = response.headers.get("location");
    if (!REDIRECTS.has(status) || location === null) {
      const bytes = await readBody(response, maxBytes);
      return { url: url.href, status, headers: response.headers, body: bytes };
    }

    await response.body?.cancel();
    const next = webUrl(location, url);
    // Headers may hold a key, which is meant for the first host alone.
    if (next.origin !== url.origin) headers = undefined;
    if (status < 307) [method, body] = ["GET", undefined];
    url = next;
  }
  throw new RunError("network", `${shown(address)} redirects more than ${MAX_REDIRECTS} times`);
}

async function dispatcherFor(url: URL, allowed: FetchOptions["allowPrivate"]): Promise<Dispatcher> {
  const host = withoutBrackets(url.hostname);
  const isNamed = (entry: string) => [host, url.host, url.origin].includes(entry.toLowerCase());
  if (typeof allowed === "boolean" ? allowed : [allowed ?? []].flat().some(isNamed)) {
    return openDispatcher(url);
  }

  // A socket never looks up an address that is written as numbers, so that is checked here.
  if (isIP(host)) await publicAddresses(host);
  return pinnedDispatcher(publicAddresses);
}

/** `fetch` says only that it failed, and keeps the reason one or two causes down. */
function rootCause(error: unknown): unknown {
  const { cause } = error as Error;
  return cause instanceof Error && !isRunError(error) ? rootCause(cause) : error;
}

function webUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new RunError("blocked", `"${shown(address)}" is not an http or https address`);
  }
  if (url.username || url.password) {
    throw new RunError("blocked", `Refused an address on ${url.host} that holds a user name`);
  }
  return url;
}

async function readBody(response: Response, maxBytes: number): Promise<Uint8Array> {
  const tooLarge = () =>
    new RunError("too_large", `${shown(response.url)} is larger than ${maxBytes} bytes`);
  if (Number(response.headers.get("content-length")) > maxBytes) throw tooLarge();

  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Without the query, which may hold a key. */
function shown(address: string): string {
  return address.replace(/[?#].*/s, "").slice(0, 200);
}
