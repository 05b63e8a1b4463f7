import { userInfo } from "node:os";
import { getRequestListener } from "@hono/node-server";
import { openReview, type ReviewSummary, type ReviewTarget } from "../../accuracy/index.js";
import type { Engine } from "../../api.js";
import { deferred, formatCount, plural } from "../../kit.js";
import { createHandler } from "../../server/index.js";
import { printText, say } from "../output/print.js";
import { addressOf, listen, stopListening, stopSignal } from "../serve/listen.js";
import type { PageFlags } from "./flags.js";

/** With the same port after a restart, an open page goes on, and sends what it still holds. */
const USUAL_PORT = 8001;

/**
 * Serves one review on loopback until Ctrl-C.
 * `meanwhile` is work that people need only wait for the start of. It is told when to stop.
 */
export async function servePage(
  engine: Engine,
  id: string,
  { port, by = systemUser(), target }: PageFlags & { target?: ReviewTarget },
  meanwhile?: (signal: AbortSignal, onStart: () => void) => Promise<void>,
): Promise<void> {
  const host = "127.0.0.1";
  const server = await (port === undefined
    ? listen({ port: USUAL_PORT, host }).catch(() => listen({ port: 0, host }))
    : listen({ port, host }));

  // The counts are read once more after the server has stopped.
  const lent = { ...engine, close: async () => {} };
  const review = { only: id, by, targets: { [id]: target } };
  const handler = createHandler({ engine: lent, concurrency: 0, review });
  server.on("request", getRequestListener(handler, { overrideGlobalObjects: false }));

  const stop = new AbortController();
  const stopped = stopSignal().then(() => stop.abort());
  const started = deferred();
  const working = meanwhile?.(stop.signal, started.resolve);
  await Promise.race([started.promise, working]);
  printText(`${addressOf(server)}/`);
  say("Open that address in a browser. Each decision is stored at once. Ctrl-C stops.", "dim");

  try {
    await Promise.all([stopped, working]);
  } finally {
    await stopListening(server);
    await handler.close({ drainSeconds: 0 });
  }
  sayProgress(await (await openReview(engine, id)).summary());
}

export function sayProgress(summary: ReviewSummary): void {
  const { kind, done, total, out, labels, needed, audit, problem } = summary;
  const files = [out, labels?.path].filter(Boolean).join(" and ");
  const verb = kind === "label" ? "labelled" : "reviewed";
  const counts = `${formatCount(done)} of ${plural(total, "row")} ${verb}.`;
  say(files ? `${counts} Decisions go to ${files}.` : counts);

  if (labels && needed) {
    const { maxError, least, advised } = needed;
    const ceiling = `A ceiling of ${Number((100 * maxError).toPrecision(3))}%`;
    const has = `${labels.path} has ${formatCount(labels.random)}`;
    say(
      `${ceiling} needs at least ${formatCount(least)} random labels, and ${formatCount(advised)} are advised. ${has}.`,
    );
  }
  if (audit) say(audit);
  if (problem) say(problem, "yellow");
}

function systemUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // In a container, the user may have no name. The page then asks for one.
    return undefined;
  }
}
