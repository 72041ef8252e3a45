"""`Agent`, with the interface that browser-use's programs expect."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from . import messages
from ._bridge import Call, Json
from ._native import Handle
from ._runs import Runner, Steerable, either, refuse_unknown
from .agent_settings import AgentSettings
from .browser import Browser
from .chat import Chat, ChatModel, Reach
from .history import AgentHistory, AgentHistoryList, AgentOutput
from .observation import Observation
from .results import Action
from .session import Session

Hook = Callable[["Agent"], Awaitable[None] | None]


async def _tell(callback: Callable[..., object] | None, *arguments: object) -> None:
    if callback is not None and isinstance(pending := callback(*arguments), Awaitable):
        await pending


class Agent(Steerable):
    """A task, and a language model that carries it out.

    Other keywords are those of `AgentSettings`, which outrank `settings`, and the tools, secrets,
    files and hooks of `docs/agent.md`.
    """

    _usual_model = "browser-use/bu-2-0"

    def __init__(
        self,
        task: str,
        llm: ChatModel | str | None = None,
        *,
        browser: Browser | Session | None = None,
        browser_session: Browser | Session | None = None,
        settings: AgentSettings | None = None,
        output_model_schema: Any = None,
        initial_actions: Sequence[Mapping[str, Any] | Action] | None = None,
        directly_open_url: bool = True,
        fallback_llm: ChatModel | str | None = None,
        judge_llm: ChatModel | str | None = None,
        register_new_step_callback: Callable[[Observation, AgentOutput, int], object] | None = None,
        register_done_callback: Callable[[AgentHistoryList], object] | None = None,
        **keywords: Any,
    ) -> None:
        self._runner = runner = Runner(either(locals(), "browser", "browser_session"), keywords)
        refuse_unknown(keywords, Agent, AgentSettings.__annotations__)
        self._model = Reach(self._usual_model, "preferred") if llm is None else Reach(llm)
        self.task = task
        self.llm = Chat(self._model.name) if isinstance(llm, str) else llm
        self.browser_session, self.tools = runner.browser, runner.tools
        self.settings = (settings or AgentSettings())._for_model(self._model.name, keywords)
        self.output_model_schema = output_model_schema or runner.tools.output_model
        self.history = AgentHistoryList(self.output_model_schema)
        actions = [
            each.to_dict() if isinstance(each, Action) else each for each in initial_actions or []
        ]
        self._opening: Json = {"initial_actions": actions, "opens_url_in_task": directly_open_url}
        self._helpers = {
            "fallback_model": runner.model(fallback_llm),
            "judge_model": runner.model(judge_llm),
        }
        self._on_decision, self._on_done = register_new_step_callback, register_done_callback
        self._hooks: tuple[Hook | None, Hook | None] = (None, None)
        runner.hook("step_started", lambda _: _tell(self._hooks[0], self))
        runner.hold_answers_to(lambda: self.output_model_schema)
        runner.hook("step_ended", self._step_ended)
        if register_new_step_callback:
            runner.hook("step_decided", self._step_decided)
        self._check()

    async def run(
        self,
        max_steps: int = 500,
        on_step_start: Hook | None = None,
        on_step_end: Hook | None = None,
    ) -> AgentHistoryList:
        """Returns the history, also when the run failed or was stopped."""
        self._check(max_steps=max_steps)
        self._hooks = (on_step_start, on_step_end)
        async with self._runner.open_browser():
            return await self._run(max_steps=max_steps)

    def run_sync(
        self,
        max_steps: int = 500,
        on_step_start: Hook | None = None,
        on_step_end: Hook | None = None,
    ) -> AgentHistoryList:
        return self._runner.block_on(self.run(max_steps, on_step_start, on_step_end))

    def add_new_task(self, task: str) -> None:
        """Sets a follow-up for the next `run`. With `keep_alive`, the page is still open."""
        earlier = f"{self.task}\nYour answer to that: {self.history.answer or '(none)'}"
        self.task = f"{task}\n\nFor context alone, the task before this one was: {earlier}"
        self._opening = {"opens_url_in_task": False}

    async def _run(self, **run_options: Any) -> AgentHistoryList:
        self.history = AgentHistoryList(self.output_model_schema)
        self._runner.exceptions = self.history.exceptions
        await self._runner.run("run_agent", self._describe(run_options), self.history._end)
        await _tell(self._on_done, self.history)
        return self.history

    def _check(self, **run_options: Any) -> None:
        Call(Handle(), "agent.check", {"agent": self._describe(run_options)}, bool).run()

    def _describe(self, run_options: Json) -> Json:
        runner, settings = self._runner, self.settings
        return {
            "task": self.task,
            "model": runner.model(self._model),
            "compaction_model": runner.model(settings.message_compaction.compaction_llm),
            "settings": settings._wire(),
            "response_format": messages.schema_of(self.output_model_schema),
            **runner.describe(self.llm, settings.page_extraction_llm),
            **self._helpers,
            **self._opening,
            **run_options,
        }

    async def _step_decided(self, page: Json, step: Json) -> None:
        observed = Observation._from_wire({**page, "screenshot": None})
        await _tell(self._on_decision, observed, AgentOutput._from_wire(step), step["number"])

    async def _step_ended(self, step: Json) -> None:
        self.history.history.append(AgentHistory._from_wire(step))
        if step["number"] > 0:
            await _tell(self._hooks[1], self)
