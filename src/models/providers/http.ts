import type { IncomingMessage } from "node:http";
import { isIP, type Socket } from "node:net";
import { Readable } from "node:stream";
import { urlToHttpOptions } from "node:url";
import type { Dispatcher } from "undici";
import { LONGEST_TIMER_MS, onAbort } from "../../core/base/async.js";
import { isLoopback } from "../../core/base/loopback.js";
import { MAX_REPLY_BYTES, type ModelRequest } from "../../core/model.js";
import { timeoutSetting, USUAL_TIMEOUT_SECONDS } from "../deadline.js";
import { Failure, parseBody, type ResponseHeaders } from "./failure.js";

export interface HttpResponse {
  statusCode: number;
  headers: ResponseHeaders;
  body: Readable;
}

/** Posts the body, or without one gets the path. A status other than 2xx is thrown, as a `Failure`. */
export type Post = (
  path: string,
  headers: Record<string, string>,
  body: string | undefined,
  signal?: AbortSignal | null,
) => Promise<HttpResponse>;

const CONNECT_MS = 15_000;
/** Under the five seconds after which many servers close an idle connection without notice. */
const IDLE_MS = 4_000;

/** A client for one base URL, on `node:http`, which takes half the CPU of `fetch`. */
export function httpClient(base: URL): Post {
  const seconds = timeoutSetting() ?? USUAL_TIMEOUT_SECONDS;
  const silenceMs = Math.min(seconds * 1000, LONGEST_TIMER_MS);
  const send = usesProxy(base) ? proxied(base, silenceMs) : direct(base, silenceMs);
  const prefix = base.pathname.replace(/\/$/, "");

  return async (path, headers, body, signal) => {
    signal?.throwIfAborted();
    const query = base.search && (path.includes("?") ? "&" : "?") + base.search.slice(1);
    const response = await send(prefix + path + query, headers, body, signal);
    if (response.statusCode < 300) return response;

    const text = (await readAll(response)).toString() || String(response.headers.location ?? "");
    const { statusCode: status, headers: given } = response;
    throw new Failure({ type: "answered", status, headers: given, body: parseBody(text) });
  };
}

export function carriedBy(carrier: NonNullable<ModelRequest["carrier"]>): Post {
  return async (path, { "anthropic-beta": betas }, sent = "null") => {
    const { status, body } = await carrier({
      path,
      body: JSON.parse(sent),
      ...(betas && { betas }),
    });
    if (status >= 300) throw new Failure({ type: "answered", status, body });
    const headers = { "content-type": "application/json" };
    return { statusCode: status, headers, body: Readable.from(Buffer.from(JSON.stringify(body))) };
  };
}

function methodFor(body: string | undefined): "GET" | "POST" {
  return body === undefined ? "GET" : "POST";
}

/** The user name and password of a URL, as a header. */
function basicAuth(base: URL): Record<string, string> {
  const { auth } = urlToHttpOptions(base);
  return auth ? { authorization: `Basic ${Buffer.from(auth).toString("base64")}` } : {};
}

function direct(base: URL, silenceMs: number): Post {
  // To import `node:http` would load all of `fetch` with it, which takes 50 ms from Node 22 on.
  const client = process.getBuiltinModule(base.protocol === "https:" ? "node:https" : "node:http");
  const agent = new client.Agent({ keepAlive: true, timeout: IDLE_MS });
  const { hostname: host, port } = urlToHttpOptions(base);
  const servername = isIP(host ?? "") ? "" : (host ?? "");
  const usual = { host: base.host, ...basicAuth(base) };

  function limitConnecting(socket: Socket): void {
    if (socket.connecting) socket.setTimeout(Math.min(CONNECT_MS, silenceMs));
  }

  return (path, given, body, signal) =>
    new Promise((resolve, reject) => {
      // A flat list is sent as it is, where an object is first copied header by header.
      const headers = body === undefined ? [] : ["content-length", `${Buffer.byteLength(body)}`];
      for (const name in usual) if (!(name in given)) headers.push(name, usual[name as "host"]);
      for (const name in given) headers.push(name, given[name] as string);

      const method = methodFor(body);
      const request = client.request({ host, port, servername, agent, path, headers, method });
      let response: IncomingMessage | undefined;
      const end = (error: Error) => (response ?? request).destroy(error);

      if (!request.reusedSocket) request.on("socket", limitConnecting);
      // This one starts once the socket has connected.
      request.setTimeout(silenceMs, () => {
        const facts = request.socket?.connecting
          ? ({ type: "unreachable", reason: "connecting timed out" } as const)
          : ({ type: "broken", reason: `nothing came for ${silenceMs / 1000} s` } as const);
        end(new Failure(facts));
      });
      const stopListening = onAbort(signal ?? undefined, () => end(new Error("aborted")));
      request.on("close", stopListening);

      request.on("error", reject);
      request.on("response", (given) => {
        response = given;
        resolve({ statusCode: given.statusCode ?? 0, headers: given.headers, body: given });
      });
      request.end(body);
    });
}

function usesProxy(url: URL): boolean {
  if (isLoopback(url)) return false;

  const { https_proxy, HTTPS_PROXY, http_proxy, HTTP_PROXY } = process.env;
  return Boolean(
    http_proxy || HTTP_PROXY || (url.protocol === "https:" && (https_proxy || HTTPS_PROXY)),
  );
}

function proxied(base: URL, silenceMs: number): Post {
  let dispatcher: Dispatcher | undefined;
  const basic = basicAuth(base);

  return async (path, headers, body, signal) => {
    const { EnvHttpProxyAgent } = await import("undici");
    dispatcher ??= new EnvHttpProxyAgent({ headersTimeout: silenceMs, bodyTimeout: silenceMs });
    const request = { origin: base.origin, path, headers: { ...basic, ...headers }, body, signal };
    return dispatcher.request({ ...request, method: methodFor(body) });
  };
}

export function readAll({ headers, body }: HttpResponse): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = () => body.destroy(new Failure({ type: "too_large" }));
    const chunks: Buffer[] = [];
    let size = 0;

    body.on("error", reject);
    body.on("end", () => resolve(Buffer.concat(chunks, size)));
    body.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) refuse();
    });
    if (Number(headers["content-length"]) > MAX_REPLY_BYTES) refuse();
  });
}

/** The chunks of a stream of lines. Its reader limits the reply; this limits a single line. */
export async function* chunksOf({ body }: HttpResponse): AsyncGenerator<Buffer> {
  let lineBytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    const lineEnd = chunk.lastIndexOf("\n");
    lineBytes = lineEnd < 0 ? lineBytes + chunk.length : chunk.length - lineEnd;
    if (lineBytes > MAX_REPLY_BYTES) throw new Failure({ type: "too_large" });
    yield chunk;
  }
}

export async function* linesOf(response: HttpResponse): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let open = "";
  for await (const chunk of chunksOf(response)) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = open + lines[0];
    open = lines.pop() ?? "";
    yield* lines;
  }
  if (open.trimEnd().endsWith("}")) yield open;
}

export function jsonHeaders(key: string | undefined): Record<string, string> {
  const headers = { "content-type": "application/json", "user-agent": "surety" };
  return key ? { ...headers, authorization: `Bearer ${key}` } : headers;
}

/** Counts the pieces of a streamed reply, and throws once they pass the limit. */
export function replyMeter(): (piece: string) => void {
  let bytes = 0;
  return (piece) => {
    bytes += Buffer.byteLength(piece);
    if (bytes > MAX_REPLY_BYTES) throw new Failure({ type: "too_large" });
  };
}
