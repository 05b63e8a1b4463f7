import { once } from "node:events";
import { serve } from "@hono/node-server";
import { workflow } from "surety";
import { createHandler } from "surety/server";
import { scripted } from "surety/testing";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { eventsOf } from "./events.js";

export async function listen(fetch, port = 0) {
  const server = serve({ fetch, port, hostname: "127.0.0.1", overrideGlobalObjects: false });
  server.keepAliveTimeout = 75_000;
  await once(server, "listening");

  function stop() {
    server.close();
    server.closeAllConnections();
  }
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** The API on loopback, closed after the test. */
export async function server(options = {}, port = 0) {
  const handler = createHandler({ store: "memory", token: "", ...options });
  onTestFinished(() => handler.close({ drainSeconds: 0 }));

  const { url, stop } = await listen(handler, port);
  return { ...client(url + (options.basePath ?? ""), options.token), handler, stop };
}

export function client(url, token) {
  function raw(path, { headers, ...init } = {}) {
    const always = { "content-type": "application/json" };
    if (token) always.authorization = `Bearer ${token}`;
    return fetch(url + path, { ...init, headers: { ...always, ...headers } });
  }

  async function send(method, path, body, headers) {
    const response = await raw(path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }

  const get = (path, headers) => send("GET", path, undefined, headers);
  const post = (path, body, headers) => send("POST", path, body, headers);
  const start = (runnable, input, rest) => post("/api/runs", { runnable, input, ...rest });

  /** The run's result, once it has ended or waits. */
  async function stopped(id) {
    await eventsOf(await raw(`/api/runs/${id}/events`));
    return (await get(`/api/runs/${id}`)).body;
  }

  const finish = async (...request) => stopped((await start(...request)).body.id);
  return { url, raw, send, get, post, start, stopped, finish };
}

export const double = workflow({
  name: "double",
  description: "Doubles numbers",
  input: z.object({ numbers: z.array(z.number()) }),
  output: z.array(z.number()),
  run: (ctx, { numbers }) => ctx.map("all", numbers, (ctx, n) => ctx.step("twice", n, () => 2 * n)),
});

export const review = workflow({
  name: "review",
  run: (ctx, draft) =>
    ctx.human({ question: "Publish?", show: draft, output: z.object({ approved: z.boolean() }) }),
});

/** Asks `count` times in a row. With `centModel` and a cap of 10 tokens, each call costs a cent. */
export const spender = workflow({
  name: "spender",
  input: z.int(),
  async run(ctx, count) {
    for (let at = 0; at < count; at++) await ctx.ask({ prompt: `Say ${at}`, maxOutputTokens: 10 });
    return count;
  },
});

export function centModel() {
  const reply = () => scripted.reply({ text: "ok", usage: { inputTokens: 5, outputTokens: 10 } });
  return scripted(reply, { price: { input: 0, output: 1000 } });
}

/** A workflow that stops half-way until `open()`. */
export function gated() {
  const calls = { before: 0, held: 0 };
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });

  const runnable = workflow({
    name: "gated",
    async run(ctx) {
      await ctx.step("before", null, () => ++calls.before);
      await ctx.step("held", null, async ({ signal }) => {
        calls.held++;
        await Promise.race([opened, once(signal, "abort")]);
        signal.throwIfAborted();
      });
      return "through";
    },
  });
  return { runnable, open, calls };
}
