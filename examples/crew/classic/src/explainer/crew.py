from crewai import Agent, Crew, Process, Task
from crewai.project import CrewBase, agent, crew, task
from pydantic import BaseModel, Field


class Facts(BaseModel):
    facts: list[str] = Field(min_length=1, max_length=3)


@CrewBase
class Explainer:
    @agent
    def analyst(self) -> Agent:
        return Agent(config=self.agents_config["analyst"])

    @agent
    def writer(self) -> Agent:
        return Agent(config=self.agents_config["writer"])

    @task
    def gather(self) -> Task:
        return Task(config=self.tasks_config["gather"], output_pydantic=Facts)

    @task
    def explain(self) -> Task:
        return Task(config=self.tasks_config["explain"], output_file="explainer.md")

    @crew
    def crew(self) -> Crew:
        return Crew(agents=self.agents, tasks=self.tasks, process=Process.sequential)
