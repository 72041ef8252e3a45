"""Clients that we did not write."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from support.canaries import assert_absent
from support.model import done
from support.server import KEY

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples/typescript"
ACCEPTED = {"verdict": True}


@pytest.fixture
def run(server, closed_port, tmp_path):
    """Whatever a client sends elsewhere meets a proxy that refuses it."""
    proxy = f"http://127.0.0.1:{closed_port}"
    settings = {
        "NOTTE_API_URL": server.url,
        "NOTTE_API_KEY": KEY,
        "WEBTILLER_API_KEY": KEY,
        "DISABLE_TELEMETRY": "true",
        "NOTTE_CACHE_DIR": str(tmp_path),
        "BROWSER": "true",
        "HTTPS_PROXY": proxy,
        "https_proxy": proxy,
        "NO_PROXY": "127.0.0.1",
    }

    def run_program(*arguments, cwd=EXAMPLES):
        finished = subprocess.run(
            arguments, cwd=cwd, env=os.environ | settings, capture_output=True, text=True
        )
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    return run_program


def test_nottes_python_client(run, command, providers, form, saved):
    run(command, "vault", "--id=prod_vault", "--create", "list")
    run(command, "persona", "--id=prod_persona", "--create", "show")
    log_in = [
        {"type": "fill", "id": "I1", "value": "{{vault.username}}"},
        {"type": "hover", "id": "B1"},
    ]
    providers.script = [
        {"action": [done("ada@example.com")]},
        ACCEPTED,
        {"action": log_in},
        {"action": [{"type": "click", "id": "B1"}]},
        {"action": [done({"name": "Tea", "price": 2.5})]},
        ACCEPTED,
    ]
    run(sys.executable, HERE / "notte_programs.py", form)
    assert saved() == ["Ada", "ada"]
    assert "Before this task" in providers.calls[0].text


def test_nottes_npm_client(run, providers, form):
    providers.script = [{"action": [done("ada@example.com")]}, ACCEPTED]
    assert json.loads(run("node", EXAMPLES / "notte.mjs", form).splitlines()[-1]) == [
        True,
        "ada@example.com",
    ]


def test_the_typescript_example(run, server, command, form, saved, tmp_path):
    for name in ("server.ts", "package.json"):
        shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "node_modules").symlink_to(EXAMPLES / "node_modules")
    (tmp_path / "openapi.json").write_text(run(command, "serve", "--openapi"))
    run("node_modules/.bin/openapi-typescript", "openapi.json", "-o", "api.ts", cwd=tmp_path)
    run(
        "node_modules/.bin/tsc",
        "--strict",
        "--skipLibCheck",
        "--target",
        "esnext",
        "--module",
        "nodenext",
        "server.ts",
        cwd=tmp_path,
    )
    assert run("node", "server.js", server.url, form, cwd=tmp_path) == "TYPE_TEXT CLICK DONE\n"
    assert saved() == ["Ada"]


def test_the_mcp_client_drives_a_form_with_no_key(command, home, site, form, saved):
    table = site.page("<table><tr><th>Boat<th>Seats<tr><td>Kayak<td>1<tr><td>Canoe<td>2</table>")
    calls = [
        ("navigate", {"url": form}),
        ("act", {"instruction": "type Ada in the name field"}),
        ("execute", {"action": {"type": "click", "id": "B1"}}),
        ("check", {"question": 'Does the page say "Saved"?'}),
        ("save_flow", {"name": "save", "variables": {"who": "Ada"}}),
        ("run_flow", {"name": "save", "variables": {"who": "Bob"}}),
        ("act", {"instruction": "type {{PIN}} in Name and click Save"}),
        ("observe", {}),
        ("scrape", {}),
        ("screenshot", {}),
        ("console", {}),
        ("requests", {}),
        ("execute", {"action": {"type": "goto", "url": table}}),
        ("rows", {}),
    ]
    refused = [
        ("navigate", {"url": Path(__file__).as_uri()}),
        ("execute", {"action": {"type": "evaluate_js", "code": "1"}}),
        ("save_flow", {"name": "../out"}),
        ("act", {}),
    ]

    async def drive():
        parameters = StdioServerParameters(
            command=str(command),
            args=["mcp", "--secret", "PIN"],
            env=os.environ | {"PIN": "hunter2-Zq9"},
        )
        async with stdio_client(parameters) as streams, ClientSession(*streams) as client:
            await client.initialize()
            assert {tool.name for tool in (await client.list_tools()).tools} == {
                name for name, _ in calls
            }
            return [
                (await client.call_tool(*each)).model_dump(by_alias=True)
                for each in calls + refused
            ]

    results = asyncio.run(drive())
    assert [bool(each["isError"]) for each in results] == [False] * len(calls) + [True] * len(
        refused
    ), results
    assert saved() == ["Ada", "Bob", "hunter2-Zq9"]
    assert results[3]["content"][0]["text"].startswith("yes")
    assert results[9]["content"][0]["mimeType"] == "image/jpeg"
    assert "Canoe" in results[13]["content"][0]["text"]
    assert_absent(["hunter2-Zq9"], results, home)


def test_the_documented_mcp_configuration_starts(command, home):
    manual = (HERE.parent.parent / "docs/server.md").read_text()
    given = json.loads(manual.split("```json")[1].split("```")[0])["mcpServers"]["webtiller"]
    given["env"] |= {"WEBTILLER_HOME": str(home), "WEBTILLER_EMBEDDED_MODEL": str(home)}

    async def count_tools():
        parameters = StdioServerParameters(**given | {"command": str(command)})
        async with stdio_client(parameters) as streams, ClientSession(*streams) as client:
            await client.initialize()
            return len((await client.list_tools()).tools)

    assert asyncio.run(count_tools()) > 0
