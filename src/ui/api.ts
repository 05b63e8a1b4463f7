import type { Budget, Entry, ErrorData, Issue, JsonSchema, RunResult } from "../api.js";

export interface Served {
  name: string;
  kind: string;
  description?: string;
  input: JsonSchema | null;
  takesBatches: boolean;
  isPolicy: boolean;
}

export interface Overview {
  runnable: string;
  createdAt: number;
  budget: Budget;
  isServed: boolean;
  assumedCalls?: number;
  result: RunResult;
}

export interface Catalog {
  runnables: Served[];
  budget: Budget;
}

/** The server's root, wherever it is mounted. */
export const ROOT = import.meta.url.replace(/assets\/[^/]*$/, "");

const TOKEN = "surety.token";

export class ApiError extends Error {
  readonly code: string;
  readonly issues: Issue[];

  constructor({ code, message, details }: ErrorData) {
    super(message);
    this.code = code;
    this.issues = Array.isArray(details?.errors) ? details.errors : [];
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value: string) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

/**
 * The page names its own runs and messages, so that a request which is sent twice counts once.
 * Unlike `randomUUID`, this also works on a page that is served over plain HTTP.
 */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(5));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function runPath(id: string, action?: string): string {
  return `api/runs/${encodeURIComponent(id)}${action ? `/${action}` : ""}`;
}

/** A path with those of the parameters that have a value. */
export function withQuery(path: string, query: Record<string, string | number | null | undefined>) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `${path}?${new URLSearchParams(given as string[][])}`;
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(
    typeof init.body === "string" ? { "Content-Type": "application/json" } : {},
  );
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);

  const response = await fetch(ROOT + path, { ...init, headers }).catch(() => {
    throw new ApiError({ code: "offline", message: "The server cannot be reached." });
  });
  if (response.ok) return response;

  // A proxy in front of the server has error pages of its own.
  const body = await response.json().catch(() => undefined);
  const unknown = { code: "offline", message: `The server answered ${response.status}.` };
  throw new ApiError(body?.error?.code ? body.error : unknown);
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await request(path, { signal })).json();
}

export async function post<T>(path: string, body: unknown = {}): Promise<T> {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** The outline of a run, a page of entries at a time. An EventSource could not send the token. */
export async function* entries(
  id: string,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<Entry[]> {
  const response = await request(runPath(id, `events?outline=true&after=${after}`), { signal });
  for await (const events of eventsOf(response)) for (const page of events) yield JSON.parse(page);
}

/** The data of a response's server-sent events, as many at a time as have come. */
export async function* eventsOf(response: Response): AsyncGenerator<string[]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();

  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";

    const data = lines.filter((line) => line.startsWith("data: "));
    yield data.map((line) => line.slice("data: ".length));
  }
}

export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
