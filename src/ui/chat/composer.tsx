import { useRef, useState } from "preact/hooks";
import { newId } from "../api.js";
import { useAction } from "../hooks.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/notices.js";
import type { Part } from "./messages.js";
import type { Thread } from "./use-thread.js";

export function Composer({ thread }: { thread: Thread }) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const { busy, error, run } = useAction();

  // A message keeps its id until it is changed, so sending it again after a fault pays once.
  const id = useRef(newId());
  function change(newText: string, newFiles: File[]): void {
    id.current = newId();
    setText(newText);
    setFiles(newFiles);
  }

  function submit(event: Event): void {
    event.preventDefault();
    if (thread.isWriting || (text.trim() === "" && files.length === 0)) return;
    run(async () => {
      const parts = [...(await Promise.all(files.map(partOf))), { type: "text", text }];
      await thread.send([...(thread.messages ?? []), { id: id.current, role: "user", parts }]);
      change("", []);
    });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }

  function pick({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    change(text, [...files, ...(input.files ?? [])]);
    input.value = "";
  }

  return (
    <form class="card composer" onSubmit={submit}>
      <textarea
        aria-label="Message"
        placeholder="Write a message"
        rows={2}
        dir="auto"
        readOnly={busy}
        value={text}
        onInput={(event) => change(event.currentTarget.value, files)}
        onKeyDown={onKeyDown}
      />
      <Problem error={error} />
      <footer>
        <input ref={picker} type="file" multiple hidden onChange={pick} />
        <button type="button" class="button small" onClick={() => picker.current?.click()}>
          <Icon name="plus" />
          Add a file
        </button>
        {files.map((file) => (
          <button
            key={file}
            type="button"
            class="button small"
            aria-label={`Remove ${file.name}`}
            onClick={() => change(text, files.toSpliced(files.indexOf(file), 1))}
          >
            {file.name}
            <Icon name="cross" />
          </button>
        ))}
        {thread.isWriting && (
          <button type="button" class="button last" onClick={() => run(thread.stop)}>
            <Icon name="stop" />
            Stop
          </button>
        )}
        <button type="submit" class="button primary last" aria-disabled={thread.isWriting}>
          Send
        </button>
      </footer>
    </form>
  );
}

function partOf(file: File): Promise<Part> {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve, reject) => {
    const head = { type: "file", filename: file.name, mediaType: file.type };
    reader.onload = () => resolve({ ...head, url: String(reader.result) });
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
  });
}
