"""Gives an agent the tools of an MCP server, through the official `mcp` package.

A connection must be opened and closed by one task, so it lives on the private loop. That also
lets blocking code, and a run on any loop, use it.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import importlib.metadata
import itertools
import json
import keyword
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, TextIO

from ._bridge import Call, Json, describe, in_background
from ._native import Handle
from .errors import InvalidArgumentError, MCPServerError
from .tools import Tools

if TYPE_CHECKING:
    from mcp import Client, types

    from .session import FilePath

_MAX_TOOLS = 1000
_MAX_QUOTED_BYTES = 500
# A longer result is shown to the model once, as that of a built-in tool is.
_MAX_REMEMBERED_CHARS = 1000
_PICTURES = ("image/png", "image/jpeg")


@dataclass
class _Connection:
    client: Client
    tools: list[types.Tool]
    loop: asyncio.AbstractEventLoop
    closing: asyncio.Event


@dataclass
class _ServerTool:
    wire: Json
    server: MCPClient
    name: str

    async def call(self, arguments: Json, offered: Mapping[str, object]) -> Json:
        return _for_the_model(self.name, await self.server._call(self.name, arguments))


class MCPClient:
    """An MCP server: a `command` to start and speak to over stdio, or a `url` for streamable HTTP.

    The command gets `env` and a few basic variables such as `PATH`, but none of your keys.
    """

    def __init__(
        self,
        server_name: str = "mcp",
        command: FilePath | None = None,
        args: Sequence[FilePath] | None = None,
        env: Mapping[str, str] | None = None,
        *,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        connect_timeout: float = 60,
    ) -> None:
        if (command is None) == (url is None) or (url and (args or env)) or (command and headers):
            raise InvalidArgumentError("give either command, args and env, or url and headers")
        if isinstance(args, str):
            raise InvalidArgumentError("args is one string; give a list of them")
        _require_package()
        self.server_name, self.command, self.url = server_name, command, url
        self.args, self.env = [os.fspath(each) for each in args or []], dict(env or {})
        self._headers, self._connect_timeout = dict(headers or {}), connect_timeout
        self._opened: Future[_Connection] = Future()
        self._holding: Future[None] | None = None

    def tools(
        self, tools: Tools | None = None, *, only: Sequence[str] | None = None, prefix: str = ""
    ) -> Tools:
        """Adds the server's tools to `tools`, or to the built-in ones, and returns those."""
        tools, offered = tools or Tools(), self._open().result().tools
        names = [tool.name for tool in offered]
        for name in set(only or []) - set(names):
            raise InvalidArgumentError(f"{self.server_name} has no tool {name}; use one of {names}")
        for tool in offered:
            if only is None or tool.name in only:
                name = self._free_name(prefix + tool.name, tool.name, tools)
                facts = {"description": tool.description or "", "parameters": tool.input_schema}
                tools._own[name] = _ServerTool(
                    {"name": name, "ends_step": False, **facts}, self, tool.name
                )
        return tools

    async def register_to_tools(
        self, tools: Tools, tool_filter: Sequence[str] | None = None, prefix: str | None = None
    ) -> None:
        """browser-use's spelling of `tools`."""
        await self.connect()
        self.tools(tools, only=tool_filter or None, prefix=prefix or "")

    async def connect(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self._open()))

    async def disconnect(self) -> None:
        await asyncio.to_thread(self.close)

    def close(self) -> None:
        """Ends the connection, and the server if it was started for it."""
        holding, self._holding = self._holding, None
        if holding is not None:
            if self._opened.exception() is None:
                connection = self._opened.result()
                connection.loop.call_soon_threadsafe(connection.closing.set)
            holding.result()

    def __enter__(self) -> Self:
        self._open().result()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()

    def _free_name(self, wanted: str, theirs: str, tools: Tools) -> str:
        """A server never takes the place of another tool, such as `done` or `read_file`."""

        def is_free(name: str) -> bool:
            if (own := tools._own.get(name)) is not None:
                return isinstance(own, _ServerTool) and own.server is self and own.name == theirs
            if not name[:1].isalpha() or keyword.iskeyword(name):
                return False
            is_built_in = Call(Handle(), "tools.is_built_in", {"name": name}, bool).run
            return name in tools.exclude_actions or not is_built_in()

        word = functools.partial(re.sub, r"[^0-9A-Za-z_]", "_")
        numbered = (f"mcp{number}_{wanted}" for number in itertools.count(2))
        names = itertools.chain([wanted, f"{self.server_name}_{wanted}"], numbered)
        return next(filter(is_free, map(word, names)))

    def _open(self) -> Future[_Connection]:
        has_failed = self._opened.done() and self._opened.exception() is not None
        if self._holding is None or self._holding.done() or has_failed:
            self._opened = Future()
            self._holding = in_background(self._hold(self._opened))
        return self._opened

    async def _hold(self, opened: Future[_Connection]) -> None:
        with tempfile.TemporaryFile("w+") as log:
            try:
                async with contextlib.AsyncExitStack() as stack:
                    # Around the whole stack, as cancel scopes must nest.
                    limit = await stack.enter_async_context(asyncio.timeout(self._connect_timeout))
                    client = await self._enter(stack, log)
                    loop, closing = asyncio.get_running_loop(), asyncio.Event()
                    connection = _Connection(client, await _all_tools(client), loop, closing)
                    limit.reschedule(None)
                    opened.set_result(connection)
                    await closing.wait()
            except Exception as error:
                # Once it is open, each call reports its own failure.
                if not opened.done():
                    opened.set_exception(self._not_connected(error, log))

    async def _enter(self, stack: contextlib.AsyncExitStack, log: TextIO) -> Client:
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        if self.url is not None:
            # A tool takes as long as the step allows.
            http = httpx2.AsyncClient(headers=self._headers, timeout=None)
            await stack.enter_async_context(http)
            transport = streamable_http_client(self.url, http_client=http)
        else:
            program = os.fspath(self.command or "")
            server = StdioServerParameters(command=program, args=self.args, env=self.env)
            transport = stdio_client(server, errlog=log)
        return await stack.enter_async_context(Client(transport))

    def _not_connected(self, error: BaseException, log: TextIO) -> MCPServerError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        is_late = isinstance(error, TimeoutError)
        cause = f"no answer in {self._connect_timeout} s" if is_late else describe(error)
        start = max(0, os.fstat(log.fileno()).st_size - _MAX_QUOTED_BYTES)
        said = os.pread(log.fileno(), _MAX_QUOTED_BYTES, start).decode(errors="replace").strip()
        return MCPServerError(
            f"the MCP server {self.server_name} did not connect ({cause}); "
            f"check its {'url' if self.url else 'command'}" + (f". It said: {said}" if said else "")
        )

    async def _call(self, name: str, arguments: Json) -> types.CallToolResult:
        if self._holding is None or self._holding.done():
            raise MCPServerError(f"the MCP server {self.server_name} is not connected; do without")
        connection = await asyncio.shield(asyncio.wrap_future(self._opened))
        call = connection.client.call_tool(name, arguments)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, connection.loop))


def _require_package() -> None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        if int(importlib.metadata.version("mcp").partition(".")[0]) >= 2:
            return
    raise MCPServerError("MCPClient needs the package mcp 2; run `pip install 'mcp>=2.4,<3'`")


async def _all_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if len(tools) > _MAX_TOOLS:
            raise ValueError(f"it has over {_MAX_TOOLS} tools")
        if not (cursor := page.next_cursor):
            return tools


def _for_the_model(name: str, result: types.CallToolResult) -> Json:
    texts, images = [], []
    for part in result.content:
        if part.type == "image" and part.mime_type in _PICTURES:
            images.append(part.data)
        elif part.type == "resource_link":
            texts.append(f"{part.name}: {part.uri}")
        else:
            holder = part.resource if part.type == "resource" else part
            texts.append(getattr(holder, "text", f"({part.type} content that cannot be shown)"))
    data = result.structured_content
    text = "\n".join(texts) if texts or data is None else json.dumps(data, ensure_ascii=False)
    if result.is_error:
        return {"error": {"kind": "action_failed", "message": text or f"{name} failed"}}
    once = len(text) > _MAX_REMEMBERED_CHARS
    message = f"Called {name}" if once or not text else ""
    content = text or None
    return {"message": message, "content": content, "once": once, "images": images, "value": data}
