import type { Message, ModelReply } from "../../api.js";
import { type AttemptReport, messagesOf, type StepView } from "../../journal.js";
import { count, counted } from "../format.js";
import { Fold } from "../parts/controls.js";
import { Findings } from "../parts/notices.js";
import { Text } from "../parts/value.js";
import { failedTries, titleOf, turnOf } from "./rows.js";

/** An agent's many turns start folded. */
const MOST_OPEN_CALLS = 3;
const PICTURES = /^image\/(?:png|jpeg|gif|webp)$/;

function attemptsOf(call: StepView): AttemptReport[] {
  const attempts = call.parent?.ended?.report?.attempts ?? [];
  return attempts.filter(({ turn }) => turn === turnOf(call));
}

export function Calls({ calls }: { calls: StepView[] }) {
  return (
    <section class="block" aria-label="Model calls">
      <header>
        <h3>{counted(calls.length, "model call")}</h3>
      </header>
      {calls.map((call) => (
        <Fold
          key={call.key}
          class="call"
          open={calls.length <= MOST_OPEN_CALLS}
          title={<CallTitle call={call} />}
        >
          {() => <Call call={call} />}
        </Fold>
      ))}
    </section>
  );
}

function CallTitle({ call }: { call: StepView }) {
  const attempts = attemptsOf(call);
  const { inputTokens, outputTokens, assumed } = call.spend;

  let verdict: string[] | undefined =
    call.status === "completed" ? undefined : [call.status, call.status];
  if (attempts.some(({ tool }) => !tool)) verdict = ["completed", "accepted"];
  if (attempts.some(({ repairs }) => repairs?.length)) verdict = ["waiting", "repaired"];
  if (attempts.some(({ rejected }) => rejected)) verdict = ["failed", "rejected"];

  return (
    <>
      <strong>{titleOf(call)}</strong>
      {verdict && <span class={`flag is-${verdict[0]}`}>{verdict[1]}</span>}
      {assumed > 0 && <span class="flag is-waiting">cost assumed</span>}
      <span class="hint">
        {count(inputTokens)} in · {count(outputTokens)} out
      </span>
    </>
  );
}

/** One request: exactly what was sent, exactly what came back, and what became of it. */
export function Call({ call }: { call: StepView }) {
  const messages = messagesOf(call);
  const reply = call.ended?.value as ModelReply | undefined;

  // A later call repeats the conversation so far, with the reply before it.
  const kept = call.started?.messages?.keep ?? 0;
  const earlier = kept + Number(kept > 0 && messages[kept]?.role === "assistant");

  return (
    <div class="exchange">
      {messages.length === 0 && <p class="soft">This call stopped before it was sent.</p>}
      {earlier > 0 && (
        <Fold title={<span class="hint">{counted(earlier, "earlier message")}</span>}>
          {() => <Messages messages={messages.slice(0, earlier)} />}
        </Fold>
      )}
      <Messages messages={messages.slice(earlier)} />

      <Findings tone="waiting" title="Sent again after" issues={failedTries(call)} />
      {reply && <Messages messages={[{ ...reply, role: "assistant" }]} speaker="Raw reply" />}
      {reply && !["stop", "tool_calls"].includes(reply.finish) && (
        <Findings tone="waiting" title="Ended early" issues={[reply.finish]} />
      )}

      {attemptsOf(call).map(({ tool, repairs = [], rejected }) => {
        const of = tool ? ` the arguments of ${tool}` : "";
        const faults = rejected?.issues.length === 0 ? [rejected.code] : [];
        return (
          <>
            <Findings tone="waiting" title={`Repaired${of}`} issues={repairs} />
            <Findings
              tone="failed"
              title={`Rejected${of}`}
              issues={[...faults, ...(rejected?.issues ?? [])]}
            />
          </>
        );
      })}
      <Findings tone="failed" title="Failed" issues={call.ended?.error ? [call.ended.error] : []} />
    </div>
  );
}

function Messages({ messages, speaker }: { messages: Message[]; speaker?: string }) {
  return messages.map((message, index) => (
    <div key={index} class={`message from-${message.role}`}>
      <h4>{speaker ?? message.role}</h4>
      {contentOf(message)}
    </div>
  ));
}

function contentOf(message: Message) {
  const text = (content: string, key?: number) => <Text key={key} code text={content} />;

  switch (message.role) {
    case "system":
      return text(message.text);
    case "tool":
      return message.results.map((result, at) => text(`${result.name}: ${result.text}`, at));
    case "assistant": {
      const calls = message.toolCalls?.map((call) => `${call.name}(${call.arguments})`) ?? [];
      return text([message.text, ...calls].filter(Boolean).join("\n"));
    }
    case "user":
      return message.parts.map((part, at) => {
        if (part.type === "text") return text(part.text, at);

        // Over HTTP, bytes are base64.
        const { mediaType, data, name = mediaType } = part;
        if (!PICTURES.test(mediaType)) return text(`[${name}]`, at);
        return <img key={at} src={`data:${mediaType};base64,${data}`} alt={name} />;
      });
  }
}
