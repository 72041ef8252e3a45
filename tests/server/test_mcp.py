"""How `webtiller mcp` starts, cancels and ends, with a client that writes the protocol by hand."""

import itertools
import json
import os
import subprocess
import threading

import pytest

from support.driver import wait_until
from support.site import Reply


class Client:
    def __init__(self, command, *flags, **environment):
        self.process = subprocess.Popen(
            [command, "mcp", *flags],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._ids = itertools.count(1)
        about = {"name": "test", "version": "1"}
        self.reply(
            self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        )
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method, **params):
        self.send(id=(id := next(self._ids)), method=method, params=params)
        return id

    def reply(self, id):
        return next(each for each in map(json.loads, self.process.stdout) if each.get("id") == id)

    def start(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)

    def call(self, tool, **arguments):
        result = self.reply(self.start(tool, **arguments))["result"]
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def cancel(self, id):
        """Returns once the server has heard it."""
        self.send(method="notifications/cancelled", params={"requestId": id})
        self.reply(self.ask("ping"))


@pytest.fixture
def connect(command, home):
    clients = []
    yield (
        lambda *flags, **variables: (
            clients.append(Client(command, *flags, **variables)) or clients[-1]
        )
    )
    for client in clients:
        client.process.kill()
        client.process.wait()


@pytest.fixture
def wizard(site):
    """Each button tells `/pressed`, whose answers wait for `release`."""
    release = threading.Event()
    site.route("/pressed", lambda _: release.wait(30) and Reply())
    button = "<button onclick=\"fetch('/pressed?name={0}'); this.after(' pressed ')\">{0}</button>"
    url = site.page(
        "".join(map(button.format, ["Next", "Pay", "Help"])), headers={"Set-Cookie": "sid=1"}
    )
    yield url, release, lambda: [each.query["name"][0] for each in site.requests_to("/pressed")]
    release.set()


def test_a_cancelled_call_sends_no_more_input(connect, wizard):
    client, (url, release, pressed) = connect(), wizard
    client.call("navigate", url=url)
    running = client.start("act", instruction="click Next and click Pay")
    wait_until(pressed, seconds=60)
    client.cancel(client.start("act", instruction="click Pay"))
    client.cancel(running)
    release.set()
    client.call("act", instruction="click Help")
    assert pressed() == ["Next", "Help"]


@pytest.mark.parametrize("action", [{"type": "click"}, {"type": "drag", "offset_y": 50}])
def test_a_press_that_is_cut_off_leaves_the_page_usable(connect, wizard, site, action):
    client, (_, release, pressed) = connect(), wizard
    # The request holds the page still, between the press and its release.
    hold = "r = new XMLHttpRequest(); r.open('GET', '/pressed?name=Card', false); r.send()"
    event = {"click": "onmousedown", "drag": "ondragstart"}[action["type"]]
    page = f"""<label>Name <input></label>
      <button id=card draggable=true {event}="{hold}" onclick="fetch('/pressed?name=Paid')">Card</button>
      <button onclick="fetch('/pressed?name=Help')">Help</button>"""
    client.call("navigate", url=site.page(page))
    client.call("execute", action={"type": "fill", "selector": "input", "value": "Ada"})
    running = client.start("execute", action=action | {"selector": "#card"})
    wait_until(pressed, seconds=60)
    client.cancel(running)
    release.set()
    client.call("act", instruction="click Help")
    assert pressed() == ["Card", "Help"]


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM"])
def test_a_client_that_leaves_cancels_its_call_and_keeps_its_login(
    connect, wizard, tmp_path, ending
):
    client, (url, _, pressed) = connect("--cookie-file", tmp_path / "jar.json"), wizard
    client.call("navigate", url=url)
    client.start("act", instruction="click Next and click Pay")
    wait_until(pressed, seconds=60)
    client.process.terminate() if ending == "SIGTERM" else client.process.stdin.close()
    assert (client.process.wait(30), pressed()) == (0, ["Next"])
    assert "sid" in (tmp_path / "jar.json").read_text()


def test_the_model_is_fetched_before_any_call(connect, site):
    client = connect(HF_ENDPOINT=site.url, WEBTILLER_EMBEDDED_MODEL="")
    wait_until(lambda: site.requests)
    assert client.reply(client.ask("ping"))["result"] == {}


def test_tools_are_listed_with_their_fields_and_no_other_is_called(connect):
    client = connect()
    tools = {
        each["name"]: each for each in client.reply(client.ask("tools/list"))["result"]["tools"]
    }
    fields = tools["execute"]["inputSchema"]["properties"]["action"]["properties"]
    assert fields.keys() >= {"id", "value", "url"}
    assert {"click", "evaluate_js"} & set(fields["type"]["enum"]) == {"click"}
    assert client.reply(client.start("fly"))["error"]["code"] == -32602
