import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const record = { sender: "billing@example.com", summary: "An invoice", amount: 42, urgent: false };
const head = { id: "reply", created: 1, model: "mock" };
const usage = { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 };

/** An OpenAI-compatible server that answers at once. A stream's prompt names its size in bytes. */
export async function startServer() {
  const server = createServer(async (request, response) => {
    const body = await json(request);
    if (body.stream) return stream(response, Number(JSON.stringify(body).match(/size (\d+)/)[1]));

    const message = { role: "assistant", content: JSON.stringify(record) };
    const choices = [{ index: 0, message, finish_reason: "stop" }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ ...head, object: "chat.completion", choices, usage }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close() };
}

function stream(response, bytes) {
  const count = Math.ceil(bytes / (JSON.stringify(record).length + 1));
  const text = JSON.stringify({ records: Array(count).fill(record) });
  const send = (chunk) => response.write(`data: ${JSON.stringify({ ...head, ...chunk })}\n\n`);

  response.setHeader("content-type", "text/event-stream");
  for (const content of text.match(/.{1,16}/g)) {
    send({ choices: [{ index: 0, delta: { content } }] });
  }
  send({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage });
  response.end("data: [DONE]\n\n");
}
