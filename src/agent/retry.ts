import type { ProviderFault } from "../model/types.js";

const TRIES = 4;
/** A rate limit passes by itself, and being turned away costs nothing. */
const TRIES_WHEN_RATE_LIMITED = 8;
const FIRST_WAIT_SECONDS = 0.5;
const LONGEST_BACKOFF_SECONDS = 30;
/** If the provider asks for more, failing and resuming later serves the user better. */
const LONGEST_WAIT_SECONDS = 600;

/** Seconds to wait before the next try, or undefined if there should be none. */
export function retryWait(fault: Partial<ProviderFault>, tries: number): number | undefined {
  const most = fault.kind === "rate_limit" ? TRIES_WHEN_RATE_LIMITED : TRIES;
  if (!fault.retryable || tries >= most) return undefined;

  const asked = fault.retryAfterSeconds;
  if (asked !== undefined) return asked <= LONGEST_WAIT_SECONDS ? asked : undefined;

  const backoff = Math.min(FIRST_WAIT_SECONDS * 2 ** (tries - 1), LONGEST_BACKOFF_SECONDS);
  return backoff * (1 - Math.random() / 4);
}
