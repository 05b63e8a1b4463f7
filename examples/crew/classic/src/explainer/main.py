from explainer.crew import Explainer


def run():
    Explainer().crew().kickoff(inputs={"topic": "heat pumps", "audience": "home owners"})
