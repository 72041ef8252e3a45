"""Takes a `CodeAgent`'s cells into a notebook or a script, and its functions into your own code."""

from __future__ import annotations

import ast
import dataclasses
import re
from pathlib import Path
from typing import Any, Unpack

from ._bridge import Call
from ._native import Handle
from ._runs import Runner, RunOptions
from .chat import ChatModel
from .code_agent import CodeAgent, CodeCell, NotebookSession
from .compat.browser_use import Browser
from .errors import InvalidArgumentError, WebtillerError
from .session import FilePath, Session

# A statement that met one of these limits would only use it up again.
_MET_A_LIMIT = re.compile(r"^(Timeout|Memory|Recursion)Error", re.MULTILINE)


def create_namespace(
    browser: Browser | Session,
    page_extraction_llm: ChatModel | None = None,
    **options: Unpack[RunOptions],
) -> dict[str, Any]:
    """The functions of a cell for your own code, on a started browser. `done` prints its text."""
    runner = Runner(browser, dict(options))
    resources = runner.describe(None, page_extraction_llm)["resources"]

    def call_engine(call: object) -> Any:
        arguments = {"resources": resources, "call": call}
        handle, callbacks = runner.session._handle, runner.callbacks
        return Call(handle, "cell_function", arguments, lambda value: value, callbacks).run()

    def host(name: str, arguments: object, keywords: object) -> Any:
        try:
            value = call_engine([name, arguments, keywords])
        except WebtillerError as error:
            raise RuntimeError(str(error)) from error
        if name == "done":
            print(value)
        return value

    namespace: dict[str, Any] = {"_host": host}
    exec(call_engine(None), namespace)
    return {name: value for name, value in namespace.items() if not name.startswith("_")}


def export_to_ipynb(agent: CodeAgent | NotebookSession, output_path: FilePath) -> Path:
    session = _finished(agent)
    cells = [dataclasses.asdict(cell) for cell in session.cells]
    arguments = {"cells": cells, "setup": session._setup, "path": output_path}
    Call(Handle(), "code.export", arguments, bool).run()
    return Path(output_path)


def session_to_python_script(agent: CodeAgent | NotebookSession) -> str:
    """A program that repeats the cells without a model. It reads secrets from the environment."""
    session = _finished(agent)
    cells = (dataclasses.replace(cell, source=_as_it_ran(cell)) for cell in session.cells)
    kept = [dataclasses.asdict(cell) for cell in cells if cell.source or cell.blocks]
    return Call(Handle(), "code.script", {"cells": kept, "setup": session._setup}, str).run()


def _finished(agent: CodeAgent | NotebookSession) -> NotebookSession:
    session = agent.session if isinstance(agent, CodeAgent) else agent
    if not session._setup:
        raise InvalidArgumentError("the run has not ended; export after run()")
    return session


def _as_it_ran(cell: CodeCell) -> str:
    """Of a failed cell, only what ran, since the next cell may do the rest in another way."""
    if cell.error is None:
        return cell.source
    place = re.search(r'File ".*", line (\d+), in <module>', cell.error)
    line = int(place[1]) if place else 0
    try:
        body = ast.parse(cell.source).body
        count = sum((each.end_lineno or 0) < line for each in body)
        count += bool(place) and not _MET_A_LIMIT.search(cell.error)
        return "\n".join(map(ast.unparse, body[:count]))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
