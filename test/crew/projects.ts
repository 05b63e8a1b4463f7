import { load } from "surety";
import { workIn } from "./support.js";

export const AGENTS = `analyst:
  role: >
    Analyst
  goal: Find facts
  backstory: Careful
editor:
  role: Editor
  goal: Cut words
  backstory: Brief
`;

export const TASKS = `gather:
  description: >
    gather facts
    about {topic}
  expected_output: A list
  agent: analyst
write:
  description: write it up
  expected_output: A page
  agent: editor
`;

/** A classic project's `crew.py`, with the given text put into its parts. */
export function crewPy({
  head = "",
  body = "",
  analyst = "",
  gather = "",
  write = "",
  crew = "",
} = {}) {
  return `from crewai import LLM, Agent, Crew, Process, Task
from crewai.project import *
${head}
@CrewBase
class Notes:
    @agent
    def analyst(self) -> Agent:
        return Agent(config=self.agents_config["analyst"], ${analyst})

    @agent
    def editor(self) -> Agent:
        return Agent(config=self.agents_config["editor"])

    @task
    def gather(self) -> Task:
        return Task(config=self.tasks_config["gather"], ${gather})

    @task
    def write(self) -> Task:
        return Task(config=self.tasks_config["write"], ${write})

    @crew
    def crew(self) -> Crew:
        return Crew(agents=self.agents, tasks=self.tasks, ${crew})
${body}`;
}

export function classic(parts = {}, files = {}) {
  return {
    "src/notes/crew.py": crewPy(parts),
    "src/notes/config/agents.yaml": AGENTS,
    "src/notes/config/tasks.yaml": TASKS,
    ...files,
  };
}

export function yamlOnly(tasks = TASKS, agents = AGENTS) {
  return { "agents.yaml": agents, "tasks.yaml": tasks };
}

export function jsonc({ task = "", crew = "", agent = "" } = {}, files = {}) {
  return {
    "crew.jsonc": `{
  // A comment
  "agents": ["analyst"],
  "tasks": [
    { "name": "gather", "description": "gather {topic}", "expected_output": "A list", "agent": "analyst", ${task} },
    { "name": "write", "description": "write it", "expected_output": "A page", "agent": "analyst" },
  ],
  ${crew}
}`,
    "agents/analyst.jsonc": `{ "role": "Analyst", "goal": "Find", "backstory": "Careful",\n${agent} }`,
    ...files,
  };
}

export function open(files, options = {}) {
  workIn(files);
  return load(".", options);
}
