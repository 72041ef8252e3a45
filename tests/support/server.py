"""`webtiller serve` in a process of its own, and a plain client of it."""

import json
import os
import subprocess

import requests

from .driver import wait_until

KEY = "key-of-the-tests"


class Server:
    def __init__(self, command, *flags):
        environment = os.environ | {"WEBTILLER_API_KEY": KEY}
        self.process = subprocess.Popen(
            [command, "serve", "--json", "--port=0", *flags],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        line = self.process.stdout.readline()
        self.banner = json.loads(line)
        assert "url" in self.banner, line
        self.url = self.banner["url"].replace("0.0.0.0", "127.0.0.1")

    def request(self, method, path, body=None, **headers):
        return requests.request(
            method,
            self.url + path,
            json=body,
            headers={"Authorization": f"Bearer {KEY}", **headers},
            timeout=90,
        )

    def call(self, method, path, body=None):
        response = self.request(method, path, body)
        assert response.ok, response.text
        return response.json()

    def session(self, **options):
        """The path of a new one."""
        return "/sessions/" + self.call("POST", "/sessions/start", options)["session_id"]

    def execute(self, session, **action):
        return self.call("POST", f"{session}/page/execute", action)

    def start(self, session, kind="agents", **fields):
        """The path of a new run."""
        usual = {
            "session_id": session.split("/")[-1],
            "task": "Do it",
            "reasoning_model": "openai/gpt-4o",
            "use_vision": False,
        }
        return "/agents/" + self.call("POST", f"/{kind}/start", usual | fields)["agent_id"]

    def outcome(self, run):
        return wait_until(
            lambda: (status := self.call("GET", run))["status"] == "closed" and status, seconds=60
        )

    def kill(self):
        """Returns all that it printed after its banner."""
        self.process.kill()
        return "".join(self.process.communicate())
