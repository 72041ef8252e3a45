"""`CellRunner`, through which an exported notebook or script repeats a model's cells."""

from __future__ import annotations

import sys
from typing import Any

from ._bridge import Call, Json, unique
from ._native import Handle
from ._runs import Runner
from .chat import ChatModel
from .compat.browser_use import Browser
from .errors import CellError, InvalidArgumentError
from .session import Session

_SETTINGS = ("interpreter", "executable", "cell_timeout", "cell_cpu_seconds", "cell_memory_mb")
_NEED_A_RUN = ("approve", "ask_person", "notifier", "notifier_config")


class CellRunner:
    """Runs cells with no model, in a `CodeAgent`'s sandbox and under its rules.

    The browser must have been started. Other keywords are a `CodeAgent`'s tools, secrets, files and
    limits on cells. The variables last until the browser stops.
    """

    def __init__(
        self,
        browser: Browser | Session,
        page_extraction_llm: ChatModel | None = None,
        **keywords: Any,
    ) -> None:
        self._runner = runner = Runner(browser, keywords)
        for name in [*keywords.keys() - _SETTINGS, *runner.options.keys() & _NEED_A_RUN]:
            raise InvalidArgumentError(f"a CellRunner has no setting {name}; leave it out")
        if keywords.get("interpreter") == "cpython":
            keywords.setdefault("executable", sys.executable)
        Call(Handle(), "code.limits", {"settings": keywords}, bool).run()
        resources = runner.describe(None, page_extraction_llm)["resources"]
        self._given: Json = {"runner": unique(), "settings": keywords, "resources": resources}

    def run(self, source: str, *, may_fail: bool = False) -> None:
        """Prints what the cell printed. If it fails, that raises `CellError` unless it may."""
        ran = self._call("run_cell", code=source)
        print(ran["output"], end="")
        if ran["error"] is not None and not may_fail:
            raise CellError(f"the cell failed:\n{ran['error']}")

    def get(self, name: str) -> Any:
        """A copy of a variable as JSON's types, or `None` if no cell has set it."""
        if not name.isidentifier():
            raise InvalidArgumentError(f"{name!r} cannot name a variable; give its name alone")
        return self._call("cell_variable", name=name)

    def _call(self, method: str, **arguments: str) -> Any:
        handle, callbacks = self._runner.session._handle, self._runner.callbacks
        return Call(handle, method, self._given | arguments, lambda wire: wire, callbacks).run()
