import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { log } from "./errors.js";
import { jsonText } from "./json.js";

/** Well inside the minute after which proxies drop a quiet connection. */
const HEARTBEAT_MS = 10_000;
const CHUNK_CHARS = 64 * 1024;

export interface Frame {
  event?: string;
  data: unknown;
  id: string | number;
}

/** Returns a promise when the sender should wait for the client to catch up. */
export type Send = (frame: Frame) => Promise<void> | undefined;

/** Server-sent events. Frames that are ready together leave in one write. */
export function eventStream(
  c: Context,
  produce: (send: Send, signal: AbortSignal) => Promise<void>,
): Response {
  c.header("X-Accel-Buffering", "no");

  return streamSSE(c, async (stream) => {
    const left = new AbortController();
    stream.onAbort(() => left.abort());

    let pending = "";
    let written: Promise<unknown> = stream.write(": open\n\n");
    const heartbeat = setInterval(() => stream.write(": heartbeat\n\n"), HEARTBEAT_MS);

    async function flush(): Promise<void> {
      if (pending !== "") written = stream.write(pending);
      pending = "";
      await written;
    }

    const send: Send = ({ event, data, id }) => {
      if (pending === "") setImmediate(flush);
      pending += `${event ? `event: ${event}\n` : ""}data: ${jsonText(data)}\nid: ${id}\n\n`;

      // The turn of the event loop lets other requests in while a long journal is sent.
      if (pending.length >= CHUNK_CHARS) return flush().then(() => new Promise(setImmediate));
      return undefined;
    };

    await produce(send, left.signal).catch(log);
    clearInterval(heartbeat);
    await flush();
  });
}
