"""Installs and serves the real applications of `applications/`. `README.md` has their format."""

import contextlib
import importlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus import OFFLINE, PACKAGES

import webtiller

DEFINITIONS = Path(__file__).parent / "applications"
INSTALLED = PACKAGES.parent / "applications"
MAX_START_SECONDS = 120
Table = dict[str, Any]
os.environ["WEBTILLER_ACT_DECIDER"] = "local"


def pip(folder: Path, *packages: str) -> None:
    """Installs them in a virtual environment, whose commands are in `folder/venv/bin`."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    install = ["--python", folder / "venv/bin/python", "install", "--quiet", "--no-compile"]
    subprocess.run([sys.executable, "-m", "pip", *install, *packages], check=True)


def npm(folder: Path, *packages: str) -> None:
    """Installs them in `folder/node_modules`."""
    install = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--prefix", folder]
    subprocess.run([*install, *packages], check=True)


def finds_a_row(database: Path, query: str) -> bool:
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone() is not None


class Application:
    """One application on a loopback port, with the cases that were written for it."""

    def __init__(self, name: str) -> None:
        self.name, self.folder = name, INSTALLED / name
        self.module = importlib.import_module(f"applications.{name}_server")
        self.data, self._seed = self.folder / "data", self.folder / "seed"
        self._server: subprocess.Popen[bytes] | None = None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        if not self._seed.exists():
            shutil.rmtree(self.data, ignore_errors=True)
            self.data.mkdir(parents=True)
            self.module.install(self.folder, self.data)
            shutil.copytree(self.data, self._seed, symlinks=True)

    def cases(self, variant: str = "") -> Table:
        return tomllib.loads((DEFINITIONS / f"{self.name}{variant}.toml").read_text())

    def holds(self, check: str) -> bool:
        return bool(self.module.holds(self.data, check))

    @contextlib.contextmanager
    def opened(self, case: Table) -> Iterator[webtiller.Session]:
        """A session at the case's first page, on the data as it was seeded."""
        language = case.get("language", "en")
        self._reset(language)
        with webtiller.Session(
            chrome_args=[*OFFLINE, f"--accept-lang={language}"],
            viewport_width=1280,
            viewport_height=720,
        ) as session:
            login = getattr(self.module, "LOGIN", []) if case.get("logged_in", True) else []
            self.perform(session, [*login, {"type": "goto", "url": case["start"]}])
            self.perform(session, case.get("do", []))
            yield session

    def perform(self, session: webtiller.Session, actions: list[Table]) -> None:
        for action in actions:
            if action["type"] == "goto":
                action = action | {"url": f"http://127.0.0.1:{self.port}{action['url']}"}
            session.execute(**action)

    def stop(self) -> None:
        if self._server:
            os.killpg(self._server.pid, signal.SIGKILL)
            self._server.wait()
        self._server = None

    def _reset(self, language: str) -> None:
        if getattr(self.module, "KEEPS_DATA_IN_MEMORY", False):
            self.stop()
        shutil.rmtree(self.data, ignore_errors=True)
        shutil.copytree(self._seed, self.data, symlinks=True)
        if hasattr(self.module, "set_language"):
            self.module.set_language(self.data, language)
        if not self._server:
            self._start()

    def _start(self) -> None:
        command = self.module.command(self.folder, self.data, self.port)
        with (self.folder / "server.log").open("w") as log:
            self._server = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + MAX_START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.05)
        with contextlib.suppress(ProcessLookupError):
            self.stop()
        self._server = None
        raise RuntimeError(f"{self.name} did not start; see {log.name}")
