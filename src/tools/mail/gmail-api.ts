import { sleep } from "../../base/async.js";
import { messageOf, RunError, setupError } from "../../base/errors.js";
import { retryAfterSeconds } from "../../base/retry.js";
import { accessToken, SIGN_IN_ADVICE } from "./gmail-token.js";

export type GmailGet = <T>(path: string, query: Record<string, string>) => Promise<T>;

interface Outcome {
  /** 0 if there was no answer. */
  status: number;
  body: { error?: { message?: string; errors?: { reason?: string }[] } };
  retryAfter?: string | null;
}

const THROTTLED = new Set(["rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded"]);

/** Waits double from a second, so that seven of them outlast a quota's minute. */
const THROTTLED_RETRIES = 7;
const FAULT_RETRIES = 2;
const MAX_WAIT_SECONDS = 300;

/** Reads from Gmail's API, refreshing the token and waiting out throttling. */
export function gmailClient(signal: AbortSignal): GmailGet {
  const base = process.env.GMAIL_BASE_URL || "https://gmail.googleapis.com";
  let token = accessToken(signal);

  return async <T>(path: string, query: Record<string, string>) => {
    const url = new URL(`/gmail/v1/users/me/${path}?${new URLSearchParams(query)}`, base);
    let refreshed = false;

    for (let retries = 0; ; ) {
      const used = token;
      const bearer = await used;
      const { status, body, retryAfter } = await send(url, bearer, signal);
      if (status === 200) return body as T;

      if (status === 401 && !refreshed) {
        // Requests that fail together share one refresh.
        if (token === used) token = accessToken(signal, bearer);
        refreshed = true;
        continue;
      }

      const problem = body.error?.message ?? `status ${status}`;
      const reason = body.error?.errors?.[0]?.reason ?? "";
      const throttled = status === 429 || (status === 403 && THROTTLED.has(reason));
      if (status === 401 || (status === 403 && !throttled)) {
        throw setupError(`Gmail refused access: ${problem} ${SIGN_IN_ADVICE}`);
      }

      const passing = status === 0 || status >= 500;
      const allowed = throttled ? THROTTLED_RETRIES : passing ? FAULT_RETRIES : 0;
      const seconds = retryAfterSeconds(retryAfter) ?? 2 ** retries + Math.random() / 2;
      if (retries++ >= allowed || seconds > MAX_WAIT_SECONDS) {
        const details = { oneMessage: !throttled && status !== 0 };
        throw new RunError("mailbox", `Gmail failed: ${problem}`, { details });
      }
      await sleep(seconds, signal);
    }
  };
}

async function send(url: URL, token: string, signal: AbortSignal): Promise<Outcome> {
  try {
    const response = await fetch(url, {
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.any([signal, AbortSignal.timeout(120_000)]),
    });
    const body = await (response.ok ? response.json() : response.json().catch(() => ({})));
    const retryAfter = response.headers.get("retry-after");
    return { status: response.status, body: body as Outcome["body"], retryAfter };
  } catch (error) {
    signal.throwIfAborted();
    return { status: 0, body: { error: { message: messageOf((error as Error).cause ?? error) } } };
  }
}
