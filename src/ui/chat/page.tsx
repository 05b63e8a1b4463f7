import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ThreadSummary } from "../../api.js";
import { go, href } from "../address.js";
import { type Catalog, newId, request } from "../api.js";
import { ago } from "../format.js";
import { useAction, useLoad, useTitle } from "../hooks.js";
import { CloseButton, Dialog } from "../parts/controls.js";
import { Icon } from "../parts/icon.js";
import { Empty, Pending, Problem, Stale } from "../parts/notices.js";
import { Composer } from "./composer.js";
import { Asked, Reply } from "./message.js";
import { useThread } from "./use-thread.js";

/** Within this of the end, the page follows the reply. Further up, the person is reading. */
const NEAR_END_PX = 120;
const MARGIN_PX = 16;

export function ChatPage({ path: [, name, id], catalog }: { path: string[]; catalog: Catalog }) {
  const partners = catalog.runnables.filter(({ input }) => input?.type === "string");
  const chosen = name ?? partners[0]?.name;
  const list = useLoad<{ threads: ThreadSummary[] }>("api/threads");
  useTitle("Chat");

  // With its id in the address from the start, a thread outlasts a reload.
  useEffect(() => {
    if (chosen && !id) go(href(["chat", chosen, newId()]), { replace: true });
  }, []);

  if (!chosen) {
    return (
      <Empty icon="question" title="There is no agent to chat with">
        <p>
          Name one when you start the server, as in <code>surety serve helper.ts</code>.
        </p>
      </Empty>
    );
  }
  const about = partners.find((each) => each.name === chosen)?.description;
  return (
    <div class="start chat">
      {id && <Conversation name={chosen} about={about} id={id} onChange={list.reload} />}
      <nav class="catalog" aria-label="Conversations">
        {partners.map((each) => (
          <a key={each.name} class="new" href={href(["chat", each.name])}>
            <Icon name="plus" />
            <strong>New chat with {each.name}</strong>
          </a>
        ))}
        {list.data?.threads.map((each) => (
          <a
            key={each.id}
            href={href(["chat", each.runnable, each.id])}
            aria-current={each.id === id ? "true" : undefined}
          >
            <strong dir="auto">{each.title}</strong>
            <span class="soft">
              {each.runnable} · {ago(each.updatedAt)}
            </span>
          </a>
        ))}
      </nav>
    </div>
  );
}

function Conversation(props: { name: string; about?: string; id: string; onChange(): void }) {
  const { name, about, id, onChange } = props;
  const thread = useThread(name, id, onChange);
  const { messages } = thread;

  const section = useRef<HTMLElement>(null);
  const end = useRef(0);
  useLayoutEffect(() => {
    if (!section.current) return;
    const wasAtEnd = scrollY + innerHeight > end.current - NEAR_END_PX;
    end.current = scrollY + section.current.getBoundingClientRect().bottom;
    if (wasAtEnd) scrollTo(0, Math.max(scrollY, end.current - innerHeight + MARGIN_PX));
  }, [messages]);

  if (!messages) return <Pending error={thread.error} reload={thread.reload} />;
  return (
    <section ref={section} class="conversation" aria-label={`Chat with ${name}`}>
      <header class="heading">
        <h1>{name}</h1>
        {messages.length > 0 && <Delete name={name} id={id} />}
      </header>
      <div class="log" role="log" aria-label="Messages" aria-busy={thread.isWriting}>
        {messages.length === 0 && <p class="soft">{about ?? "Write a message to begin."}</p>}
        {messages.map((message) =>
          message.role === "user" ? (
            <Asked key={message.id} message={message} />
          ) : (
            <Reply key={message.id} {...{ message, name, thread }} />
          ),
        )}
      </div>
      <Composer thread={thread} />
      {thread.error?.code === "offline" ? (
        <Stale error={thread.error} />
      ) : (
        <Problem error={thread.error} />
      )}
    </section>
  );
}

function Delete({ name, id }: { name: string; id: string }) {
  const [isAsking, setAsking] = useState(false);
  const { busy, error, run } = useAction();

  async function remove(): Promise<void> {
    await request(`api/threads/${encodeURIComponent(id)}`, { method: "DELETE" });
    go(href(["chat", name]), { replace: true });
  }

  return (
    <>
      <button type="button" class="button" onClick={() => setAsking(true)}>
        <Icon name="bin" />
        Delete
      </button>
      {isAsking && (
        <Dialog title="Delete this conversation?" onClose={() => setAsking(false)}>
          <p>Its messages, files and runs are removed for good.</p>
          <Problem error={error} />
          <footer aria-busy={busy}>
            <CloseButton>Keep it</CloseButton>
            <button type="button" class="button danger" onClick={() => run(remove)}>
              Delete for good
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
