import type { Entry } from "../../api.js";
import type { DataOf } from "../../journal.js";
import { isRecord } from "../../kit.js";
import { AgentState, Plan, type PlanStep, Task, TaskBatch, WorkerOutput } from "./schemas/work.js";
import type { Action } from "./session.js";

/** Where a research run stands, with its audit trail. Undefined until the run has begun. */
export function researchState(entries: Iterable<Entry>): AgentState | undefined {
  let state: AgentState | undefined;

  for (const entry of entries) {
    const at = new Date(entry.at).toISOString();
    const note = entry.type === "note" && isRecord(entry.data.value) ? entry.data.value : {};
    const action = note.research as Action | undefined;

    if (action?.action === "initialize") {
      const { execution_id, brief } = action.details;
      state = AgentState.parse({ execution_id, brief, started_at: at });
      state.max_iterations = state.brief.max_iterations;
    }
    if (!state) continue;

    if (action) apply(state, action, at);
    if (typeof note.warning === "string") state.warnings.push(note.warning);
    if (entry.type === "run.resumed") state.completed_at = null;
    if (entry.type === "run.ended") end(state, entry.data, at);
  }
  return state;
}

function end(state: AgentState, { status, error }: DataOf<"run.ended">, at: string): void {
  state.current_phase = status === "completed" ? "completed" : "failed";
  state.should_continue = false;
  state.completed_at = at;
  if (status === "completed") state.progress = 1;
  if (error) state.errors.push(error.message);

  for (const task of state.all_tasks) if (task.status === "running") task.status = "cancelled";
}

function apply(state: AgentState, given: Action, at: string): void {
  const { agent_name, action, phase, details, usd, tokens } = given;
  state.agent_actions.push({ agent_name, action, timestamp: at, details });
  if (phase) state.current_phase = phase;
  if (usd !== undefined) state.total_cost = usd;
  if (tokens !== undefined) state.total_tokens = tokens;

  const plan = state.current_plan;
  const step = plan?.steps.find(({ step_id }) => step_id === details.step_id);

  if (action === "optimize_plan") {
    if (plan) state.plan_history.push(plan);
    state.current_plan = { ...Plan.parse(details.plan), created_at: at };
    state.iteration_count = Number(state.current_plan.plan_id.replace("plan_", ""));
    state.current_step_index = 0;
    state.progress = 0;
  } else if (action === "execute_step" && plan && step) {
    beginStep(state, plan, step, at);
  } else if (action === "dispatch_task" || action === "skip_task") {
    const begun =
      action === "skip_task" ? { status: "cancelled" } : { status: "running", started_at: at };
    const task = Task.parse({ ...(details.task as Task), ...begun });
    state.all_tasks.push(task);
    state.task_batches.at(-1)?.tasks.push(task);
  } else if (action === "finish_task") {
    finishTask(state, WorkerOutput.parse(details.output), at);
  } else if (action === "finish_step" && plan && step) {
    finishStep(state, plan, step, at);
  } else if (action === "evaluate") {
    Object.assign(state, details);
  }
}

function beginStep(state: AgentState, plan: Plan, step: PlanStep, at: string): void {
  Object.assign(step, { status: "in_progress", started_at: at });
  plan.status = "in_progress";
  plan.started_at ??= at;
  plan.current_step_index = plan.steps.indexOf(step);
  state.current_step_index = plan.current_step_index;

  const { step_id, execution_mode } = step;
  const batch_id = `batch_${state.task_batches.length + 1}`;
  const batch = { batch_id, step_id, execution_mode, tasks: [], status: "running", started_at: at };
  state.task_batches.push(TaskBatch.parse(batch));
}

function finishTask(state: AgentState, output: WorkerOutput, at: string): void {
  const { task_id, worker_id: worker, success, result, error, cost, tokens_used } = output;
  const task = state.all_tasks.find((one) => one.task_id === task_id);
  if (!task) return;

  Object.assign(task, { result, error, cost, tokens_used, completed_at: at });
  task.status = success ? "completed" : "failed";
  task.duration_seconds = output.execution_time_seconds;
  task.retry_count = Number(output.metadata.retry_count);

  const step = state.current_plan?.steps.find(({ step_id }) => step_id === task.step_id);
  if (step && result) state[`${step.phase}_results`].push({ ...result, worker });
  if (error) state.errors.push(`${worker}: ${error}`);
}

function finishStep(state: AgentState, plan: Plan, step: PlanStep, at: string): void {
  const batch = state.task_batches.at(-1) as TaskBatch;
  const { tasks } = batch;
  const has = (status: string) => tasks.some((task) => task.status === status);

  const times = tasks.map(({ duration_seconds }) => duration_seconds ?? 0);
  const sum = (values: number[]) => values.reduce((all, value) => all + value, 0);
  const isPriced = tasks.every(({ cost }) => cost !== null);
  batch.cost = isPriced ? sum(tasks.map(({ cost }) => cost ?? 0)) : null;
  batch.duration_seconds = step.execution_mode === "parallel" ? Math.max(0, ...times) : sum(times);
  batch.status = has("completed") ? "completed" : has("failed") ? "failed" : "cancelled";
  batch.completed_at = at;

  step.status = batch.status === "cancelled" ? "skipped" : batch.status;
  step.actual_cost = batch.cost;
  step.actual_time_seconds = batch.duration_seconds;
  step.output = Object.fromEntries(tasks.map(({ worker_id, result }) => [worker_id, result]));
  step.error = tasks.find(({ error }) => error)?.error ?? null;
  step.completed_at = at;

  state.progress = (plan.steps.indexOf(step) + 1) / plan.total_steps;
  if (state.progress === 1) Object.assign(plan, { status: "completed", completed_at: at });
}
