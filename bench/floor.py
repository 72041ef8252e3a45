"""The least that the DevTools protocol needs to send a form from a new browser context."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
from typing import Any

# Puts the pipes on the descriptors where Chromium expects them.
WITH_PIPES = ["sh", "-c", 'exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1']
FLAGS = ["--remote-debugging-pipe", "--headless", "--disable-gpu", "--no-startup-window"]
CONTROLS = """[...document.forms[0]].map(control => {
    const { x, y } = control.getBoundingClientRect();
    return { x: x + 4, y: y + 4 };
})"""


class Browser:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self.input, self.output = process.stdin.fileno(), process.stdout.fileno()
        self.numbers, self.unread, self.loads = itertools.count(1), b"", 0

    def read(self) -> Any:
        while b"\0" not in self.unread:
            self.unread += os.read(self.output, 1 << 16)
        line, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(line)
        self.loads += message.get("method") == "Page.loadEventFired"
        return message

    def call(self, method: str, session: str = "", **params: object) -> Any:
        request = {"id": next(self.numbers), "method": method, "params": params}
        os.write(self.input, json.dumps(request | {"sessionId": session}).encode() + b"\0")
        while (message := self.read()).get("id") != request["id"]:
            pass
        return message["result"]

    def await_loads(self, count: int) -> None:
        while self.loads < count:
            self.read()

    def send_form(self, url: str, values: list[str]) -> None:
        context = self.call("Target.createBrowserContext")
        size = {"width": 1280, "height": 720}
        target = self.call("Target.createTarget", url="about:blank", **size, **context)
        tab = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        self.call("Page.enable", tab)
        self.call("Page.navigate", tab, url=url)
        self.loads = 0
        self.await_loads(1)
        for index, value in enumerate(values):
            self.call("Runtime.evaluate", tab, expression=f"document.forms[0][{index}].focus()")
            self.call("Input.insertText", tab, text=value)
        controls = self.call("Runtime.evaluate", tab, expression=CONTROLS, returnByValue=True)
        press = controls["result"]["value"][-1] | {"button": "left", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", tab, type=kind, **press)
        self.await_loads(2)
        self.call("Target.disposeBrowserContext", **context)


def send_forms(url: str, rows: list[list[str]]) -> None:
    program = shutil.which("chromium-headless-shell") or "chromium"
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory() as profile:
        command = [*WITH_PIPES, program, *flags, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            browser = Browser(process)
            for values in rows:
                browser.send_form(url, values)
