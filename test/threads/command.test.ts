import { join } from "node:path";
import { expect, test } from "vitest";
import { server } from "../server/support.js";
import { project, surety } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";

const HELPER = `import { agent } from "surety";
export default agent({ name: "helper", model: "openai/mock" });`;

test("run --thread, chat and the server share a thread, whose turn outlasts a kill", async () => {
  const cwd = project({ "helper.mjs": HELPER, "plan.txt": "Leave at nine." });
  let doomed;
  const { env, requests } = await modelServer(({ messages }, index) => {
    if (index === 1) doomed.child.kill("SIGKILL");
    return `Reply to ${messages.length}`;
  });
  const cli = (args, stdin) => surety([...args, "--thread", "trip"], { cwd, env, stdin });

  expect((await cli(["run", "helper.mjs", "One"])).stdout).toBe("Reply to 1\n");
  doomed = cli(["run", "helper.mjs", "Two"]);
  expect((await doomed).signal).toBe("SIGKILL");

  const chat = await cli(
    ["chat", "helper.mjs"],
    "/file plan.txt\nThree\n\n/again\n/exit\nUnsent\n",
  );
  expect([chat.code, chat.stdout]).toEqual([0, "Reply to 3\nReply to 5\nReply to 5\n"]);
  expect(chat.stderr).toContain("Going on with the last turn");
  expect(JSON.stringify(requests.at(-1).messages.at(-1))).toMatch(/Three.*Leave at nine/);

  const api = await server({ store: `sqlite:${join(cwd, ".surety/runs.db")}` });
  const { messages } = (await api.get("/api/threads/trip")).body;
  const words = messages.map(({ parts }) => parts.at(-1).text);
  expect(words).toEqual(["One", "Reply to 1", "Two", "Reply to 3", "Three", "Reply to 5"]);

  expect((await cli(["chat", "--delete"])).code).toBe(0);
  expect((await api.get("/api/runs")).body.runs).toEqual([]);
});

test("piped chat goes on after a faulty reply, and names the line at which it must stop", async () => {
  const checks = `checks: [(text) => (text === "Bad" ? "Not that." : undefined)], attempts: 1`;
  const cwd = project({ "helper.mjs": HELPER.replace(" });", `, ${checks} });`) });
  const { env, requests } = await modelServer(({ messages }) =>
    messages.at(-1).content.split("\n").at(-1),
  );
  const chat = (stdin, ...args) => surety(["chat", "helper.mjs", ...args], { cwd, env, stdin });

  const faulty = await chat("One\nBad\nThree\n");
  expect([faulty.code, faulty.stdout]).toEqual([1, expect.stringMatching(/^One\n.*Three\n$/s)]);
  expect(faulty.stderr).toContain("Not that.");

  const spent = await chat("\nOne\nTwo\n", "--budget-tokens", "1");
  expect([spent.code, requests.length]).toEqual([3, 3]);
  expect(spent.stderr).toContain("Stopped at line 2 of the input. No later line was sent.");
});
