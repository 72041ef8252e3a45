"""Keeps `webtiller serve` under a light load while its browsers die and its model misbehaves.

Exits with 1 if a request hangs, work fails with no cause or claims a success that did not happen, a
run is lost or never ends, the server keeps growing, or it leaves processes or profiles behind.
"""

import argparse
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
import requests

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.model import done, python  # noqa: E402
from support.processes import is_alive  # noqa: E402
from support.providers import chat_reply, reply  # noqa: E402
from support.site import Reply, Request, Site  # noqa: E402

CLIENTS = 3
KEY = "key-of-the-endurance-run"
EMBEDDED_MODEL = ROOT / "target/home/models/sentence-transformers/all-MiniLM-L6-v2"
REQUEST_SECONDS, RUN_SECONDS, EXIT_SECONDS = 90, 180, 45
# The server may hand out a browser for this long after its death.
NOTICE_SECONDS = 1
MOODS = ["fine", "slow", "fine", "rate-limited", "fine", "malformed"]
MOOD_SECONDS = 8
MALFORMED = [
    Reply('{"choices": ['),
    reply({"choices": []}),
    reply(chat_reply("openai", "")),
    reply(chat_reply("openai", '{"action": [{"type": "cli')),
    reply(chat_reply("openai", "```python\nawait click(")),
]
# How far each median may rise from the first third to the last.
GROWTH = {"memory (MiB)": 40, "threads": 8, "descriptors": 16, "processes": 12}
FORM = """<title>Contact</title><label>Name <input></label><button onclick="fetch('/saved',
{method: 'POST', body: $('input').value}).then(() => $('p').textContent = 'Saved')">Save</button>
<p></p>"""

Json = dict[str, Any]


class Failed(Exception):
    """Work did not succeed, which is a fault unless a kill or the model explains it."""


class Fault(Exception):
    """Nothing excuses it."""


class World:
    """The site, and a model whose mood changes with the clock. Each job saves a name of its own."""

    def __init__(self, seed: int) -> None:
        self.saved: set[str] = set()
        self.let_down: set[str] = set()
        self.moods: Counter[str] = Counter()
        self._random, self._started = random.Random(seed), time.monotonic()
        self.site = Site(keep_alive=True)
        self.form: str = self.site.page(FORM)
        self.site.route("/saved", self._save)
        self.site.route("/v1/chat/completions", self._answer)

    def _save(self, request: Request) -> Reply:
        self.saved.add(request.body.decode())
        return Reply()

    def _answer(self, request: Request) -> Reply:
        self.site.requests.clear()
        text = request.body.decode()
        kind, name = re.findall(r"As (agent|code), save (job-\d+-\d+)", text)[0]
        mood = MOODS[int((time.monotonic() - self._started) / MOOD_SECONDS) % len(MOODS)]
        self.moods[mood] += 1
        if mood == "slow":
            self.site.pause(self._random.uniform(1000, 6000))
        elif mood == "rate-limited":
            self.let_down.add(name)
            return reply({"error": {"message": "Rate limit reached"}}, 429, Retry_After="1")
        elif mood == "malformed":
            self.let_down.add(name)
            return self._random.choice(MALFORMED)
        if kind == "code":
            answer = python(f"await act('type {name} in Name and click Save')\nawait done('Saved')")
        elif '"verdict"' in text:
            answer = json.dumps({"verdict": True})
        elif name in self.saved:
            answer = json.dumps({"action": [done()]})
        else:
            steps = [{"type": "fill", "id": "I1", "value": name}, {"type": "click", "id": "B1"}]
            answer = json.dumps({"action": steps})
        return reply(chat_reply("openai", answer))


class Trial:
    def __init__(self, command: Path, folder: Path, seed: int) -> None:
        self.seed, self.world = seed, World(seed)
        self.temporary, self.log = folder / "tmp", folder / "stderr"
        self.temporary.mkdir()
        self.faults: list[str] = []
        self.outcomes: list[str] = []
        self.kills: list[float] = []
        self.runs: dict[str, Json] = {}
        self.samples: list[dict[str, float]] = []
        self.seen: set[psutil.Process] = set()
        self.slowest = 0.0
        self.over = threading.Event()
        # None of the developer's keys or proxies reach the server.
        kept = ("PATH", "HOME", "WEBTILLER_BROWSER", "PLAYWRIGHT_BROWSERS_PATH")
        environment = {name: os.environ[name] for name in kept if name in os.environ} | {
            "TMPDIR": str(self.temporary),
            "WEBTILLER_HOME": str(folder / "home"),
            "WEBTILLER_API_KEY": KEY,
            "WEBTILLER_EMBEDDED_MODEL": os.getenv("WEBTILLER_EMBEDDED_MODEL", str(EMBEDDED_MODEL)),
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": f"{self.world.site.url}/v1",
        }
        with self.log.open("w") as log:
            self.server = psutil.Popen(
                [command, "serve", "--json", "--port=0"],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        banner = self.server.stdout.readline()
        if b'"url"' not in banner:
            sys.exit(f"the server did not start: {banner.decode()}{self.log.read_text()}")
        self.url: str = json.loads(banner)["url"]

    def fault(self, message: str) -> None:
        self.faults.append(message)
        print(f"{time.strftime('%X')} FAULT {message}", flush=True)

    def call(self, method: str, path: str, **body: object) -> Any:
        started = time.monotonic()
        try:
            response = requests.request(
                method,
                self.url + path,
                json=body if method == "POST" else None,
                headers={"Authorization": f"Bearer {KEY}"},
                timeout=REQUEST_SECONDS,
            )
        except requests.Timeout:
            raise Fault(f"{method} {path} hung for {REQUEST_SECONDS} s") from None
        except requests.RequestException as error:
            raise Fault(f"{method} {path} got no answer: {error}") from None
        self.slowest = max(self.slowest, time.monotonic() - started)
        said = f"{method} {path} gave {response.status_code}: {response.text:.400}"
        if "please report it" in response.text or response.status_code not in (200, 410, 424, 503):
            raise Fault(said)
        if not response.ok:
            raise Failed(said)
        return response.json()

    def step(self, path: str, **body: object) -> None:
        result = self.call("POST", path, **body)
        if not result["success"]:
            raise Failed(f"{path}: {result.get('message') or result.get('error')}")

    def by_hand(self, session: str, name: str) -> None:
        self.step(f"{session}/page/execute", type="goto", url=self.world.form)
        self.call("POST", f"{session}/page/observe")
        self.step(f"{session}/page/execute", type="fill", selector="input", value=name)
        self.step(f"{session}/page/act", instruction="click Save")

    def by_flow(self, session: str, name: str) -> None:
        steps = [
            {"action": {"type": "goto", "url": self.world.form}},
            {
                "action": {"type": "fill", "value": "{{name}}"},
                "element": {"role": "textbox", "name": "Name"},
            },
            {
                "action": {"type": "click"},
                "element": {"role": "button", "name": "Save"},
                "expect": {"text": "Saved"},
            },
        ]
        flow = {"version": 1, "steps": steps}
        self.step(f"{session}/flow/run", flow=flow, variables={"name": name})

    def by_agent(self, session: str, name: str) -> None:
        self.run("/agents/start", session, f"As agent, save {name}")

    def by_code_agent(self, session: str, name: str) -> None:
        self.run("/code-agents/start", session, f"As code, save {name}")

    def run(self, route: str, session: str, task: str) -> None:
        settings = {
            "reasoning_model": "openai/gpt-6-luna",
            "use_vision": False,
            "url": self.world.form,
        }
        started = self.call("POST", route, session_id=session.split("/")[-1], task=task, **settings)
        path, deadline = f"/agents/{started['agent_id']}", time.monotonic() + RUN_SECONDS
        while (status := self.call("GET", path))["status"] != "closed":
            if time.monotonic() > deadline:
                raise Fault(f"{path} had not ended after {RUN_SECONDS} s")
            time.sleep(0.5)
        self.runs[path] = status
        if not status["success"]:
            raise Failed(f"{path}: {status['answer']}")

    def job(self, work: Callable[[str, str], None], name: str) -> str:
        """Does the work in a session of its own, and tells how it ended."""
        started = time.monotonic()
        try:
            session = "/sessions/" + self.call("POST", "/sessions/start")["session_id"]
            try:
                work(session, name)
            finally:
                with contextlib.suppress(Failed):
                    self.call("DELETE", f"{session}/stop")
            if name in self.world.saved:
                return "succeeded"
            raise Fault("it claimed success, but the site was sent nothing")
        except Failed as failure:
            if self.kills and self.kills[-1] > started - NOTICE_SECONDS:
                return "failed after a kill"
            if name in self.world.let_down:
                return "failed with the model"
            self.fault(f"{work.__name__} {name} failed with no cause: {failure}")
        except Exception as fault:
            self.fault(f"{work.__name__} {name}: {fault!r}")
        return "FAULT"

    def client(self, number: int) -> None:
        chance, count = random.Random(f"{self.seed} {number}"), 0
        while not self.over.wait(chance.uniform(0.5, 3)):
            work = chance.choice([self.by_hand, self.by_flow, self.by_agent, self.by_code_agent])
            count += 1
            self.outcomes.append(f"{work.__name__} {self.job(work, f'job-{number}-{count}')}")

    def descendants(self) -> list[psutil.Process]:
        found: list[psutil.Process] = []
        with contextlib.suppress(psutil.Error):
            found = self.server.children(recursive=True)
        self.seen.update(found)
        return found

    def killer(self) -> None:
        chance = random.Random(f"{self.seed} kills")
        while not self.over.wait(chance.uniform(5, 25)):
            wants_a_tab = chance.random() < 0.3
            while not self.kill(wants_a_tab) and not self.over.wait(0.2):
                pass

    def kill(self, wants_a_tab: bool) -> bool:
        for process in self.descendants():
            with contextlib.suppress(psutil.Error):
                line = " ".join(process.cmdline())
                is_browser = "--user-data-dir" in line and "--type=" not in line
                if "--type=renderer" in line if wants_a_tab else is_browser:
                    self.kills.append(time.monotonic())
                    process.kill()
                    return True
        return False

    def load(self, seconds: float) -> None:
        # What is loaded once, at its first use, is not growth.
        if self.job(self.by_hand, "job-0-0") != "succeeded":
            return
        threads = [threading.Thread(target=self.client, args=[each]) for each in range(CLIENTS)]
        threads.append(threading.Thread(target=self.killer))
        for thread in threads:
            thread.start()
        try:
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and self.server.poll() is None:
                self.sample()
                time.sleep(1)
        finally:
            self.over.set()
            for thread in threads:
                thread.join()

    def sample(self) -> None:
        with contextlib.suppress(psutil.Error):
            sample = {
                "memory (MiB)": self.server.memory_info().rss / 2**20,
                "threads": self.server.num_threads(),
                "descriptors": self.server.num_fds(),
                "processes": len(self.descendants()),
            }
            self.samples.append(sample)
            if len(self.samples) % 60 == 0:
                figures = ", ".join(f"{name} {value:.0f}" for name, value in sample.items())
                print(f"{time.strftime('%X')} jobs {len(self.outcomes)}, {figures}", flush=True)

    def check_records(self) -> None:
        try:
            for path, status in self.runs.items():
                if self.call("GET", path) != status:
                    self.fault(f"{path} changed after it had ended")
            if still_open := self.call("GET", "/sessions"):
                self.fault(f"sessions are open though each was stopped: {still_open}")
        except (Failed, Fault) as fault:
            self.fault(f"a record is lost: {fault}")

    def end(self) -> None:
        """Ends the server while it has a browser, and looks for what it leaves."""
        with contextlib.suppress(Failed, Fault):
            self.call("POST", "/sessions/start")
        self.descendants()
        if self.server.poll() is None:
            self.server.terminate()
        try:
            if status := self.server.wait(EXIT_SECONDS):
                self.fault(f"the server exited with {status}")
        except psutil.TimeoutExpired:
            self.fault(f"the server still ran {EXIT_SECONDS} s after SIGTERM")
            self.server.kill()
        deadline = time.monotonic() + 10
        while any(map(is_alive, self.seen)) and time.monotonic() < deadline:
            time.sleep(0.1)
        for orphan in filter(is_alive, self.seen):
            self.fault(f"a process outlived the server: {orphan}")
            with contextlib.suppress(psutil.Error):
                orphan.kill()
        if left := sorted(each.name for each in self.temporary.iterdir()):
            self.fault(f"temporary files outlived the server: {left}")
        if "panicked at" in (log := self.log.read_text()):
            self.fault(f"the server panicked: {log[-2000:]}")
        self.world.site.stop()

    def report(self) -> None:
        for outcome, count in sorted(Counter(self.outcomes).items()):
            print(f"{count:6} {outcome}")
        print(f"{len(self.kills)} kills; the model's replies: {dict(self.world.moods)}")
        print(f"The slowest request took {self.slowest:.1f} s")
        if third := len(self.samples) // 3:
            print(f"{'Median':14}{'first third':>12}{'last third':>12}{'peak':>8}")
            for name, allowed in GROWTH.items():
                values = [sample[name] for sample in self.samples]
                first, last = statistics.median(values[:third]), statistics.median(values[-third:])
                print(f"{name:14}{first:12.0f}{last:12.0f}{max(values):8.0f}")
                if last > first + allowed:
                    self.fault(f"{name} grew from {first:.0f} to {last:.0f}")
        print(f"{len(self.faults)} faults", *self.faults, sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--command", type=Path, default=Path(sys.executable).with_name("webtiller"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(arguments.command, Path(folder), arguments.seed)
        try:
            trial.load(arguments.minutes * 60)
            trial.check_records()
        finally:
            trial.end()
        trial.report()
    return 1 if trial.faults else 0


if __name__ == "__main__":
    sys.exit(main())
