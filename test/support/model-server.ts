import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * An OpenAI-compatible server on loopback, closed after the test.
 * `answer(body, index)` gives the reply's text, or `{ text, toolCalls, finish, usage }`,
 * or `{ status, headers, error }`. Use it as `--model openai/mock` with `env`.
 */
export async function modelServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push(body);
    const given = await answer(body, requests.length - 1);
    respond(response, body, typeof given === "string" ? { text: given } : given);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, requests, env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: "sk-test-secret" } };
}

function respond(response, body, reply) {
  if (reply.status) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify({ error: reply.error ?? { message: "The request failed" } }));
    return;
  }

  const calls = reply.toolCalls?.map(({ name, input }, index) => ({
    index,
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: reply.text ?? null, tool_calls: calls };
  const finish_reason = reply.finish ?? (calls ? "tool_calls" : "stop");
  const usage = reply.usage ?? { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 };
  const head = { id: "reply", created: 0, model: body.model };

  if (!body.stream) {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(
      JSON.stringify({ ...head, choices: [{ index: 0, message, finish_reason }], usage }),
    );
    return;
  }

  const send = (chunk) => response.write(`data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const content of reply.text?.match(/.{1,16}/gsu) ?? []) {
    send({ choices: [{ index: 0, delta: { content } }] });
  }
  send({ choices: [{ index: 0, delta: { tool_calls: calls }, finish_reason }] });
  send({ choices: [], usage });
  response.end("data: [DONE]\n\n");
}
