import { beforeAll, onTestFinished, vi } from "vitest";
import { surety } from "../support/cli.js";
import { missing } from "../support/needs.js";
import { postgresFolder, startPostgres } from "./postgres-server.js";

export const noPostgres = missing("PostgreSQL (apt-get install postgresql)", postgresFolder);

/** One server for the tests of a `describe`. The object is filled in before the first. */
export function usePostgres() {
  const server = {};
  beforeAll(async () => {
    Object.assign(server, await startPostgres());
    return () => server.remove();
  });
  return server;
}

export const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

/** A `surety worker` process, once it is ready. It is killed after the test. */
export async function startWorker(args, options) {
  const worker = surety(["worker", ...args], options);
  onTestFinished(async () => {
    worker.child.kill("SIGKILL");
    await worker;
  });

  await until(() => {
    if (!/Ready for/.test(worker.output.stderr)) throw new Error(worker.output.stderr);
  });
  const { child, output } = worker;
  return { child, output, exited: worker.then((result) => result) };
}
