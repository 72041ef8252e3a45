"""Takes a `CodeAgent`'s cells out of the sandbox: into a notebook, a script, or your own code."""

from __future__ import annotations

import ast
import dataclasses
import re
import textwrap
from pathlib import Path
from typing import Any, Unpack

from ._bridge import Call
from ._native import Handle
from ._runs import Runner, RunOptions
from .browser import Browser
from .chat import ChatModel
from .code_agent import CodeAgent, CodeCell, NotebookSession
from .errors import InvalidArgumentError, WebtillerError
from .session import FilePath, Session

# What these stopped in the sandbox might go on outside it.
_STOPPED_BY_THE_SANDBOX = re.compile(
    r"^(Import|ModuleNotFound|Permission|Timeout|Memory|Recursion|NotImplemented|Name|Attribute)Error",
    re.MULTILINE,
)
_SCRIPT = """\
# A model wrote these cells, and here they run without a sandbox. Read them first.
import asyncio
import contextlib
import os

import webtiller


async def cells():
{cells}


secrets = {{name: os.environ[name] for name in {placeholders}}}
files = {available_file_paths}
with webtiller.Session() as browser:
    given = webtiller.create_namespace(browser, sensitive_data=secrets, available_file_paths=files)
    globals().update(given)
    asyncio.run(cells())
"""


def create_namespace(
    browser: Browser | Session,
    page_extraction_llm: ChatModel | None = None,
    **options: Unpack[RunOptions],
) -> dict[str, Any]:
    """The functions of a cell, on a browser that has been started. `done` prints its text."""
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
    cells = [(cell, _statements(cell)) for cell in session.cells if cell.cell_type == "code"]
    nodes = [node for _, body in cells for statement in body for node in ast.walk(statement)]
    bound = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    bound |= {
        (node.asname or node.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.alias)
    }
    # The cells become one function, in which their variables must still be the module's.
    parts = [f"global {', '.join(sorted(bound))}" if bound else "pass"]
    parts += [f"await navigate({url!r})" for url in [session._setup["url"]] if url]
    parts += [
        f"# Cell {cell.execution_count}\n{_written(body, cell)}" for cell, body in cells if body
    ]
    body = textwrap.indent("\n\n".join(parts), "    ")
    return _SCRIPT.format(cells=body, **session._setup)


def _finished(agent: CodeAgent | NotebookSession) -> NotebookSession:
    session = agent.session if isinstance(agent, CodeAgent) else agent
    if not session._setup:
        raise InvalidArgumentError("the run has not ended; export after run()")
    return session


def _statements(cell: CodeCell) -> list[ast.stmt]:
    """Of a failed cell, what ran before the failure, since later cells may build on it."""
    named = ast.parse("".join(f"{name} = {text!r}\n" for name, text in cell.blocks.items())).body
    try:
        body = ast.parse(cell.source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return named
    if cell.error is None:
        return named + body
    place = re.search(r'File ".*", line (\d+), in <module>', cell.error)
    line = int(place[1]) if place else 0
    ran = [each for each in body if (each.end_lineno or 0) < line]
    if place and len(ran) < len(body) and not _STOPPED_BY_THE_SANDBOX.search(cell.error):
        [guard] = ast.parse("with contextlib.suppress(Exception): pass").body
        assert isinstance(guard, ast.With)
        guard.body = [body[len(ran)]]
        ran.append(guard)
    return named + ran


class _Portable(ast.NodeTransformer):
    """Rewrites a cell for the body of a coroutine, in another session."""

    def __init__(self, selectors: dict[str, str]) -> None:
        self.selectors = selectors

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        is_id = isinstance(node.value, str) and node.value in self.selectors
        return ast.Constant(self.selectors[str(node.value)]) if is_id else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.Await(node.args[0]) if ast.unparse(node.func) == "asyncio.run" else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A docstring's lines could not be indented."""
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.body = [
            each if isinstance(each, ast.AnnAssign) else self.visit(each) for each in node.body
        ]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        """An annotated name could not be global."""
        return (
            ast.Assign([node.target], self.visit(node.value), lineno=0)
            if node.value
            else ast.Pass()
        )


def _written(body: list[ast.stmt], cell: CodeCell) -> str:
    return "\n".join(ast.unparse(_Portable(cell.selectors).visit(statement)) for statement in body)
