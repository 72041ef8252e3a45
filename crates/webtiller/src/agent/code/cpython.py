"""Runs cells in CPython, with the user's full rights. `kernel.rs` describes the messages."""

import ast
import asyncio
import builtins
import io
import json
import linecache
import os
import queue
import sys
import threading
import traceback
import types
import warnings
from typing import Any

# A cell's subprocess must not find the host's line on its own stdin and stdout.
incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
received: queue.Queue[Any] = queue.Queue()


class Aborted(BaseException):
    pass


def listen() -> None:
    for line in incoming:
        received.put(json.loads(line))
    os._exit(0)


def plain(value: Any, levels_left: int = 100) -> Any:
    """What JSON has no form for becomes its text."""
    if isinstance(value, dict) and levels_left:
        return {str(name): plain(each, levels_left - 1) for name, each in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)) and levels_left:
        return [plain(each, levels_left - 1) for each in value]
    if isinstance(value, float):
        return value if abs(value) < float("inf") else None
    if hasattr(value, "tolist") and not isinstance(value, type):
        return plain(value.tolist(), levels_left)
    return value if value is None or isinstance(value, (bool, int)) else str(value)


def is_too_deep(value: Any, levels_left: int = 98) -> bool:
    inner = value.values() if isinstance(value, dict) else value
    return isinstance(value, (dict, list, tuple, set, frozenset)) and any(
        not levels_left or is_too_deep(each, levels_left - 1) for each in inner
    )


def send(message: Any) -> None:
    outgoing.write(json.dumps(plain(message), ensure_ascii=False).encode(errors="replace") + b"\n")
    outgoing.flush()


def call_host(*request: Any) -> Any:
    if is_too_deep(request):
        raise RuntimeError("the data is nested over 100 levels deep; flatten it")
    send({"call": request})
    [(kind, content)] = received.get().items()
    if kind == "abort":
        raise Aborted(content)
    if kind == "raise":
        raise getattr(builtins, content[0])(content[1])
    return content


class Printer(io.TextIOBase):
    def __init__(self, room: int) -> None:
        self.room = room

    def write(self, text: str) -> int:
        if self.room > 0:
            send({"print": text[: self.room]})
        self.room -= len(text)
        return len(text)


def run(code: str, name: str, scope: dict[str, Any], loop: asyncio.AbstractEventLoop) -> str | None:
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    try:
        outcome = eval(compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope)
        if outcome is not None:
            loop.run_until_complete(outcome)
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename.startswith("<cell")]
        return "".join(report.format()).rstrip()
    return None


def variables(scope: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in scope.items()
        if name[0] != "_"
        and not isinstance(value, types.ModuleType)
        and (name not in given or given[name] is not value)
    }


def main() -> None:
    threading.Thread(target=listen, daemon=True).start()
    warnings.filterwarnings("ignore", "coroutine '_ready'")
    send({"ready": None})
    limits, loop = received.get(), asyncio.new_event_loop()
    scope: dict[str, Any] = {"_host": call_host, "__name__": "__main__"}
    given: dict[str, Any] = {}
    for number, order in enumerate(iter(received.get, None)):
        if "variable" in order:
            send({"variable": scope.get(order["variable"])})
            continue
        sys.stdout = sys.stderr = Printer(limits["output_bytes"])
        error = run(order["run"], f"<cell {number}>", scope, loop)
        given = given or dict(scope)
        own = {name: scope["_summary"](each) for name, each in variables(scope, given).items()}
        send({"end": {"error": error, "variables": own}})


main()
