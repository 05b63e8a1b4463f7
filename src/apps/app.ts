import type {
  Budget,
  Engine,
  Entry,
  ErrorData,
  Infer,
  Price,
  Runnable,
  RunResult,
  Schema,
} from "../api.js";

/**
 * What a server offers beside its own routes: a runnable, routes, and a page for a run's output.
 * Give it to `createHandler`, or to `surety serve` as a module's default export.
 *
 * @example
 * const notes: App = { name: "Notes", runnable: report, document: (text) => `<p>${text}</p>` };
 */
export interface App {
  /** Its routes stand under this name in the OpenAPI document. */
  name: string;
  runnable?: Runnable;
  /** Fields that a run gets where its request has none, such as what this account's last run left. */
  input?(engine: Engine, account: string | undefined): Promise<Record<string, unknown>>;
  routes?(host: Host): Route[];
  /**
   * A completed run's output as a page, or nothing if the run is not of this app. Escape the text
   * in it. The page is shown in a frame that runs no script and loads nothing.
   *
   * Checkboxes that are `disabled` come alive inside an element with `data-ticks="api/PATH"`. A GET
   * of that path gives `{ open, ticked }`, the values that can be changed and those that are
   * checked. A change is a PUT or a DELETE of `api/PATH/VALUE`.
   */
  document?(output: unknown, run: { id: string; runnable: string }): string | undefined;
  /** Joins the checks of `/ready`, which is 503 while one is false. */
  checks?(): Record<string, boolean>;
  /**
   * The runnable reads this server's own data, such as a mailbox. So the server goes on only with
   * runs of it that a server began.
   */
  hasOwnData?: boolean;
}

/** The server, as a route uses it. */
export interface Host {
  /**
   * For a token that is tied to an account, it knows only that account's runs. Its `threads`,
   * `accounts` and `import` reach the whole store, so a route must not hand those to a caller.
   */
  engine: Engine;
  /** Queues a run of a served runnable, within the server's queue and cap. */
  start(
    name: string,
    input: unknown,
    options?: { id?: string; budget?: Budget },
  ): Promise<RunResult>;
  /** Settles when the run stops, the signal aborts or the server closes. */
  follow(
    id: string,
    options: { after?: number; signal: AbortSignal },
    onEntry?: (entry: Entry) => void | Promise<void>,
  ): Promise<void>;
  /** The model for steps that name none. It needs no key, so it serves for estimates. */
  model(): Promise<{ id: string; price: Price | null }>;
}

/** One server-sent event. */
export interface ServerEvent {
  event?: string;
  data: string;
  id?: string | number;
}

/** Returns a promise when the sender should wait for the client to catch up. */
export type SendEvent = (event: ServerEvent) => Promise<void> | undefined;

/** What a route's `handle` is given. */
export interface RouteCall<Query = unknown, Body = unknown> {
  request: Request;
  /** The parts of the path, by their names in braces. */
  params: Record<string, string>;
  /** Short for `params.id`. */
  id: string;
  query: Query;
  body: Body;
  /** A response of server-sent events, with heartbeats. The signal aborts when the client leaves. */
  events(produce: (send: SendEvent, signal: AbortSignal) => Promise<void>): Response;
}

/** One definition both checks a route's requests and describes them in the OpenAPI document. */
export interface Route<Query extends Schema = Schema, Body extends Schema = Schema> {
  /** OpenAPI's `operationId`. */
  id: string;
  method: "get" | "post" | "put" | "delete";
  /** As OpenAPI writes it: `/api/notes/{id}`. */
  path: string;
  summary: string;
  /** Its values arrive as text. */
  query?: Query;
  body?: Body;
  /** Describes a JSON body that `handle` gets unchecked. */
  uncheckedBody?: Schema;
  /** By status: what it means, then the schema of its JSON or its media type. */
  responses: Record<number, [description: string, content?: Schema | string]>;
  /** Needs no token. */
  open?: true;
  /** The body of an error, for clients that expect a shape of their own. */
  errorBody?(status: number, error: ErrorData, given: unknown): unknown;
  /**
   * Gives a `Response`, or a value that is sent as JSON with the lowest status of `responses`.
   * A `RunError` with a code such as `not_found`, `conflict` or `invalid_input` gets its status.
   */
  handle(call: RouteCall<Infer<Query>, Infer<Body>>): unknown;
}

/**
 * Gives `handle` the types of the route's own schemas.
 *
 * @example
 * route({ id: "ping", method: "get", path: "/ping", summary: "Answers", responses: { 200: ["Yes"] },
 *   handle: () => ({ ok: true }) });
 */
export function route<Query extends Schema, Body extends Schema>(
  definition: Route<Query, Body>,
): Route {
  return definition as Route;
}
