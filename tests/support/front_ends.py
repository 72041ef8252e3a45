"""Makes the same calls through each front end, in a session that has one secret."""

import asyncio
import json
import os
import subprocess

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

import webtiller
from support.canaries import assert_absent
from support.model import Model, done, python
from support.server import Server
from webtiller._bridge import Call
from webtiller._native import Handle

SECRET = "hunter2-Zq9"
CATALOG = Call(Handle(), "docs.schemas", {}, dict).run()["commands"]
AUDIENCES = {
    "python": "local",
    "cli": "local",
    "http": "http",
    "mcp": "mcp",
    "agent": "agent",
    "cell": "cell",
}


class FrontEnds:
    """Each method opens the page, makes the calls, and returns all that it was told of each."""

    def __init__(self, command, url, **settings):
        self.command, self.url, self.settings = command, url, settings
        self.options = {
            "sensitive_data": {"PIN": SECRET},
            "allowed_domains": ["127.0.0.1", "file://*"],
        }
        self.requests = []
        """Those that the model was sent."""

    def python(self, calls):
        def told(name, fields):
            try:
                return json.dumps(session.command(name, **fields))
            except webtiller.WebtillerError as error:
                return str(error)

        with webtiller.Session(**self.options) as session:
            return [told(*call) for call in [("goto", {"url": self.url}), *calls]][1:]

    def cli(self, calls):
        flags = ["--secret=PIN", "--allow-domain=127.0.0.1", "--json", "--verbose"]
        runs = (
            subprocess.run(
                [self.command, "command", self.url, name, json.dumps(fields), *flags],
                env=os.environ | {"PIN": SECRET},
                capture_output=True,
                text=True,
            )
            for name, fields in calls
        )
        return [run.stdout + run.stderr for run in runs]

    def http(self, calls):
        server = Server(self.command)
        try:
            session = server.session(**self.options)
            server.call("POST", f"{session}/commands/goto", {"url": self.url})
            return [server.request("POST", f"{session}/commands/{n}", f).text for n, f in calls]
        finally:
            server.kill()

    def mcp(self, calls):
        async def drive():
            parameters = StdioServerParameters(
                command=str(self.command),
                args=["mcp", "--secret=PIN", "--allow-domain=127.0.0.1", "--verbose"],
                env=os.environ | {"PIN": SECRET},
            )
            async with stdio_client(parameters) as streams, ClientSession(*streams) as client:
                await client.initialize()
                own = {tool.name for tool in (await client.list_tools()).tools}
                return [
                    await client.call_tool(name, fields)
                    if name in own
                    else await client.call_tool("execute", {"action": {"type": name, **fields}})
                    for name, fields in [("navigate", {"url": self.url}), *calls]
                ]

        parts = [result.content[0] for result in asyncio.run(drive())]
        return [part.text if part.type == "text" else part.data for part in parts][1:]

    def agent(self, calls):
        model = Model(*({"type": name, **fields} for name, fields in calls), done())
        self.run(webtiller.Agent, model, use_judge=False)
        steps = (
            request.section("history").rpartition("Step ")[2] for request in model.requests[1:]
        )
        return list(steps)

    def cell(self, calls):
        names = {"goto": "navigate", "fill": "input_text", "evaluate_js": "evaluate"}
        renamed = {"id": "index", "selector": "index", "value": "text", "file_path": "path"}

        def source(name, fields):
            if name != "find_elements":
                fields = {renamed.get(field, field): value for field, value in fields.items()}
            return python(f"print(await {names.get(name, name)}(**{fields!r}))")

        return self.cells([source(*call) for call in calls])

    def cells(self, sources):
        model = Model(*sources, python("await done('Finished')"))
        self.run(webtiller.CodeAgent, model)
        return [request.section("output") for request in model.requests[1:]]

    def run(self, kind, model, **settings):
        with webtiller.Session(**self.options) as session:
            session.execute(type="goto", url=self.url)
            settings = {"use_vision": False, "max_failures": 20, **settings, **self.settings}
            self.history = kind("Do it", model, browser=session, **settings).run_sync()
        self.requests = model.requests
        assert_absent([SECRET], [request.text for request in model.requests])
