import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.js";

interface TabsProps {
  label: string;
  tabs: { name: string; href: string; current: boolean }[];
}

/** Links, so that each choice has an address. */
export function Tabs({ label, tabs }: TabsProps) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ name, href, current }) => (
        <a key={name} href={href} aria-current={current ? "true" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}

interface FoldProps {
  title: ComponentChildren;
  open?: boolean;
  class?: string;
  /** Called only while it is open, as the content can be large. */
  children: () => ComponentChildren;
}

export function Fold({ title, open = false, children, ...rest }: FoldProps) {
  const [isOpen, setOpen] = useState(open);
  return (
    <details
      class={`fold ${rest.class ?? ""}`}
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <Icon name="right" />
        {title}
      </summary>
      {isOpen && <div class="fold-body">{children()}</div>}
    </details>
  );
}

export function Copy({ text, what }: { text: () => string; what: string }) {
  const [copied, setCopied] = useState(false);

  // Browsers offer the clipboard only on localhost and over HTTPS.
  if (!navigator.clipboard) return null;

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  const name = copied ? "Copied" : `Copy ${what}`;
  return (
    <button type="button" class="quiet" title={name} aria-label={name} onClick={copy}>
      <Icon name={copied ? "check" : "copy"} />
    </button>
  );
}

interface DialogProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, children }: DialogProps) {
  return (
    <dialog class="card" aria-label={title} onClose={onClose} ref={showModal}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

export function CloseButton({ children }: { children: string }) {
  return (
    <button
      type="button"
      class="button"
      onClick={(event) => event.currentTarget.closest("dialog")?.close()}
    >
      {children}
    </button>
  );
}
