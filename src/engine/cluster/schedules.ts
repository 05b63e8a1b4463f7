import { randomUUID } from "node:crypto";
import { DBOSClient } from "@dbos-inc/dbos-sdk";
import { shortHash } from "../../core/base/hash.js";
import type { WorkerHooks } from "../dispatcher.js";
import { commitOf, NEW_RUN } from "../runs.js";
import { openPostgres, type PostgresStore } from "../stores/postgres/store.js";
import { APPLICATION, dbosLogger, withDbos } from "./dbos.js";
import { DBOS_SCHEMA, fingerprintFor, offer, queueOf } from "./offers.js";
import type { ScheduledRun, Schedules } from "./types.js";

export const TICK_WORKFLOW = "tick";

/** Queues the run of one tick. Its id is the name and the time, so a second try adds nothing. */
export async function fire(
  store: PostgresStore,
  at: Date,
  { name, queue, started }: ScheduledRun,
  { scheduledInput }: WorkerHooks,
): Promise<void> {
  const id = `${name}@${at.toISOString().replace(".000", "")}`;
  const input = scheduledInput ? await scheduledInput(started) : started.input;

  const { runnable } = started;
  const header = { id, runnable, inputHash: shortHash(input), fingerprint: fingerprintFor(queue) };
  const first = commitOf("run.started", { ...started, input }, { ...NEW_RUN, status: "queued" });
  await (await store.create(header, first))?.abandon();
  await offer(store.db, id);
}

export async function withSchedules<T>(
  url: string,
  use: (schedules: Schedules) => Promise<T>,
): Promise<T> {
  const store = await openPostgres(url);
  try {
    // Only a launch makes DBOS's tables, and perhaps no worker has run yet.
    await withDbos(store.db, { executorID: randomUUID() }, async () => {});

    const client = await DBOSClient.create({
      systemDatabaseUrl: url,
      systemDatabasePool: store.db.pool,
      systemDatabaseSchemaName: DBOS_SCHEMA,
      applicationName: APPLICATION,
      logger: dbosLogger(),
    });
    return await use(schedulesOf(client)).finally(() => client.destroy());
  } finally {
    await store.close();
  }
}

function schedulesOf(client: DBOSClient): Schedules {
  return {
    add: ({ name, queue, started, cron, timeZone }) =>
      client.applySchedules([
        {
          scheduleName: name,
          workflowName: TICK_WORKFLOW,
          schedule: cron,
          cronTimezone: timeZone,
          queueName: queueOf(queue),
          context: JSON.parse(JSON.stringify({ name, queue, started })),
        },
      ]),

    async list() {
      return (await client.listSchedules()).map((stored) => ({
        ...(stored.context as ScheduledRun),
        cron: stored.schedule,
        timeZone: stored.cronTimezone ?? "UTC",
        lastAt: stored.lastFiredAt,
      }));
    },

    remove: (name) => client.deleteSchedule(name),
  };
}
