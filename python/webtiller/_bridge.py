"""Runs one call of the native engine, blocking or awaited.

Each call has a socket of its own that carries JSON lines: requests to call the user's objects and
lines for the log, then the outcome. Waiting on a socket releases the GIL and obeys Ctrl-C, closing
it cancels the Rust work, and no Rust thread ever needs the interpreter.

asyncio is imported where it is used: it would double the package's import time.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import socket
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from ._native import Handle
from .errors import InvalidArgumentError, WebtillerError

if TYPE_CHECKING:
    import asyncio
    from concurrent.futures import Future

    Running = Future[None] | asyncio.Task[None]
    Starter = Callable[[Coroutine[Any, Any, None]], Running]

P = ParamSpec("P")
T = TypeVar("T")
Json = dict[str, Any]
Callback = Callable[..., Awaitable[Any]]

_MAX_LINE_BYTES = 1 << 30


class Failure(Exception):
    """Raised by a callback, it fails the engine's present step and not the whole call."""

    def __init__(self, kind: str, cause: Exception) -> None:
        super().__init__(describe(cause))
        self.kind = kind


def unique() -> str:
    return os.urandom(12).hex()


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


async def call_either(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls a user's function. A plain one gets a thread, so that it cannot hold up the loop."""
    import asyncio
    import inspect

    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    result = await asyncio.to_thread(function, *args, **kwargs)
    return await result if isinstance(result, Awaitable) else result


@dataclass
class Call(Generic[T]):
    """A request, the user's coroutines that it may need, and how to read its result."""

    handle: Handle
    method: str
    arguments: Json
    parse: Callable[[Any], T]
    callbacks: Mapping[str, Callback] = field(default_factory=dict)
    recover: Callable[[WebtillerError], T] | None = None
    """Makes a result of an error, or raises it."""
    parse_first: bool = False
    """Whether a result is parsed before a callback's exception is raised."""
    wind_down: Callable[[], object] | None = None
    """Has the work end in good order, which a first Ctrl-C or cancellation waits for."""
    _raised: BaseException | None = None
    _running: dict[int, Running] = field(default_factory=dict)

    def run(self) -> T:
        with self._open() as channel, channel.makefile("rb") as lines, self._cancelling():

            def outcome() -> Json:
                while True:
                    message: Json = json.loads(lines.readline())
                    if not self._follow(message, in_background, channel.sendall):
                        return message

            try:
                message = outcome()
            except KeyboardInterrupt:
                if self.wind_down:
                    self.wind_down()
                    outcome()
                raise
        return self._finish(message)

    async def arun(self) -> T:
        import asyncio

        reader, writer = await asyncio.open_connection(sock=self._open(), limit=_MAX_LINE_BYTES)
        with contextlib.closing(writer), self._cancelling():

            async def outcome() -> Json:
                while True:
                    message: Json = json.loads(await reader.readline())
                    if not self._follow(message, asyncio.create_task, writer.write):
                        return message

            try:
                message = await outcome()
            except asyncio.CancelledError:
                if self.wind_down:
                    self.wind_down()
                    await outcome()
                raise
        return self._finish(message)

    def _follow(self, message: Json, start: Starter, send: Callable[[bytes], None]) -> bool:
        """Starts or cancels a coroutine, or logs. It is false for the outcome."""
        if "callback" in message:
            self._running = {id: task for id, task in self._running.items() if not task.done()}
            self._running[message["id"]] = start(self._answer(message, send))
        elif "cancel" in message and (task := self._running.pop(message["cancel"], None)):
            task.cancel()
        elif "log" in message:
            import logging

            level = logging.getLevelNamesMapping()[message["level"]]
            logging.getLogger("webtiller").log(level, "%s", message["log"])
        return "result" not in message and "error" not in message

    @contextlib.contextmanager
    def _cancelling(self) -> Iterator[None]:
        try:
            yield
        finally:
            for task in self._running.values():
                task.cancel()
            self._running = {}

    def _open(self) -> socket.socket:
        # A program that has not imported `logging` has not asked for more than warnings.
        logging = sys.modules.get("logging")
        verbose = bool(logging and logging.getLogger("webtiller").isEnabledFor(logging.DEBUG))
        request = _encode({"method": self.method, "arguments": self.arguments, "verbose": verbose})
        channel = socket.socket(fileno=self.handle.call(request))
        channel.setblocking(True)
        return channel

    async def _answer(self, message: Json, send: Callable[[bytes], None]) -> None:
        import asyncio

        try:
            result = await self.callbacks[message["callback"]](*message["arguments"])
            reply = _encode({"result": result})
        except Failure as failure:
            reply = _encode({"error": {"kind": failure.kind, "message": str(failure)}})
        except BaseException as error:  # Raised again by _finish, with its own type.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            self._raised = error
            reply = _encode({"error": {"kind": "callback", "message": describe(error)}})
        with contextlib.suppress(OSError):  # The call was cancelled meanwhile.
            send(f"{message['id']} {reply}\n".encode())

    def _finish(self, message: Json) -> T:
        if self._raised is not None:
            if self.parse_first and "result" in message:
                self.parse(message["result"])
            raise self._raised
        if "error" in message:
            error = WebtillerError._from_wire(message["error"])
            if self.recover is None:
                raise error
            return self.recover(error)
        return self.parse(message["result"])


def blocking(build: Callable[P, Call[T]]) -> Callable[P, T]:
    @functools.wraps(build)
    def method(*args: P.args, **kwargs: P.kwargs) -> T:
        return build(*args, **kwargs).run()

    return method


def awaited(build: Callable[P, Call[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(build)
    async def method(*args: P.args, **kwargs: P.kwargs) -> T:
        return await build(*args, **kwargs).arun()

    return method


def _encode(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidArgumentError(f"an argument is not plain data: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"pass text, numbers, lists or dicts, not {type(value).__name__}")


_private = threading.local()


def _private_loop() -> asyncio.AbstractEventLoop:
    """The loop that serves this thread's blocking calls.

    It lasts, because users' HTTP clients bind to a loop. It is one per calling thread, so that a
    coroutine can itself make a blocking call that needs a loop.
    """
    import asyncio

    if not hasattr(_private, "loop"):
        _private.loop = asyncio.new_event_loop()
        threading.Thread(target=_private.loop.run_forever, name="webtiller", daemon=True).start()
    loop: asyncio.AbstractEventLoop = _private.loop
    return loop


def in_background(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    import asyncio

    return asyncio.run_coroutine_threadsafe(coroutine, _private_loop())
