"""The entry point that Notte's programs expect. Here all of it runs on this machine."""

from __future__ import annotations

import warnings
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal
from weakref import WeakValueDictionary

from .._bridge import in_background, unique
from .._native import NOTTE_MAX_STEPS, NOTTE_MODEL
from ..agent import Agent
from ..chat import ChatModel
from ..errors import InvalidArgumentError, NotStoredError, WebtillerError, WebtillerTimeoutError
from ..history import AgentHistory, AgentHistoryList
from ..persona import Persona
from ..results import Usage
from ..session import Session
from ..vault import Vault


@dataclass(frozen=True, slots=True)
class AgentStatus:
    agent_id: str
    session_id: str
    status: Literal["active", "closed"]
    task: str
    url: str | None
    success: bool | None
    """`None` while it is active, as is `answer`."""
    answer: str | None
    """JSON, if there is a `response_format` and the run succeeded."""
    error: WebtillerError | None
    created_at: datetime
    closed_at: datetime | None
    usage: Usage | None
    steps: list[AgentHistory] = field(repr=False)
    history: AgentHistoryList = field(repr=False)


class _Loop(Agent):
    _usual_model = NOTTE_MODEL


@dataclass
class _Run:
    future: Future[AgentHistoryList]
    url: str | None
    created_at: datetime
    closed_at: datetime | None = None


class ClientAgent:
    """`client.Agent`. It takes the keywords of `webtiller.Agent` too, and its calls block.

    With `agent_id` alone it watches another agent of this process, and cannot steer it.
    """

    _by_id: ClassVar[WeakValueDictionary[str, ClientAgent]] = WeakValueDictionary()

    def __init__(
        self,
        session: Session | None = None,
        *,
        reasoning_model: ChatModel | str | None = None,
        max_steps: int = 20,
        agent_id: str | None = None,
        vault_id: str | None = None,
        persona_id: str | None = None,
        **keywords: Any,
    ) -> None:
        self.agent_id = agent_id or unique()
        self.max_steps = max_steps
        self._watched = self._by_id.get(self.agent_id)
        self._run: _Run | None = None
        if agent_id is not None:
            if self._watched is None:
                raise NotStoredError(f"this process has no agent {agent_id!r}; check the id")
            return
        if session is None:
            raise InvalidArgumentError("the agent has no session; pass session=client.Session()")
        if isinstance(max_steps, int) and max_steps > NOTTE_MAX_STEPS:
            raise InvalidArgumentError(
                f"max_steps cannot be {max_steps}; the nearest valid value is {NOTTE_MAX_STEPS}"
            )
        for name, kind, stored_id in [("vault", Vault, vault_id), ("persona", Persona, persona_id)]:
            if stored_id is not None:
                if keywords.get(name) is not None:
                    raise InvalidArgumentError(f"{name} and {name}_id are both given; keep {name}")
                keywords[name] = kind(stored_id)
        self._loop = _Loop(
            "(given later)", reasoning_model, browser=session, directly_open_url=False, **keywords
        )
        self._loop._check(max_steps=max_steps)
        self._by_id[self.agent_id] = self

    def start(
        self,
        task: str,
        url: str | None = None,
        response_format: Any = None,
        session_offset: int | None = None,
    ) -> AgentStatus:
        """Begins a run, and returns at once."""
        loop = self._steered()
        if self._run and not self._run.future.done():
            raise InvalidArgumentError("the agent is still running; wait for it, or stop it")
        options = {"url": url, "session_offset": session_offset, "max_steps": self.max_steps}
        loop.task, loop.output_model_schema, loop.history = (
            task,
            response_format,
            AgentHistoryList(),
        )
        loop._check(**options)

        async def work() -> AgentHistoryList:
            try:
                return await loop._run(**options)
            finally:
                run.closed_at = datetime.now(UTC)

        self._run = run = _Run(Future(), url, datetime.now(UTC))
        run.future = in_background(work())
        return self.status()

    def run(
        self,
        task: str,
        url: str | None = None,
        response_format: Any = None,
        session_offset: int | None = None,
    ) -> AgentStatus:
        """Returns the final status. Ctrl-C stops the agent."""
        self.start(task, url, response_format, session_offset)
        try:
            return self.wait()
        except KeyboardInterrupt:
            self.stop()
            raise

    async def arun(
        self,
        task: str,
        url: str | None = None,
        response_format: Any = None,
        session_offset: int | None = None,
    ) -> AgentStatus:
        import asyncio

        self.start(task, url, response_format, session_offset)
        await asyncio.wrap_future(self._begun().future)
        return self.status()

    def status(self) -> AgentStatus:
        if self._watched:
            return self._watched.status()
        run, loop = self._begun(), self._loop
        history, is_over = loop.history, run.future.done()
        return AgentStatus(
            agent_id=self.agent_id,
            session_id=loop._runner.session.session_id,
            status="closed" if is_over else "active",
            task=loop.task,
            url=run.url,
            success=bool(history.success) if is_over else None,
            answer=history.answer if is_over else None,
            error=history.error,
            created_at=run.created_at,
            closed_at=run.closed_at,
            usage=history.usage,
            steps=list(history.history),
            history=history,
        )

    def wait(self, timeout: float | None = None) -> AgentStatus:
        """Returns the final status, as soon as there is one."""
        future = self._begun().future
        if not wait([future], timeout).done:
            raise WebtillerTimeoutError(
                f"the agent is still running after {timeout} s; wait again, or stop it"
            )
        future.result()
        return self.status()

    def stop(self) -> AgentStatus:
        future = self._begun().future
        if not future.done():
            self._loop.stop()
        wait([future])
        return self.status()

    def pause(self) -> None:
        self._steered().pause()

    def resume(self) -> None:
        self._steered().resume()

    def _steered(self) -> Agent:
        if self._watched:
            raise InvalidArgumentError("an agent opened by its id is read-only; use the original")
        return self._loop

    def _begun(self) -> _Run:
        self._steered()
        if self._run is None:
            raise InvalidArgumentError("the agent has not been started; call start or run")
        return self._run


class Client:
    """Has `Session`, `Agent`, `Vault` and `Persona` as members. It needs no key and no server."""

    Session = Session
    Agent = ClientAgent
    Vault = Vault
    Persona = Persona

    def __init__(self, api_key: str | None = None, server_url: str | None = None) -> None:
        if server_url is not None:
            raise InvalidArgumentError(
                "this client runs the browser here; reach `webtiller serve` with Notte's own client"
            )
        if api_key is not None:
            warnings.warn("api_key is not used: the browser runs on this machine", stacklevel=2)


NotteClient = Client
