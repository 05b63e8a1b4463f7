import { EXIT } from "../exit.js";

/** Under npx one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 150;

/** Each Ctrl-C or SIGTERM takes the next of these steps, and one more ends the process. */
export function onInterrupts(...steps: (() => void)[]): void {
  let lastAt = 0;
  function onSignal(): void {
    if (Date.now() - lastAt <= ECHO_MS) return;
    lastAt = Date.now();
    const step = steps.shift();
    if (step) step();
    else process.exit(EXIT.cancelled);
  }
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
