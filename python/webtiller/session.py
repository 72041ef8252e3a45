"""The browser session. Every blocking method has an awaitable twin whose name starts with `a`."""

from __future__ import annotations

import sys
import warnings
from base64 import b64decode
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar, Unpack

from ._bridge import Call, Json, awaited, blocking, call_either, unique
from ._native import Handle
from .diagnostics import ConsoleMessage, Exchange
from .errors import InvalidArgumentError, WebtillerError
from .observation import Element, Observation
from .results import (
    Action,
    ActResult,
    Choice,
    ExecutionResult,
    Reading,
    StructuredData,
    Usage,
    Variables,
)

# These are imported where they are used, for the sake of start-up time.
if TYPE_CHECKING:
    from .chat import ChatModel
    from .deciders import Decider
    from .flows import FlowResult
    from .history import AgentHistory
    from .notifiers import BaseNotifier
    from .persona import Persona
    from .vault import Vault

T = TypeVar("T")
Outcome = TypeVar("Outcome", ExecutionResult, ActResult)
FilePath = str | PathLike[str]
Picker = Callable[[str, list[Element]], Element | Awaitable[Element | None] | None]


class SessionOptions(TypedDict, total=False):
    """`docs/reference/settings.md` describes each. `None` means the default."""

    headless: bool | None
    viewport_width: int | None
    viewport_height: int | None
    executable_path: FilePath | None
    chrome_args: Sequence[str] | None
    cdp_url: str | None
    user_data_dir: FilePath | None
    storage_state: FilePath | None
    cookie_file: FilePath | None
    login: str | None
    user_agent: str | None
    device: Literal["phone", "tablet"] | None
    locale: str | None
    timezone_id: str | None
    geolocation: Mapping[str, float] | None
    video_path: FilePath | None
    extra_http_headers: Mapping[str, str] | None
    proxies: bool | str | Mapping[str, str] | Sequence[Mapping[str, str]] | None
    allowed_domains: Sequence[str] | None
    prohibited_domains: Sequence[str] | None
    downloads_path: FilePath | None
    dialogs: Literal["accept", "dismiss"] | None
    timeout_ms: int | None
    sensitive_data: Mapping[str, str | Mapping[str, str]] | None


def _as_is(result: Any) -> Any:
    return result


def _nothing(_: object) -> None:
    return None


def _with_model(call: Call[T], model: ChatModel | str | None) -> Call[T]:
    if model is not None:
        from .chat import ModelSpec

        spec = ModelSpec(model)
        call.arguments["model"], call.callbacks = spec.wire, {**call.callbacks, **spec.callbacks}
    return call


async def _index_picked(pick: Picker, instruction: str, wires: list[Json]) -> int | None:
    candidates = [Element._from_wire(wire) for wire in wires]
    picked = await call_either(pick, instruction, list(candidates))
    if picked is not None and picked not in candidates:
        raise InvalidArgumentError("when_unsure must return one of its candidates, or None")
    return None if picked is None else candidates.index(picked)


def stored_ids(vault: Vault | None, persona: Persona | None) -> dict[str, str | None]:
    if isinstance(vault, str) or isinstance(persona, str):
        raise InvalidArgumentError(
            "an id is not enough; pass Vault(vault_id) or Persona(persona_id)"
        )
    return {
        "vault": vault.vault_id if vault else None,
        "persona": persona.persona_id if persona else None,
    }


class Session:
    """One isolated browser context: its tabs, cookies and record of steps.

    Use it in `with` or `async with`, or call `start` and `stop`.
    """

    def __init__(
        self,
        *,
        raise_on_failure: bool = True,
        decider: Decider | None = None,
        when_unsure: Picker | None = None,
        vault: Vault | None = None,
        persona: Persona | None = None,
        solve_captchas: bool = False,
        open_viewer: bool = False,
        **options: Unpack[SessionOptions],
    ) -> None:
        if solve_captchas:
            warnings.warn(
                "webtiller solves no captcha: an agent asks the person, or ends with that reason",
                stacklevel=2,
            )
        self.session_id = unique()
        self.viewer_url: str | None = None
        self._opens_viewer = open_viewer
        self._started = False
        self.raise_on_failure = raise_on_failure
        self.decider = decider
        self.when_unsure = when_unsure
        self._handle = Handle()
        stored = stored_ids(vault, persona)
        given = {name: value for name, value in {**options, **stored}.items() if value is not None}
        self._call("configure", _nothing, **given).run()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def __aenter__(self) -> Self:
        await self.astart()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.astop()

    @property
    def trajectory(self) -> list[ExecutionResult | ActResult | AgentHistory | Reading]:
        """Every `execute`, `act`, `scrape` and agent's step so far, oldest first."""
        from .history import step_from_wire

        return self._call("trajectory", lambda steps: list(map(step_from_wire, steps))).run()

    def offset(self) -> int:
        """The length of the trajectory, for an agent's `session_offset`."""
        return self._call("offset", int).run()

    def usage(self, *, calculate_cost: bool = False) -> Usage:
        """The tokens of every model call so far, and on request their cost."""
        return self._call("usage", lambda wire: Usage(**wire), with_cost=calculate_cost).run()

    def viewer(self) -> str:
        """Opens the live viewer in the desktop's browser, and returns its address."""
        import webbrowser

        self.viewer_url = self._call("show", str, id=self.session_id).run()
        if not webbrowser.open(self.viewer_url):
            print(f"webtiller: watch the session at {self.viewer_url}", file=sys.stderr)
        return self.viewer_url

    def _start(self) -> Call[None]:
        """Opens the session, launching a browser unless this process already has one."""

        def started(_: object) -> None:
            was_started, self._started = self._started, True
            if self._opens_viewer and not was_started:
                self.viewer()

        return self._call("start", started)

    def _stop(self) -> Call[None]:
        """Writes `cookie_file` and closes the session. The last one closes the browser."""
        self._started = False
        return self._call("stop", _nothing, id=self.session_id)

    def _reset(self) -> Call[None]:
        """Forgets the trajectory, and with it the history that deciders see."""
        return self._call("reset", _nothing)

    def _observe(self, screenshot: bool = False) -> Call[Observation]:
        """Reads the viewport: its text and the controls in it."""
        return self._command("observe", Observation._from_wire, screenshot=screenshot)

    def _execute(
        self,
        action: Action | Mapping[str, Any] | None = None,
        *,
        variables: Variables | None = None,
        raise_on_failure: bool | None = None,
        **fields: Any,
    ) -> Call[ExecutionResult]:
        """Carries out one action, given as keywords, a dict or an `Action`, and lets it settle."""
        values = dict(variables or {})
        if isinstance(action, Action):
            values = {**action._variables, **values}
            action = action.to_dict()
        if not isinstance(action, Mapping | None):
            raise InvalidArgumentError('give the action as in execute(type="click", id="B1")')

        def parse(wire: dict[str, Any]) -> ExecutionResult:
            return self._checked(ExecutionResult._from_wire(wire, values), raise_on_failure)

        return self._command(
            "execute", parse, action={**(action or {}), **fields}, variables=values
        )

    def _act(
        self,
        instruction: str,
        *,
        variables: Variables | None = None,
        dry_run: bool = False,
        min_confidence: float | None = None,
        observation: Observation | None = None,
        decider: Decider | None = None,
        raise_on_failure: bool | None = None,
    ) -> Call[ActResult]:
        """Takes one step of a plain-language instruction."""

        def parse(wires: list[dict[str, Any]]) -> ActResult:
            return self._checked(ActResult._from_wire(wires[0], variables or {}), raise_on_failure)

        return self._decide(
            "act",
            parse,
            decider,
            instruction=instruction,
            variables=variables or {},
            dry_run=dry_run,
            min_confidence=min_confidence,
            observation=observation and observation._wire,
        )

    def _act_until_done(
        self,
        instruction: str,
        max_steps: int = 20,
        *,
        variables: Variables | None = None,
        min_confidence: float | None = None,
        decider: Decider | None = None,
        raise_on_failure: bool | None = None,
    ) -> Call[list[ActResult]]:
        """Takes steps until the instruction is carried out, and raises if it cannot be.

        With `raise_on_failure=False`, a last result that is not `done` says why it stopped.
        """

        def parse(wires: list[dict[str, Any]]) -> list[ActResult]:
            results = [ActResult._from_wire(wire, variables or {}) for wire in wires]
            self._checked(results[-1], raise_on_failure)
            return results

        return self._decide(
            "act",
            parse,
            decider,
            instruction=instruction,
            variables=variables or {},
            min_confidence=min_confidence,
            max_steps=max_steps,
        )

    def _choose(
        self,
        question: str,
        options: Sequence[str] | Mapping[str, str | None],
        *,
        decider: Decider | None = None,
    ) -> Call[Choice]:
        """Picks the option that answers a question about the page. A dict adds descriptions."""
        return self._decide(
            "choose", lambda wire: Choice(**wire), decider, question=question, options=options
        )

    def _check(self, question: str, *, decider: Decider | None = None) -> Call[float]:
        """The probability that the answer to a question about the page is yes."""
        return self._decide("check", float, decider, question=question)

    def _expect(self, claim: str, *, variables: Variables | None = None) -> Call[None]:
        """Waits until an assertion holds, such as `the "Name" field is "Ada"`, or raises."""
        return self._command("expect", _nothing, claim=claim, variables=variables or {})

    def _save_flow(
        self, path: FilePath, *, variables: Variables | None = None, since: int = 0
    ) -> Call[None]:
        """Saves the trajectory, from the offset `since` on, for `run_flow`.

        `variables` names values that were typed as they are, and are to be `{{placeholders}}`.
        """
        return self._command(
            "save_flow", _nothing, path=path, variables=variables or {}, since=since
        )

    def _run_flow(
        self,
        path: FilePath | Mapping[str, Any],
        variables: Variables | None = None,
        *,
        llm: ChatModel | str | None = None,
        decider: Decider | None = None,
        accept_dialogs: bool = False,
    ) -> Call[FlowResult]:
        """Runs a job or a saved flow, or one given as its JSON object.

        `llm` allows an agent to heal a step that no decider can. `accept_dialogs` says yes to a
        `confirm()` that the recording never met, and keeps that as a repair.
        """
        from .flows import FlowResult

        flow = {
            "flow" if isinstance(path, Mapping) else "path": path,
            "accept_dialogs": accept_dialogs,
        }
        call = self._decide("run_flow", FlowResult._from_wire, decider, **flow, variables=variables)
        return _with_model(call, llm)

    def _locate(
        self, role: str, name: str, *, variables: Variables | None = None, **place: Any
    ) -> Call[Element]:
        """The one element with that role and name, and with the cells `row` or the `heading`."""
        query = {"role": role, "name": name, **place}
        return self._command("locate", Element._from_wire, query=query, variables=variables or {})

    def _rows(
        self, description: str | None = None, all_pages: bool = False
    ) -> Call[list[dict[str, str]]]:
        """The page's table or repeated cards, as dicts. `description` picks among several."""
        return self._command("rows", _as_is, description=description, all_pages=all_pages)

    def _save_rows(
        self, path: FilePath, description: str | None = None, all_pages: bool = False
    ) -> Call[int]:
        """Writes those rows as CSV, xlsx or JSON Lines, and returns their number."""
        fields = {"description": description, "all_pages": all_pages, "output": path}
        return self._command("rows", _as_is, **fields)

    def _evaluate_js(self, code: str) -> Call[Any]:
        """The JSON value of an expression, run in the page's own world. Promises are awaited."""
        return self._command("evaluate_js", _as_is, code=code)

    def _scrape(
        self,
        selector: str | None = None,
        *,
        scrape_links: bool = True,
        scrape_images: bool = False,
        only_main_content: bool = False,
        ignored_tags: Sequence[str] | None = None,
        instructions: str | None = None,
        response_format: Any = None,
        model: ChatModel | str | None = None,
        raise_on_failure: bool = True,
    ) -> Call[Any]:
        """The whole page, or the part that `selector` names, as Markdown.

        With `instructions` or `response_format` (a Pydantic model or a JSON Schema), a language
        model takes that data from it instead.
        """
        part = {
            "selector": selector,
            "links": scrape_links,
            "images": scrape_images,
            "only_main_content": only_main_content,
            "ignored_tags": ignored_tags or [],
        }
        if instructions is None and response_format is None:
            if model is not None:
                raise InvalidArgumentError("the model has nothing to extract; give instructions")
            return self._command("scrape", str, **part)

        from . import messages

        def parse(wire: Any) -> Any:
            data = messages.instance_of(response_format, wire)
            return data if raise_on_failure else StructuredData(True, data)

        def recover(error: WebtillerError) -> StructuredData:
            if raise_on_failure or isinstance(error, InvalidArgumentError):
                raise error
            return StructuredData(False, error=str(error))

        wanted = {"instructions": instructions or "", "schema": messages.schema_of(response_format)}
        call = self._command("scrape", parse, **part, **wanted)
        call.recover = recover
        return _with_model(call, model)

    def _screenshot(
        self,
        *,
        full_page: bool = False,
        marks: bool = False,
        format: Literal["jpeg", "png"] = "jpeg",
    ) -> Call[bytes]:
        """A picture of the viewport or the page. `marks` draws each element's id on it."""
        return self._command("picture", b64decode, full_page=full_page, marks=marks, format=format)

    def _pdf(
        self,
        *,
        paper_format: str = "Letter",
        landscape: bool = False,
        print_background: bool = True,
        scale: float = 1.0,
    ) -> Call[bytes]:
        """The page as it would print."""
        return self._command(
            "pdf",
            b64decode,
            paper_format=paper_format,
            landscape=landscape,
            print_background=print_background,
            scale=scale,
        )

    def _console(self, *, errors: bool = False) -> Call[list[ConsoleMessage]]:
        """The last 1,000 messages and uncaught errors of its pages, frames and workers."""
        return self._command(
            "console", lambda wires: [ConsoleMessage(**each) for each in wires], errors=errors
        )

    def _requests(
        self,
        pattern: str | None = None,
        *,
        failed: bool = False,
        bodies: bool = False,
        credentials: bool = False,
    ) -> Call[list[Exchange]]:
        """Among the last 1,000. `credentials` keeps cookies and authorisation headers."""
        query = {"pattern": pattern, "failed": failed, "bodies": bodies, "credentials": credentials}
        return self._command(
            "requests", lambda wires: list(map(Exchange._from_wire, wires)), **query
        )

    def _save_har(self, path: FilePath, *, credentials: bool = False) -> Call[int]:
        """Writes the requests with their bodies as an HTTP Archive, and returns their number."""
        return self._command("har", int, path=path, credentials=credentials)

    def _route(
        self,
        pattern: str,
        *,
        status: int | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
        method: str | None = None,
    ) -> Call[None]:
        """Answers the requests whose address has the pattern, or without an answer blocks them."""
        answer = {"status": status, "body": body, "headers": headers}
        return self._command("route", _nothing, pattern=pattern, method=method, **answer)

    def _unroute(self, pattern: str | None = None) -> Call[None]:
        """Removes the routes with that pattern, or else all."""
        return self._command("unroute", _nothing, pattern=pattern)

    def _get_cookies(self) -> Call[list[dict[str, Any]]]:
        """Every cookie of the session."""
        return self._command("get_cookies", list)

    def _set_cookies(
        self,
        cookies: Sequence[Mapping[str, Any]] | None = None,
        cookie_file: FilePath | None = None,
    ) -> Call[None]:
        """Adds cookies from a list, or from a JSON file of one."""
        return self._command("set_cookies", _nothing, cookies=cookies, cookie_file=cookie_file)

    def _save_storage_state(self, path: FilePath) -> Call[None]:
        """Saves cookies and local storage, for `Session(storage_state=path)`."""
        return self._command("save_storage_state", _nothing, path=path)

    def _notify(
        self,
        notifier: BaseNotifier | Mapping[str, Any],
        *,
        task: str,
        success: bool,
        answer: str = "",
    ) -> Call[WebtillerError | None]:
        """Sends the outcome of a task, with secrets masked, by a notifier or a `notifier_config`.

        A failed delivery is returned and warned of, not raised, so that it cannot lose a result.
        """

        def parse(wire: dict[str, Any] | None) -> WebtillerError | None:
            if wire is None:
                return None
            warnings.warn(wire["message"], RuntimeWarning, stacklevel=5)
            return WebtillerError._from_wire(wire)

        from . import notifiers

        config, callbacks = notifiers.to_wire(notifier)
        arguments = {"config": config, "task": task, "success": success, "answer": answer}
        return Call(self._handle, "notify", arguments, parse, callbacks)

    def _any_command(self, name: str, /, **fields: Any) -> Call[Any]:
        """Runs a command of `docs/reference/commands.md` by its name, and returns its JSON."""
        call = self._decide(name, _as_is, None, **fields)
        call.arguments["raises"] = self.raise_on_failure
        return call

    command, acommand = blocking(_any_command), awaited(_any_command)
    rows, arows = blocking(_rows), awaited(_rows)
    save_rows, asave_rows = blocking(_save_rows), awaited(_save_rows)
    notify, anotify = blocking(_notify), awaited(_notify)
    start, astart = blocking(_start), awaited(_start)
    stop, astop = blocking(_stop), awaited(_stop)
    reset, areset = blocking(_reset), awaited(_reset)
    observe, aobserve = blocking(_observe), awaited(_observe)
    execute, aexecute = blocking(_execute), awaited(_execute)
    act, aact = blocking(_act), awaited(_act)
    act_until_done, aact_until_done = blocking(_act_until_done), awaited(_act_until_done)
    choose, achoose = blocking(_choose), awaited(_choose)
    check, acheck = blocking(_check), awaited(_check)
    expect, aexpect = blocking(_expect), awaited(_expect)
    save_flow, asave_flow = blocking(_save_flow), awaited(_save_flow)
    run_flow, arun_flow = blocking(_run_flow), awaited(_run_flow)
    locate, alocate = blocking(_locate), awaited(_locate)
    evaluate_js, aevaluate_js = blocking(_evaluate_js), awaited(_evaluate_js)
    scrape, ascrape = blocking(_scrape), awaited(_scrape)
    screenshot, ascreenshot = blocking(_screenshot), awaited(_screenshot)
    pdf, apdf = blocking(_pdf), awaited(_pdf)
    console, aconsole = blocking(_console), awaited(_console)
    requests, arequests = blocking(_requests), awaited(_requests)
    save_har, asave_har = blocking(_save_har), awaited(_save_har)
    route, aroute = blocking(_route), awaited(_route)
    unroute, aunroute = blocking(_unroute), awaited(_unroute)
    get_cookies, aget_cookies = blocking(_get_cookies), awaited(_get_cookies)
    set_cookies, aset_cookies = blocking(_set_cookies), awaited(_set_cookies)
    save_storage_state = blocking(_save_storage_state)
    asave_storage_state = awaited(_save_storage_state)

    def _call(self, method: str, parse: Callable[[Any], T], /, **arguments: Any) -> Call[T]:
        return Call(self._handle, method, arguments, parse)

    def _command(self, name: str, parse: Callable[[Any], T], /, **fields: Any) -> Call[T]:
        return self._call("command", parse, name=name, fields=fields, raises=False)

    def _decide(
        self, name: str, parse: Callable[[Any], T], decider: Decider | None, /, **fields: Any
    ) -> Call[T]:
        from . import deciders

        call = self._command(name, parse, **fields)
        wire, call.callbacks = deciders.to_wire(self.decider if decider is None else decider)
        call.arguments["decider"] = wire
        if pick := self.when_unsure:
            call.arguments["asks"] = True
            call.callbacks = {**call.callbacks, "when_unsure": partial(_index_picked, pick)}
        return call

    def _checked(self, result: Outcome, raise_on_failure: bool | None) -> Outcome:
        wanted = self.raise_on_failure if raise_on_failure is None else raise_on_failure
        error = result.exception
        if error is not None and (wanted or isinstance(error, InvalidArgumentError)):
            raise error
        return result


def act_until_done(
    session: Session, instruction: str, max_steps: int = 20, **options: Any
) -> list[ActResult]:
    """Notte's spelling of `Session.act_until_done`. It returns its list even if it gave up."""
    return session.act_until_done(instruction, max_steps, **{"raise_on_failure": False, **options})
