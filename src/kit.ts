// `surety/kit`: small parts for those who build a tool, a loader or an app on the core.

export { complaintsOf } from "./agent/contract.js";
export { transcriptOf } from "./agent/messages.js";
export { isInstalled } from "./agent/sandbox/installed.js";
export { SHORTEN_AT } from "./agent/shorten.js";
export { abortable, deferred, onAbort, Slots, sharedController, sleep } from "./core/base/async.js";
export {
  describeIssue,
  describeIssues,
  fromErrorData,
  invalidInput,
  messageOf,
  setupError,
  stopsAllWork,
} from "./core/base/errors.js";
export { findQuote } from "./core/base/find-quote.js";
export { shortHash } from "./core/base/hash.js";
export { formatPath, isRecord, setOwn } from "./core/base/json.js";
export { isLoopback } from "./core/base/loopback.js";
export { checkAmount, checkCount } from "./core/base/numbers.js";
export { checkOptions, type OptionNames } from "./core/base/options.js";
export { nextWait, retryAfterSeconds } from "./core/base/retry.js";
export { lastAtMost } from "./core/base/sorted.js";
export { closest } from "./core/base/spelling.js";
export { storable } from "./core/base/storable.js";
export {
  clip,
  formatCount,
  formatDuration,
  formatUsage,
  formatUsd,
  plural,
} from "./core/base/words.js";
export { compile } from "./core/schema/compile.js";
export { nestSchema } from "./core/schema/nest.js";
export { branchesOf, choicesOf, type Field, fieldsOf, typesOf } from "./core/schema/outline.js";
export type { CompiledSchema, StandardSchema } from "./core/schema/types.js";
export { MISSING, showValue, valueAt } from "./core/schema/wording.js";
export { asksAnew } from "./core/steps/reworded.js";
export { insideRun } from "./core/steps/scope.js";
export { whileWorking } from "./core/steps/working.js";

export { oneLine, table } from "./documents/terminal.js";

export { isRunnable } from "./engine/context.js";
export { entriesAsJson, jsonText, pagesAsJson } from "./engine/entry-json.js";
export { ENGINE_OPTIONS, SESSION_OPTIONS } from "./engine/options.js";
export { plannedStart } from "./engine/planned-start.js";
export { exportedStart, replay } from "./engine/replay.js";
export { idIsTaken, newRunId, noSuchRun, partsMark } from "./engine/runs.js";
export { checkSettings, MODEL_SETTINGS, modelSettingsOf } from "./engine/settings.js";
export { isMemoryUrl, isPostgresUrl, sqlitePath } from "./engine/stores/open.js";
export { postgresTables, type Sql, type Statement, sqliteTables } from "./engine/stores/sql.js";
export { defaultUser } from "./engine/threads/names.js";
export { PROVIDER_BATCH } from "./models/batches/wait-name.js";

export { hasProvider, PROVIDERS } from "./models/providers/hosts.js";
export { sumRule } from "./reply/sum-rule.js";
