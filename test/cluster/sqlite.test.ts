import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { classic } from "../crew/projects.js";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { serve as website } from "../tools/support.js";
import { startWorker, until } from "./support.js";

const ECHO = `
  import { workflow } from "surety";
  export default workflow({ name: "echo", run: async (_ctx, text) => text });`;

const scheduleIn = (cwd, ...args) =>
  surety(["schedule", "add", ...args], { cwd, env: { TZ: "UTC" } });

test("a worker takes a detached run from SQLite too", async () => {
  const cwd = project({ "echo.mjs": ECHO });
  const { stdout } = await surety(["run", "echo.mjs", "hello", "--detach", "--json"], { cwd });
  const { id, status } = JSON.parse(stdout);
  expect(status).toBe("queued");

  const worker = await startWorker(["echo.mjs"], { cwd });
  await until(() => expect(worker.output.stderr).toContain(`Run ${id} of echo completed`));
});

test("a worker lets a crew read a private host that it names", async () => {
  const site = await website((_, response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<p>Twice a day</p>"),
  );
  const { env, requests } = await modelServer(({ tools, messages }) => {
    if (!tools?.length || messages.at(-1).role === "tool") return "Done";
    return { toolCalls: [{ name: "read_website_content", input: { website_url: site.url } }] };
  });
  const options = { cwd: project(classic({ analyst: "tools=[ScrapeWebsiteTool()]" })), env };
  await surety(["run", ".", "-i", "topic=tides", "-m", "openai/mock", "--detach"], options);

  const worker = await startWorker([".", "--allow-private", "127.0.0.1"], options);
  await until(() => expect(worker.output.stderr).toContain("completed"));
  expect(JSON.stringify(requests)).toContain("Twice a day");
});

test("on SQLite a schedule is a crontab line, in which text stays text", async () => {
  const cwd = project({ "echo.mjs": ECHO });
  const text = "it's 100% $(touch x); `y`";
  const zone = ["--time-zone", "Europe/Berlin"];
  const { stdout } = await scheduleIn(
    cwd,
    "daily",
    "0 7 * * mon-fri",
    ...zone,
    "--",
    "run",
    "echo.mjs",
    text,
  );

  const [setting, line] = stdout.split("\n");
  expect(setting).toBe("CRON_TZ=Europe/Berlin");
  expect(line).not.toMatch(/(?<!\\)%/);

  // As cron runs it: in a shell with no variables, after taking the backslash off each %.
  const command = line.replace(/^0 7 \* \* mon-fri /, "").replaceAll("\\%", "%");
  const printed = execFileSync("/bin/sh", ["-c", command], { env: {}, stdio: "pipe" });
  expect(String(printed)).toBe(`${text}\n`);
});

test.each([
  [["n", "61 * * * *", "--", "run", "echo.mjs"], "is no cron expression"],
  [["n", "0 7 30 2 *", "--", "run", "echo.mjs"], /never comes|no cron expression/],
  [["n", "0 7 1 * mon", "--", "run", "echo.mjs"], "both a day of the month and a weekday"],
  [["n", "* * * * * *", "--", "run", "echo.mjs"], "Give five fields"],
  [["n", "@daily", "--time-zone", "Berlin", "--", "run", "echo.mjs"], "is no time zone"],
  [["n", "@daily", "--", "echo.mjs"], "is no surety command"],
  [["n", "@daily", "--", "run", "gone.mjs"], "gone.mjs"],
  [["n", "@daily", "--", "run", "echo.mjs", "--id", "x"], "Leave --id out"],
])("schedule add %j is refused", async (args, message) => {
  const { code, stdout, stderr } = await scheduleIn(project({ "echo.mjs": ECHO }), ...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(message);
});
