import { randomUUID } from "node:crypto";
import { DBOSClient } from "@dbos-inc/dbos-sdk";
import { shortHash } from "../base/hash.js";
import type { WorkerHooks } from "../engine/dispatcher.js";
import { NEW_RUN } from "../engine/engine.js";
import { commitOf } from "../engine/runs.js";
import type { DataOf } from "../journal/entries.js";
import { openPostgres, type PostgresStore } from "../stores/postgres/store.js";
import { APPLICATION, dbosLogger, withDbos } from "./dbos.js";
import { DBOS_SCHEMA, offer, queueOf } from "./offers.js";

export const TICK_WORKFLOW = "tick";

/** What each tick of a schedule starts. DBOS stores it, so it is JSON. */
export interface ScheduledRun {
  name: string;
  started: DataOf<"run.started">;
}

export interface Schedule extends ScheduledRun {
  cron: string;
  timeZone: string;
}

export interface Schedules {
  /** Replaces a schedule of the same name. */
  add(schedule: Schedule): Promise<void>;
  list(): Promise<(Schedule & { lastAt: string | null })[]>;
  remove(name: string): Promise<void>;
}

/** Queues the run of one tick. Its id is the name and the time, so a second try adds nothing. */
export async function fire(
  store: PostgresStore,
  at: Date,
  { name, started }: ScheduledRun,
  { scheduledInput }: WorkerHooks,
): Promise<void> {
  const id = `${name}@${at.toISOString().replace(".000", "")}`;
  const input = scheduledInput ? await scheduledInput(started) : started.input;

  const header = { id, runnable: started.runnable, inputHash: shortHash(input) };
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
    add: ({ name, started, cron, timeZone }) =>
      client.applySchedules([
        {
          scheduleName: name,
          workflowName: TICK_WORKFLOW,
          schedule: cron,
          cronTimezone: timeZone,
          queueName: queueOf(started.runnable),
          context: JSON.parse(JSON.stringify({ name, started })),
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
