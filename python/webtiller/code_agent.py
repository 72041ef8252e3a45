"""`CodeAgent`, whose model writes Python cells, and the notebook that it returns."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import Any, Literal

from . import messages
from ._bridge import Call, Json, unique
from ._native import Handle
from ._runs import Runner, Steerable, either, refuse_unknown
from .chat import Chat, ChatModel, ModelSpec
from .compat.browser_use import Browser
from .errors import InvalidArgumentError, WebtillerError
from .history import AgentHistory, AgentHistoryList
from .results import Usage
from .session import Session


class _Word(str):
    """Plain text that also has the `.value` of browser-use's enums."""

    @property
    def value(self) -> str:
        return str(self)


@dataclass(frozen=True, slots=True)
class CodeCell:
    id: str
    cell_type: str
    """`code` or `markdown`."""
    source: str
    blocks: dict[str, str]
    """The texts of named blocks, which were assigned before it ran."""
    selectors: dict[str, str]
    """For each id that it used, a selector that exports have in its place."""
    output: str | None
    execution_count: int | None
    status: str
    """`running`, `success` or `error`."""
    error: str | None
    browser_state: str | None
    """The page's address, title and text after it."""

    @classmethod
    def _from_wire(cls, wire: Json) -> CodeCell:
        words: Json = {name: _Word(wire[name]) for name in ("cell_type", "status")}
        return cls(**wire | words)


@dataclass
class NotebookSession:
    """A run. Its cells grow while it lasts, and the rest is filled in when it ends."""

    id: str = field(default_factory=unique)
    cells: list[CodeCell] = field(default_factory=list)
    namespace: dict[str, Any] = field(default_factory=dict)
    """The cells' variables. What JSON has no form for is its text."""
    success: bool | None = None
    answer: str | None = None
    """What the model gave to `done`, or else why the run ended."""
    error: WebtillerError | None = None
    usage: Usage | None = None
    _setup: Json = field(default_factory=dict, repr=False)

    @property
    def current_execution_count(self) -> int:
        return max((cell.execution_count or 0 for cell in self.cells), default=0)


class CodeAgent(Steerable):
    """A task, and a language model that carries it out by writing Python.

    Other keywords are the settings of `docs/code-agent.md`, and the tools, secrets, files and hooks
    of `docs/agent.md`.
    """

    def __init__(
        self,
        task: str,
        llm: ChatModel | str | None = None,
        *,
        browser: Browser | Session | None = None,
        browser_session: Browser | Session | None = None,
        page_extraction_llm: ChatModel | None = None,
        max_steps: int = 100,
        max_failures: int = 8,
        max_validations: int = 1,
        use_vision: bool = True,
        calculate_cost: bool = False,
        interpreter: Literal["sandbox", "cpython"] = "sandbox",
        output_model_schema: Any = None,
        fallback_llm: ChatModel | str | None = None,
        judge_llm: ChatModel | str | None = None,
        **keywords: Any,
    ) -> None:
        self._runner = runner = Runner(either(locals(), "browser", "browser_session"), keywords)
        refuse_unknown(keywords, CodeAgent, Call(Handle(), "code.settings", {}, list).run())
        self._model = (
            ModelSpec("browser-use/bu-2-0", "preferred") if llm is None else ModelSpec(llm)
        )
        self.task = task
        self.llm = Chat(self._model.name) if isinstance(llm, str) else llm
        self.page_extraction_llm = page_extraction_llm or self.llm
        self.browser_session, self.tools = runner.browser, runner.tools
        self.file_system = runner.files
        self.max_steps, self.max_failures = max_steps, max_failures
        self.max_validations, self.use_vision = max_validations, use_vision
        self.calculate_cost, self.interpreter = calculate_cost, interpreter
        self.output_model_schema = output_model_schema or runner.tools.output_model
        self.session = NotebookSession()
        self.history = AgentHistoryList(self.output_model_schema)
        self._settings = {
            "executable": sys.executable if interpreter == "cpython" else None,
            **keywords,
        }
        self._helpers = {
            "fallback_model": runner.model(fallback_llm),
            "judge_model": runner.model(judge_llm),
        }
        runner.hold_answers_to(lambda: self.output_model_schema)
        runner.hook("step_ended", self._step_ended)
        runner.hook("cell_changed", self._cell_changed)
        self._check(max_steps)

    @property
    def namespace(self) -> dict[str, Any]:
        return self.session.namespace

    async def run(self, max_steps: int | None = None) -> NotebookSession:
        """Returns the notebook, also when the run failed or was stopped."""
        agent = self._check(self.max_steps if max_steps is None else max_steps)
        if self.namespace and not self.session.cells:
            raise InvalidArgumentError(
                "cells run in another process, and cannot see namespace; use variables or files"
            )
        self.session, self.history = NotebookSession(), AgentHistoryList(self.output_model_schema)
        self._runner.exceptions = self.history.exceptions
        async with self._runner.open_browser():
            return await self._runner.run("run_code_agent", agent, self._end)

    def run_sync(self, max_steps: int | None = None) -> NotebookSession:
        return self._runner.block_on(self.run(max_steps))

    def _check(self, max_steps: int) -> Json:
        named = ("max_failures", "max_validations", "use_vision", "calculate_cost", "interpreter")
        extraction = None if self.page_extraction_llm is self.llm else self.page_extraction_llm
        agent = {
            "task": self.task,
            "model": self._runner.model(self._model),
            "settings": self._settings | {name: getattr(self, name) for name in named},
            "max_steps": max_steps,
            "response_format": messages.schema_of(self.output_model_schema),
            **self._runner.describe(self.llm, extraction),
            **self._helpers,
        }
        Call(Handle(), "code.check", {"agent": agent}, bool).run()
        return agent

    def _end(self, wire: Json) -> NotebookSession:
        self.history._end(wire)
        session, history = self.session, self.history
        self.file_system = self._runner.files or history.file_system
        session.cells = [CodeCell._from_wire(cell) for cell in wire["cells"]]
        session.namespace, session._setup = wire["namespace"], wire["setup"]
        session.success, session.answer = history.success, history.answer
        session.error, session.usage = history.error, history.usage
        return session

    async def _step_ended(self, step: Json) -> None:
        self.history.history.append(AgentHistory._from_wire(step))

    async def _cell_changed(self, wire: Json) -> None:
        self.session.cells[wire["execution_count"] - 1 :] = [CodeCell._from_wire(wire)]
