import { useState } from "preact/hooks";
import { ROOT } from "../api.js";

/** A briefing or an article. It holds mail and model output, so its frame can run no script. */
export function DocumentFrame({ url }: { url: string }) {
  // A renewed link must not reload what is being read.
  const [first] = useState(url);

  return (
    <iframe
      class="card document"
      title="Document"
      src={ROOT + first}
      sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox allow-downloads"
      onLoad={({ currentTarget }) => openLinksOutside(currentTarget)}
    />
  );
}

/** Another site cannot be shown in the frame. */
function openLinksOutside(frame: HTMLIFrameElement): void {
  for (const link of frame.contentDocument?.querySelectorAll('a[href^="http"]') ?? []) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }
}
