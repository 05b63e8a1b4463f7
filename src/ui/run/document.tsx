import { useEffect, useRef, useState } from "preact/hooks";
import { get, ROOT, request } from "../api.js";
import { Problem } from "../parts/notices.js";

/** An app's page for a run. It may hold mail and model output, so its frame can run no script. */
export function DocumentFrame({ url }: { url: string }) {
  // A renewed link must not reload what is being read.
  const [first] = useState(url);
  const frame = useRef<HTMLIFrameElement>(null);
  const [error, setError] = useState<Error>();

  useEffect(() => {
    const watcher = new MutationObserver(() => frame.current && followTheme(frame.current));
    watcher.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    return () => watcher.disconnect();
  }, []);

  return (
    <>
      <Problem error={error} />
      <iframe
        ref={frame}
        class="card document"
        title="Document"
        src={ROOT + first}
        sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox allow-downloads"
        onLoad={({ currentTarget }) => {
          followTheme(currentTarget);
          openLinksOutside(currentTarget);
          wakeBoxes(currentTarget, setError).catch(setError);
        }}
      />
    </>
  );
}

function followTheme({ contentDocument }: HTMLIFrameElement): void {
  const { theme = "" } = document.documentElement.dataset;
  contentDocument?.documentElement?.style.setProperty("color-scheme", theme);
}

/** The frame cannot save its own checkboxes, so this page does, at the route that it names. */
async function wakeBoxes(frame: HTMLIFrameElement, tell: (error?: Error) => void): Promise<void> {
  const list = frame.contentDocument?.querySelector<HTMLElement>('[data-ticks^="api/"]');
  const path = list?.dataset.ticks;
  if (!path) return;

  const { open, ticked } = await get<{ open: string[]; ticked: string[] }>(path);
  for (const box of list.querySelectorAll("input")) {
    let saved = ticked.includes(box.value);
    let saving: Promise<unknown> = Promise.resolve();
    Object.assign(box, { checked: saved, disabled: !open.includes(box.value) });

    async function save(checked: boolean): Promise<void> {
      await request(`${path}/${encodeURIComponent(box.value)}`, {
        method: checked ? "PUT" : "DELETE",
      });
      saved = checked;
      tell();
    }
    box.addEventListener("change", () => {
      const { checked } = box;
      // In turn, so that the last click is the one that counts.
      saving = saving
        .then(() => save(checked))
        .catch((error) => {
          box.checked = saved;
          tell(error);
        });
    });
  }
}

/** Another site cannot be shown in the frame. */
function openLinksOutside(frame: HTMLIFrameElement): void {
  for (const link of frame.contentDocument?.querySelectorAll('a[href^="http"]') ?? []) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }
}
