"""`Agent`, with the interface that browser-use's programs expect."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from . import messages, rerun
from ._bridge import Call, Json
from ._native import Handle
from ._runs import Runner, Steerable, either, refuse_unknown
from .agent_settings import AgentSettings
from .chat import Chat, ChatModel, ModelSpec
from .compat.browser_use import Browser
from .errors import InvalidArgumentError
from .history import AgentHistory, AgentHistoryList, AgentOutput
from .observation import Observation
from .results import Action, Variables
from .session import FilePath, Session
from .tools import ActionResult

Hook = Callable[["Agent"], Awaitable[None] | None]
_HISTORY_FILE = "AgentHistory.json"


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
        self._model = ModelSpec(self._usual_model, "preferred") if llm is None else ModelSpec(llm)
        self.task = task
        self.llm = Chat(self._model.name) if isinstance(llm, str) else llm
        self.browser_session, self.tools = runner.browser, runner.tools
        self.file_system = runner.files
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

    def save_history(self, file_path: FilePath | None = None) -> None:
        self.history.save_to_file(file_path or _HISTORY_FILE)

    def detect_variables(self) -> dict[str, rerun.DetectedVariable]:
        """The values that the last run typed or chose, by the names that a rerun takes."""
        return rerun.detect_variables(self.history._repeatable())

    async def load_and_rerun(
        self,
        history_file: FilePath | None = None,
        variables: Variables | None = None,
        **options: Any,
    ) -> list[ActionResult]:
        """`rerun_history` for a file that `save_history` wrote."""
        history = AgentHistoryList.load_from_file(history_file or _HISTORY_FILE)
        return await self.rerun_history(history, variables=variables, **options)

    async def rerun_history(
        self,
        history: AgentHistoryList,
        max_retries: int = 3,
        skip_failures: bool = False,
        delay_between_actions: float = 0,
        max_step_interval: float = 45,
        summary_llm: ChatModel | str | None = None,
        ai_step_llm: ChatModel | str | None = None,
        wait_for_elements: bool = True,
        *,
        variables: Variables | None = None,
    ) -> list[ActionResult]:
        """Replays the run's flow, with this agent's browser and secrets.

        It gives a result for each step, and a last one for the whole. `docs/reference/agent.md`
        describes the arguments. Any `max_step_interval` and `wait_for_elements` is met, because a
        replay repeats no pause and waits for each element.
        """
        if max_retries < 1 or min(delay_between_actions, max_step_interval) < 0:
            raise InvalidArgumentError("give max_retries of 1 or more, and times of 0 or more")
        runner, variables = self._runner, variables or {}
        flow = rerun.with_placeholders(history._repeatable(), variables)
        # A healing agent asks no approval, and a key that happens to be set names no model.
        may_heal = self.llm is not None and not runner.options.get("approve")
        model = runner.model(ai_step_llm or (self._model if may_heal else None))
        replay = rerun.Rerun(runner, variables, model, max_retries, delay_between_actions)
        async with runner.open_browser():
            results = await replay.run(flow, skip_failures)
            if summary_llm is not None:
                results[-1].extracted_content = await rerun.summary(runner, flow, summary_llm)
        return results

    async def _run(self, **run_options: Any) -> AgentHistoryList:
        self.history = AgentHistoryList(self.output_model_schema)
        self._runner.exceptions = self.history.exceptions
        await self._runner.run("run_agent", self._describe(run_options), self.history._end)
        self.file_system = self._runner.files or self.history.file_system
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
