import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createEngine } from "surety";
import { onTestFinished, vi } from "vitest";

/** An HTTP server on loopback. `answer(request, response)` may return JSON to send. */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, headers } = incoming;
    const url = new URL(incoming.url, "http://127.0.0.1");
    const request = { method, headers, url, body: await text(incoming) };
    requests.push(request);

    const reply = await answer(request, response);
    if (reply !== undefined && reply !== response) response.end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}`, port, requests, server };
}

/** Names a proxy in the environment, until the test ends. */
export function useProxy(url, except = "") {
  vi.stubEnv("http_proxy", url);
  vi.stubEnv("https_proxy", url);
  vi.stubEnv("no_proxy", except);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Runs a tool on its own. Gives its output, or its error. */
export async function call(tool, input) {
  const run = await createEngine().run(tool, input);
  return run.status === "completed" ? run.output : (run.error ?? run);
}
