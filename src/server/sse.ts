import { StreamingApi } from "hono/utils/stream";
import type { RouteCall } from "../apps/index.js";
import { onAbort } from "../kit.js";
import { log } from "./errors.js";

/** Well inside the minute after which proxies drop a quiet connection. */
const HEARTBEAT_MS = 10_000;
const CHUNK_CHARS = 256 * 1024;

const HEADERS = {
  "Content-Type": "text/event-stream",
  "Cache-Control": "no-cache",
  "X-Accel-Buffering": "no",
};

type Produce = Parameters<RouteCall["events"]>[0];

/** Server-sent events. Those that are ready together leave in one write. */
export function eventStream(request: Request, produce: Produce): Response {
  // Nobody would read the stream, or cancel it.
  if (request.method === "HEAD") return new Response(null, { headers: HEADERS });

  const { readable, writable } = new TransformStream();
  const stream = new StreamingApi(writable, readable);
  onAbort(request.signal, () => stream.abort());
  void fill(stream, produce);
  return new Response(stream.responseReadable, { headers: HEADERS });
}

async function fill(stream: StreamingApi, produce: Produce): Promise<void> {
  const left = new AbortController();
  stream.onAbort(() => left.abort());
  if (stream.aborted) left.abort();

  let pending = "";
  let sinceWait = 0;
  let written: Promise<unknown> = stream.write(": open\n\n");
  const heartbeat = setInterval(() => stream.write(": heartbeat\n\n"), HEARTBEAT_MS);

  async function flush(): Promise<void> {
    if (pending !== "") written = stream.write(pending);
    pending = "";
    await written;
  }

  await produce(({ event, data, id }) => {
    if (pending === "") setImmediate(flush);
    const frame = `${field("event", event)}${field("data", data)}${field("id", id)}\n`;
    pending += frame;
    sinceWait += frame.length;
    if (sinceWait < CHUNK_CHARS) return undefined;

    // The turn of the event loop lets other requests in while a long journal is sent.
    sinceWait = 0;
    return flush().then(() => new Promise(setImmediate));
  }, left.signal).catch(log);

  clearInterval(heartbeat);
  await flush();
  await stream.close();
}

/** A line break in a value continues its field, so that no text can begin an event of its own. */
function field(name: string, value: string | number | undefined): string {
  if (value === undefined) return "";
  const text = String(value);
  const hasBreak = text.includes("\n") || text.includes("\r");
  return `${name}: ${hasBreak ? text.replace(/\r\n?|\n/g, `\n${name}: `) : text}\n`;
}
