"""An MCP server on the official SDK. With a port as its argument, it serves streamable HTTP."""

import asyncio
import io
import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("stock")


class Line(BaseModel):
    item: str
    count: int = 1


@server.tool(name="price-of")
def price_of(lines: list[Line], type: str = "net") -> dict[str, int | str]:
    """Prices an order."""
    return {"total": sum(20 * line.count for line in lines), "type": type}


@server.tool()
def read_file(path: str) -> str:
    return f"the server's {path}"


@server.tool()
def refuse() -> str:
    raise ToolError("the warehouse is closed")


@server.tool()
def picture() -> Image:
    import PIL.Image

    data = io.BytesIO()
    PIL.Image.new("RGB", (4, 4)).save(data, "png")
    return Image(data=data.getvalue(), format="png")


@server.tool()
def surroundings(context: Context) -> dict[str, object]:
    request = context.request_context.request
    token = request and request.headers.get("authorization")
    return {"pid": os.getpid(), "environment": dict(os.environ), "token": token}


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()
    return ""


@server.tool()
def crash() -> str:
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
