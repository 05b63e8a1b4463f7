"""CrewAI's `LLM(…)` becomes a note of what was asked for, since Surety makes the calls."""

from __future__ import annotations

import asyncio
import contextvars
import os
from typing import Any

from crewai import LLM
from crewai.llms.base_llm import BaseLLM
from crewai.utilities import llm_utils

from ..link import Link, SuretyError
from . import hooks

DEFAULT = "surety/default"
MODEL_VARIABLES = ("MODEL", "MODEL_NAME", "OPENAI_MODEL_NAME")

# Set while Python makes a call for Surety, which has reserved its cost.
is_budgeted: contextvars.ContextVar[bool] = contextvars.ContextVar("budgeted", default=False)

build_real = LLM.__new__


class NamedModel(BaseLLM):
    """Needs neither a key nor the provider's package, so `--model` can replace any model."""

    def call(self, messages: Any, tools: Any = None, *args: Any, **kwargs: Any) -> Any:
        if tools:
            raise SuretyError(
                "LLM.call cannot take tools here, since no budget would hold for that call. "
                "Give them to an agent: Agent(..., tools=[...]).kickoff(messages)."
            )
        return self._ask(messages, kwargs.get("response_model"))

    async def acall(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(self.call, *args, **kwargs)

    def supports_function_calling(self) -> bool:
        return True

    def _ask(self, messages: Any, response_model: Any) -> Any:
        wanted: Any = response_model or given_to(self).get("response_format")
        schema = wanted.model_json_schema() if hasattr(wanted, "model_json_schema") else None
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]

        messages = hooks.before_call(messages, llm=self)
        args = {"llm": describe_model(self), "messages": messages, "schema": schema}
        text = self.__dict__["surety_ask"]("model", args, OneModel(self))
        text = hooks.after_call(text, llm=self)
        return response_model.model_validate_json(text) if response_model else text


class OneModel:
    def __init__(self, llm: Any) -> None:
        self._llm = llm

    def complete(self, model: int, messages: list[dict[str, str]], cap: int) -> dict[str, Any]:
        return complete(self._llm, messages, cap)


def take_over(link: Link) -> None:
    # A function, since CrewAI copies models, and a link cannot be copied.
    def ask(*args: Any) -> Any:
        return link.ask(*args)

    def named(cls: type, model: str = "", *args: Any, **given: Any) -> Any:
        if cls is not LLM or not model:
            return build_real(cls, model, *args, **given)
        llm = NamedModel(model=model, temperature=given.get("temperature"))
        llm.__dict__.update(surety_given={**given, "model": model}, surety_ask=ask)
        return llm

    from_environment = llm_utils._llm_via_environment_or_fallback

    def default() -> Any:
        llm = from_environment()
        if not any(os.environ.get(name) for name in MODEL_VARIABLES):
            given_to(llm)["model"] = DEFAULT
        return llm

    LLM.__new__ = staticmethod(named)
    llm_utils._llm_via_environment_or_fallback = default


def given_to(llm: Any) -> dict[str, Any]:
    return dict.get(llm.__dict__, "surety_given", {})


def is_default(llm: Any) -> bool:
    return given_to(llm).get("model") == DEFAULT


def describe_model(value: Any) -> dict[str, Any] | None:
    if value is None:
        return None
    llm = llm_utils.create_llm(value)
    if not isinstance(llm, NamedModel):
        return {"model": llm.model, "ownClass": type(llm).__name__}

    given = {key: value for key, value in given_to(llm).items() if value not in (None, [], {})}
    given.pop("response_format", None)
    if given["model"] == DEFAULT:
        del given["model"]
    # The project may have set these itself, after Surety read its own environment.
    prefixes = ("_API_KEY", "_BASE_URL", "_API_BASE")
    variables = {name: value for name, value in os.environ.items() if name.endswith(prefixes)}
    return {**given, "temperature": llm.temperature, "variables": variables}


def real_model(llm: Any) -> Any:
    if not isinstance(llm, NamedModel):
        return llm
    given = {**given_to(llm), "model": llm.model}
    real = build_real(LLM, **given)
    if isinstance(real, LLM):
        real.__init__(**given)
    return real


def complete(value: Any, messages: list[dict[str, str]], cap: int) -> dict[str, Any]:
    """One call through the project's own client, for a model that Surety has no provider for."""
    llm = real_model(llm_utils.create_llm(value))
    if hasattr(llm, "max_tokens"):
        llm.max_tokens = cap

    is_budgeted.set(True)
    before = llm.get_token_usage_summary()
    text = llm.call(messages)
    after = llm.get_token_usage_summary()
    usage = {
        "inputTokens": after.prompt_tokens - before.prompt_tokens,
        "outputTokens": after.completion_tokens - before.completion_tokens,
    }
    return {"text": str(text), **({"usage": usage} if usage["outputTokens"] else {})}
