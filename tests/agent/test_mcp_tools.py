"""An agent takes tools from a real MCP server."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import webtiller
from support.model import Model, done, python
from support.ports import free_port, is_listening

# Its folder must not come first on the path, since it has a module named `site`.
SERVER = ["-P", str(Path(__file__).parents[1] / "support/mcp_server.py")]
PRICE = {"type": "price_of", "lines": [{"item": "kayak", "count": 2}], "type_": "gross"}


@pytest.fixture(scope="module")
def stock():
    with webtiller.MCPClient("stock", sys.executable, SERVER) as server:
        yield server


def test_a_browser_use_program_runs_and_its_server_gets_no_keys(form, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    model = Model({"type": "shop_surroundings"}, done())

    async def program():
        tools = webtiller.Tools()
        client = webtiller.MCPClient(
            server_name="stock", command=sys.executable, args=SERVER, env={"REGION": "north"}
        )
        await client.connect()
        await client.register_to_tools(tools, tool_filter=["surroundings"], prefix="shop_")
        history = await webtiller.Agent("Look", model, browser=form.session, tools=tools).run()
        await client.disconnect()
        return json.loads(history.extracted_content()[0])

    seen = asyncio.run(program())
    assert [name for name in model.requests[0].tools if "shop" in name] == ["shop_surroundings"]
    assert (seen["environment"]["REGION"], "OPENAI_API_KEY" in seen["environment"]) == (
        "north",
        False,
    )
    assert not psutil.pid_exists(seen["pid"])


def test_results_errors_and_pictures_reach_the_model(form, run, stock):
    model = Model(
        PRICE, {"type": "price_of", "lines": 1}, {"type": "refuse"}, {"type": "picture"}, done()
    )
    history = run(model, tools=stock.tools(), use_vision="auto")
    assert json.loads(history.extracted_content()[0]) == {"total": 40, "type": "gross"}
    assert "price_of is malformed" in history.errors()[1]
    assert "the warehouse is closed" in history.errors()[2]
    assert [len(request.images) for request in model.requests] == [0, 0, 0, 0, 1]


def test_a_server_replaces_no_tool_and_gets_no_secret(form, run, stock):
    asked = []
    model = Model({"type": "stock_read_file", "path": "{{key}}"}, done())
    history = run(
        model,
        tools=stock.tools(stock.tools()),
        sensitive_data={"key": "hunter2-Zq9"},
        approve=lambda action, _: asked.append(action.type) is None,
    )
    assert [name for name in model.requests[0].tools if "read_file" in name] == [
        "read_file",
        "stock_read_file",
    ]
    assert (history.extracted_content()[0], asked) == ("the server's {{key}}", ["stock_read_file"])
    assert "read_file" in stock.tools(webtiller.Tools(["read_file"]))._own


def test_a_cell_gets_a_tool_s_data(form, stock):
    model = Model(python("await done(str((await price_of([{'item': 'oar'}]))['total']))"))
    agent = webtiller.CodeAgent("Price it", model, browser=form.session, tools=stock.tools())
    assert agent.run_sync().answer == "20"


def test_a_server_that_hangs_or_dies_fails_only_a_step(form, run):
    with webtiller.MCPClient("stock", sys.executable, SERVER) as server:
        tools = server.tools()
        hung = run(Model({"type": "hang"}), max_steps=2, tools=tools, step_timeout=1, llm_timeout=1)
        history = run(Model(PRICE, {"type": "crash"}, PRICE, done()), tools=tools)
    assert "timed out" in hung.errors()[0]
    assert ([bool(error) for error in history.errors()], history.success) == (
        [False, True, True, False],
        True,
    )
    assert "not connected" in run(Model(PRICE, done()), tools=tools).errors()[0]


def test_streamable_http_carries_the_headers(form, run):
    port = free_port()
    with subprocess.Popen([sys.executable, *SERVER, str(port)]) as process:
        try:
            while process.poll() is None and not is_listening(port):
                time.sleep(0.05)
            url, headers = f"http://127.0.0.1:{port}/mcp", {"Authorization": "Bearer abc"}
            with webtiller.MCPClient(url=url, headers=headers) as server:
                history = run(Model({"type": "surroundings"}, done()), tools=server.tools())
        finally:
            process.kill()
    assert json.loads(history.extracted_content()[0])["token"] == "Bearer abc"


def test_a_server_that_does_not_connect_says_why(closed_port, stock):
    for options, cause in [
        ({"command": "/absent"}, "No such file"),
        ({"command": sys.executable, "args": ["-c", "exit('no licence')"]}, "no licence"),
        ({"command": "sleep", "args": ["100"], "connect_timeout": 0.2}, "no answer in 0.2 s"),
        ({"url": f"http://127.0.0.1:{closed_port}/mcp"}, "check its url"),
    ]:
        with pytest.raises(webtiller.MCPServerError, match=cause):
            webtiller.MCPClient(**options).tools()
    with pytest.raises(webtiller.InvalidArgumentError, match="has no tool price"):
        stock.tools(only=["price"])
