"""What every kind of agent hands to the engine: its models, tools, secrets and hooks."""

from __future__ import annotations

import contextlib
import difflib
import inspect
import warnings
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Mapping,
    Sequence,
)
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from . import notifiers
from ._binary import name_binary
from ._bridge import Call, Callback, Failure, Json, call_either, in_background, unique
from .chat import ChatModel, ModelSpec
from .compat.browser_use import Browser, BrowserProfile
from .errors import InvalidArgumentError, WebtillerError
from .files import FileSystem
from .observation import Element
from .results import Action, Variables
from .session import FilePath, Session, stored_ids
from .tools import Tools

if TYPE_CHECKING:
    from .persona import Persona
    from .vault import Vault

T = TypeVar("T")
_MAX_KEPT_EXCEPTIONS = 100


class RunOptions(TypedDict, total=False):
    """What `Agent`, `client.Agent` and `CodeAgent` all take. `docs/agent.md` describes each."""

    browser_profile: BrowserProfile | None
    tools: Tools | None
    controller: Tools | None
    context: Any
    sensitive_data: Mapping[str, str | Mapping[str, str]] | None
    variables: Variables | None
    vault: Vault | None
    persona: Persona | None
    allow_scripts_near_secrets: bool
    file_system: FileSystem | None
    file_system_path: FilePath | None
    available_file_paths: Sequence[FilePath] | None
    notifier: notifiers.BaseNotifier | None
    notifier_config: Mapping[str, Any] | None
    approve: Callable[[Action, Element | None], bool | str | Awaitable[bool | str]] | None
    ask_person: Callable[[str], str | Awaitable[str]] | None


def either(options: Mapping[str, Any], name: str, alias: str) -> Any:
    one, other = options.get(name), options.get(alias)
    if one is not None and other is not None and one is not other:
        raise InvalidArgumentError(f"{name} and {alias} are both given; keep {name}")
    return other if one is None else one


def refuse_unknown(keywords: Iterable[str], agent: type, settings: Iterable[str]) -> None:
    named = inspect.signature(agent).parameters.keys() - {"keywords"}
    known = [name for name in (*named, *RunOptions.__annotations__, *settings) if name[0] != "_"]
    for name in keywords:
        if name not in known:
            [nearest] = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise InvalidArgumentError(f"{name} is not a setting; the nearest is {nearest}")


class Runner:
    """Takes the `RunOptions` out of an agent's keywords, and steers its runs on one browser."""

    def __init__(self, browser: Browser | Session | None, keywords: dict[str, Any]) -> None:
        if not isinstance(browser, Browser | Session | None):
            raise InvalidArgumentError(
                f"{type(browser).__name__} is not a browser; pass Browser() or Session()"
            )
        name_binary()
        profile = keywords.pop("browser_profile", None)
        if browser is not None and profile is not None:
            raise InvalidArgumentError("give browser or browser_profile, not both")
        self.browser = Browser(browser_profile=profile) if browser is None else browser
        self.session = self.browser.session if isinstance(self.browser, Browser) else self.browser
        self.options = {
            name: keywords.pop(name) for name in RunOptions.__annotations__ if name in keywords
        }
        self.tools: Tools = either(self.options, "tools", "controller") or Tools()
        files = either(self.options, "file_system", "file_system_path")
        self.files: FileSystem | None = (
            files if isinstance(files, FileSystem | None) else FileSystem(files)
        )
        self.exceptions: list[Exception] = []
        self.callbacks: dict[str, Callback] = {
            "tool": self._tolerant(self._call_tool, "action_failed")
        }
        self.hooks: list[str] = []
        self._extraction_model: ChatModel | str | None = None
        self._run_id = unique()
        if self.options.get("approve"):
            self.hook("approve", self._approve)
        if self.options.get("ask_person"):
            self.hook("ask_person", self._ask_person)

    def hook(self, name: str, callback: Callback) -> None:
        self.hooks.append(name)
        self.callbacks[name] = callback

    def hold_answers_to(self, current_format: Callable[[], Any]) -> None:
        """A Pydantic model's validators ask more than its JSON Schema says."""

        async def fault_in(answer: str) -> str | None:
            try:
                if validate := getattr(current_format(), "model_validate_json", None):
                    validate(answer)
            except ValueError as error:
                return str(error)
            return None

        self.hook("fault_in", fault_in)

    def model(self, reach: ModelSpec | ChatModel | str | None) -> Json | None:
        if reach is None:
            return None
        spec = reach if isinstance(reach, ModelSpec) else ModelSpec(reach)
        for name, callback in spec.callbacks.items():
            self.callbacks[name] = self._tolerant(callback, "llm_provider")
        return spec.wire

    def describe(self, model: ChatModel | str | None, extraction_model: ChatModel | None) -> Json:
        """The members that every kind of agent has on the wire."""
        options = self.options
        self._extraction_model = extraction_model or model
        own = self.tools._own
        resources = {
            "tools": [tool.wire for name, tool in own.items()],
            "excluded": self.tools.exclude_actions,
            **stored_ids(options.get("vault"), options.get("persona")),
            "files": self.files and self.files.data_dir,
            "extraction_model": self.model(extraction_model),
            "allow_scripts_near_secrets": options.get("allow_scripts_near_secrets", False),
            **{
                name: options.get(name)
                for name in ("sensitive_data", "variables", "available_file_paths")
            },
        }
        wire: Json = {"resources": resources, "hooks": self.hooks}
        if notifier := either(options, "notifier", "notifier_config"):
            config, callbacks = notifiers.to_wire(notifier)
            self.callbacks |= callbacks
            wire["notifier"] = {"config": config}
        return wire

    def steer(self, command: str) -> None:
        self.session._call("steer", bool, run=self._run_id, command=command).run()

    async def run(self, method: str, agent: Json, finish: Callable[[Json], T]) -> T:
        """`finish` gets the outcome even when a hook has raised, and that is then raised again."""

        def parse(wire: Json) -> T:
            for warning in wire["warnings"]:
                warnings.warn(warning["message"], RuntimeWarning, stacklevel=2)
            return finish(wire)

        arguments = {"agent": agent, "run": self._run_id}
        try:
            return await Call(
                self.session._handle, method, arguments, parse, self.callbacks, parse_first=True
            ).arun()
        finally:
            self.steer("forget")
            self._run_id = unique()

    @contextlib.asynccontextmanager
    async def open_browser(self) -> AsyncIterator[None]:
        """A `Session` that its owner has started stays open."""
        browser = self.browser
        stays = browser.keep_alive if isinstance(browser, Browser) else browser._started
        try:
            await self.session.astart()
        except WebtillerError as error:
            if notifier := either(self.options, "notifier", "notifier_config"):
                await notifiers.tell(notifier, f"A run did not begin: {error}")
            raise
        try:
            yield
        finally:
            if not stays:
                await self.session.astop()

    def block_on(self, run: Coroutine[Any, Any, T]) -> T:
        """Ctrl-C stops the run in good order, so that its files and notification are not lost."""
        future = in_background(run)
        try:
            return future.result()
        except KeyboardInterrupt:
            self.steer("stop")
            future.exception()
            raise

    def _tolerant(self, callback: Callback, kind: str) -> Callback:
        async def call(*arguments: Any) -> Any:
            try:
                return await callback(*arguments)
            except Exception as error:
                self.exceptions.append(error)
                del self.exceptions[:-_MAX_KEPT_EXCEPTIONS]
                kinds = (
                    name for name, each in WebtillerError._by_kind.items() if type(error) is each
                )
                raise Failure(next(kinds, kind), error) from None

        return call

    async def _call_tool(self, name: str, arguments: Json, page_url: str, folder: str) -> Json:
        offered = {
            "browser_session": self.browser,
            "page_url": page_url,
            "page_extraction_llm": self._extraction_model,
            "file_system": self.files or FileSystem._at(folder),
            "available_file_paths": list(self.options.get("available_file_paths") or []),
            "has_sensitive_data": bool(self.options.get("sensitive_data")),
            "context": self.options.get("context"),
        }
        return await self.tools._own[name].call(arguments, offered)

    async def _approve(self, action: Json, element: Json | None) -> str | None:
        """Only `True` approves: a callback that forgets to answer lets nothing through."""
        target = None if element is None else Element._from_wire(element)
        verdict = await call_either(self.options["approve"], Action._from_wire(action, {}), target)
        return None if verdict is True else verdict if isinstance(verdict, str) else ""

    async def _ask_person(self, question: str) -> str:
        return str(await call_either(self.options["ask_person"], question))


class Steerable:
    """What a caller can do to either kind of agent from outside its run."""

    _runner: Runner

    def pause(self) -> None:
        """Holds the run before its next step or action."""
        self._runner.steer("pause")

    def resume(self) -> None:
        self._runner.steer("resume")

    def stop(self) -> None:
        """Ends the present run at once, or the next one if none is under way."""
        self._runner.steer("stop")

    async def close(self) -> None:
        await self._runner.session.astop()
