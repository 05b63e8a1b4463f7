// A three-task CrewAI project against a server that answers at once: from starting the process to
// its exit. Where Python is installed, CrewAI runs the same folder against the same server.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { median, report } from "./support.js";

const CREWAI = "crewai==1.15.44";
const TASKS = ["gather", "draft", "polish"];
const cli = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

const taskMethod = (name) => `
    @task
    def ${name}(self):
        return Task(config=self.tasks_config["${name}"])
`;

const FILES = {
  "config/agents.yaml":
    "writer: {role: Writer, goal: Write, backstory: Brief, llm: openai/gpt-4.1-mini}",
  "config/tasks.yaml": TASKS.map(
    (name) => `${name}: {description: "${name} {topic}", expected_output: Text, agent: writer}`,
  ).join("\n"),
  "main.py":
    'from crew import Notes\nprint(Notes().crew().kickoff(inputs={"topic": "tides"}).raw)\n',
  "crew.py": `from crewai import Agent, Crew, Task
from crewai.project import CrewBase, agent, crew, task

@CrewBase
class Notes:
    @agent
    def writer(self):
        return Agent(config=self.agents_config["writer"])
${TASKS.map(taskMethod).join("")}
    @crew
    def crew(self):
        return Crew(agents=self.agents, tasks=self.tasks)
`,
};

let requests = 0;
const server = createServer(async (request, response) => {
  const { model, stream } = await json(request);
  requests += 1;

  const message = { role: "assistant", content: "All done" };
  const choice = { index: 0, [stream ? "delta" : "message"]: message, finish_reason: "stop" };
  const usage = { prompt_tokens: 20, completion_tokens: 2, total_tokens: 22 };
  const reply = JSON.stringify({ id: "reply", created: 0, model, choices: [choice], usage });

  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  response.end(stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
});
await once(server.listen(0, "127.0.0.1"), "listening");

const folder = mkdtempSync(join(tmpdir(), "surety-bench-crew-"));
mkdirSync(join(folder, "config"));
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);

const env = {
  PATH: process.env.PATH,
  HOME: folder,
  OPENAI_API_KEY: "none",
  OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
  CREWAI_DISABLE_TELEMETRY: "true",
  CREWAI_DISABLE_VERSION_CHECK: "true",
  CREWAI_TRACING_ENABLED: "false",
  OTEL_SDK_DISABLED: "true",
};

/** Bash's `time` gives the CPU time of a child, which Node cannot. */
async function timed(command) {
  const before = requests;
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const options = { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn("bash", ["-c", script, "bash", ...command], options);
  const [stdout, stderr] = await Promise.all(
    [child.stdout, child.stderr].map(async (stream) => (await stream.toArray()).join("")),
  );
  if (!stdout.includes("All done") || requests - before !== TASKS.length) throw new Error(stderr);

  const [wall, user, system] = stderr.trim().split(/\s+/).slice(-3).map(Number);
  return { wall, cpu: user + system };
}

async function measure(command, runs) {
  await timed(command);
  const results = [];
  while (results.length < runs) results.push(await timed(command));

  const [wall, cpu] = ["wall", "cpu"].map((key) => median(results.map((result) => result[key])));
  return { wall, text: `${wall.toFixed(2)} s (${cpu.toFixed(2)} s of CPU)` };
}

function crewaiPython() {
  const home = join(tmpdir(), "surety-bench-peers", CREWAI);
  const marker = join(home, "installed");
  if (!existsSync(marker)) {
    if (spawnSync("python3", ["-m", "venv", home]).status !== 0) return undefined;
    execFileSync(join(home, "bin/pip"), ["install", "--quiet", "--no-compile", CREWAI]);
    writeFileSync(marker, "");
  }
  return join(home, "bin/python");
}

try {
  const { wall, text } = await measure([process.execPath, cli, "run", ".", "--quiet"], 7);
  report("A three-task crew, start to exit, recorded in SQLite", text, {
    target: "under 1 s",
    met: wall < 1,
  });

  const python = crewaiPython();
  const peer = python ? (await measure([python, "main.py"], 3)).text : "skipped: needs python3";
  report(`  the same project in ${CREWAI}`, peer);
} finally {
  server.close();
  rmSync(folder, { recursive: true });
}
