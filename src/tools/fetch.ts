import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import type { Dispatcher, Response } from "undici";
import { isRunError, messageOf, RunError } from "../base/errors.js";

export interface FetchOptions {
  method?: "GET" | "POST";
  headers?: Record<string, string>;
  body?: string;
  /** Of the body, after decompression. Default 10 MB. */
  maxBytes?: number;
  /** For the whole exchange, redirects and body included. Default 30. */
  timeoutSeconds?: number;
  /** Default 5. */
  maxRedirects?: number;
  /** Lets loopback, private and link-local addresses through: all, or those of these hosts. */
  allowPrivate?: boolean | string[];
  /** Asked before every hop. Gives the reason to refuse the address, or nothing. */
  refuse?: (url: URL) => string | undefined;
  signal?: AbortSignal;
}

export interface Fetched {
  /** After redirects. */
  url: string;
  /** Any status is returned, not thrown. */
  status: number;
  headers: { get(name: string): string | null };
  body: Uint8Array;
}

export const USER_AGENT = "Surety/0.1";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/**
 * The one way to fetch an address that a model, a mail or a page supplied.
 * Throws `blocked`, `too_large`, `timeout` or `network`.
 */
export async function guardedFetch(address: string, options: FetchOptions = {}): Promise<Fetched> {
  const { timeoutSeconds = 30, signal } = options;
  const { Agent } = await import("undici");
  const agents = { open: new Agent(), guarded: new Agent({ connect: { lookup: publicLookup } }) };
  const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));

  try {
    const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
    return await follow(address, { ...options, signal: either }, agents);
  } catch (error) {
    signal?.throwIfAborted();
    if (timeout.aborted) {
      throw new RunError("timeout", `${shown(address)} took more than ${timeoutSeconds} s`);
    }

    const cause = (!isRunError(error) && (error as Error).cause) || error;
    if (isRunError(cause)) throw cause;
    const reason = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new RunError("network", `Could not fetch ${shown(address)}: ${reason}`, { cause });
  } finally {
    await Promise.all([agents.open.destroy(), agents.guarded.destroy()]);
  }
}

async function follow(
  address: string,
  options: FetchOptions,
  agents: { open: Dispatcher; guarded: Dispatcher },
): Promise<Fetched> {
  const { fetch } = await import("undici");
  const { maxRedirects = 5, maxBytes = 10_000_000, allowPrivate = false, signal } = options;
  let { method = "GET", headers, body } = options;
  let url = webUrl(address);

  for (let hop = 0; hop <= maxRedirects; hop++) {
    const reason = options.refuse?.(url);
    if (reason) throw new RunError("blocked", `Refused ${shown(url.href)}: ${reason}`);

    // An address written as numbers is never looked up, so it is checked here.
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const open = Array.isArray(allowPrivate) ? allowPrivate.includes(host) : allowPrivate;
    if (!open && isIP(host) && !(await isPublicAddress(host))) throw privateAddress(host);

    const response = await fetch(url, {
      method,
      body,
      headers: { "user-agent": USER_AGENT, ...headers },
      redirect: "manual",
      dispatcher: open ? agents.open : agents.guarded,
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
  throw new RunError("network", `${shown(address)} redirects more than ${maxRedirects} times`);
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

/** Checks the very addresses that the socket will use, so a second DNS answer cannot differ. */
const publicLookup: LookupFunction = (host, options, done) => {
  lookup(host, { ...options, all: true }, async (error, found) => {
    if (error) return done(error, []);

    for (const { address } of found) {
      if (!(await isPublicAddress(address))) return done(privateAddress(host), []);
    }
    if (options.all) done(null, found);
    else done(null, found[0]?.address ?? "", found[0]?.family);
  });
};

/** False for loopback, private, link-local and reserved addresses, also when wrapped in IPv6. */
export async function isPublicAddress(address: string): Promise<boolean> {
  const { default: ipaddr } = await import("ipaddr.js");
  const parsed = ipaddr.process(address);
  const isGlobal = parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3"));
  return isGlobal && parsed.range() === "unicast";
}

function privateAddress(host: string): RunError {
  return new RunError("blocked", `Refused ${host}: it is a private or local address`);
}

/** Without the query, which may hold a key. */
function shown(address: string): string {
  return address.replace(/[?#].*/s, "").slice(0, 200);
}
