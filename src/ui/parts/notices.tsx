import type { ComponentChildren } from "preact";
import type { ApiError } from "../api.js";
import { Icon, type IconName } from "./icon.js";

interface EmptyProps {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps) {
  return (
    <div class="card empty">
      <span class="empty-icon">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Problem({ error }: { error?: Pick<Error, "message"> }) {
  if (!error) return null;
  return (
    <p class="problem is-failed" role="alert">
      <Icon name="alert" />
      <span>{error.message}</span>
    </p>
  );
}

interface FindingsProps {
  tone: "waiting" | "failed" | "running";
  title: string;
  issues: (string | { path?: string; message: string })[];
}

export function Findings({ tone, title, issues }: FindingsProps) {
  if (issues.length === 0) return null;
  const all = issues.map((issue) => (typeof issue === "string" ? { message: issue } : issue));
  return (
    <div class={`findings is-${tone}`}>
      <h4>{title}</h4>
      <ul>
        {all.map(({ path, message }, index) => (
          <li key={index}>
            {path && <code>{path}</code>} {message}
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Stands in for content that has not come: a placeholder, or what went wrong. */
export function Pending({ error, reload }: { error?: ApiError; reload(): void }) {
  if (!error) return <div class="card loading" role="status" aria-label="Loading" />;
  return (
    <Empty icon="alert" title="This could not be loaded">
      <p role="alert">{error.message}</p>
      {error.code === "offline" && <p>Check that it is still running.</p>}
      <button type="button" class="button" onClick={reload}>
        Try again
      </button>
    </Empty>
  );
}

/** Shown over content that is still there, but no longer fresh. */
export function Stale({ error }: { error?: ApiError }) {
  if (!error) return null;
  return (
    <p class="toast" role="status">
      <Icon name="spinner" />
      {error.message} Trying again…
    </p>
  );
}
