import os
import subprocess
import sys
import time

import httpx
from crewai import LLM, Agent, Crew, Task
from crewai.llms.base_llm import BaseLLM
from crewai.tools import tool


@tool("act")
def act(how: str) -> str:
    """Goes wrong as it is told to."""
    if how == "raise":
        raise KeyError("no such shelf")

    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    with open("pids", "w") as file:
        file.write(f"{os.getpid()} {child.pid}")
    if how == "die":
        os._exit(7)
    time.sleep(600)
    return "never"


class Parrot(BaseLLM):
    def call(self, messages, *args, **kwargs):
        return f"parrot of {len(messages)}"


def picky(output):
    raise LookupError(f"cannot judge {output.raw}")


def kick(name, llm="gpt-4o", **more):
    worker = Agent(role="Worker", goal="Work", backstory="Keen", llm=llm, tools=[act])
    worker.tools = worker.tools if llm == "gpt-4o" else []
    task = Task(description=f"TASK:{name} {{topic}}", expected_output="Text", agent=worker, **more)
    return Crew(agents=[worker], tasks=[task]).kickoff({"topic": "tides"})


if sys.argv[1] == "recover":
    try:
        kick("judged", guardrail=picky)
    except LookupError as error:
        print(f"caught {error}")
    print(kick("own", llm=Parrot(model="polly")))
    try:
        LLM(model="gpt-4o").call("TASK:unbudgeted", tools=[{"name": "act", "parameters": {}}])
    except RuntimeError as error:
        print(error, file=sys.stderr)
    address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    httpx.post(address, json={"messages": [{"role": "user", "content": "TASK:outside"}]})
    kick("last", guardrail=picky)
else:
    while True:
        try:
            kick(sys.argv[1])
        except Exception:
            continue
