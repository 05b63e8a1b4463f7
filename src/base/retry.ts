/** How often something is tried, and how long a wait between two tries may be. */
export interface RetryPolicy {
  tries: number;
  /** If the other side asks for more, failing and going on later serves the user better. */
  longestWaitSeconds?: number;
}

const FIRST_WAIT_SECONDS = 0.5;
const LONGEST_BACKOFF_SECONDS = 30;

/**
 * Seconds to wait after this many failed tries, or undefined if there should be no other.
 * The wait doubles, with jitter, unless the other side has asked for one.
 */
export function nextWait(policy: RetryPolicy, failed: number, asked?: number): number | undefined {
  const { tries, longestWaitSeconds = 600 } = policy;
  if (failed >= tries) return undefined;
  if (asked !== undefined) return asked <= longestWaitSeconds ? asked : undefined;

  const backoff = Math.min(FIRST_WAIT_SECONDS * 2 ** (failed - 1), LONGEST_BACKOFF_SECONDS);
  return backoff * (1 - Math.random() / 4);
}
