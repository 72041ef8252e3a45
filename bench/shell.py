"""Times a command on an open session, or soaks one: `shell.py [--peer PROGRAM] [--soak COUNT]`.

With `--peer`, agent-browser's commands take turns with ours, on the same page and Chromium.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pages
import psutil

SAMPLES = 41
OURS = str(Path(sys.executable).with_name("webtiller"))


def run(*arguments: str) -> str:
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def milliseconds(command: list[str]) -> float:
    started = time.perf_counter()
    run(*command)
    return (time.perf_counter() - started) * 1000


def host(home: str) -> psutil.Process:
    ours = (it for it in psutil.process_iter(["cmdline"]) if it.info["cmdline"][1:2] == ["host"])
    return next(it for it in ours if it.environ()["WEBTILLER_HOME"] == home)


def compare(url: str, peer: str | None, home: str) -> None:
    field, button = re.findall(r"\[(\w+)\]", run(OURS, "observe", "."))
    commands = {
        "Script": [[OURS, "eval", ".", "0"]],
        "Observe": [[OURS, "observe", "."]],
        "Fill": [[OURS, "act", ".", f"fill @{field} Ada"]],
        "Click": [[OURS, "act", ".", f"click @{button}"]],
    }
    if peer:
        run(peer, "open", url)
        field, button = re.findall(r"(?:textbox|button).*ref=(\w+)", run(peer, "snapshot", "-i"))
        theirs = [
            ["eval", "0"],
            ["snapshot", "-i"],
            ["fill", f"@{field}", "Ada"],
            ["click", f"@{button}"],
        ]
        for both, words in zip(commands.values(), theirs, strict=True):
            both.append([peer, *words])
    for name, both in commands.items():
        samples = [[milliseconds(command) for command in both] for _ in range(SAMPLES)]
        print(f"| {name} |", *(f"{median(own):.1f} |" for own in zip(*samples, strict=True)))
    if run(OURS, "eval", ".", "stamp.textContent").strip() != str(SAMPLES):
        raise SystemExit("a click was lost")
    print(f"The host has {host(home).memory_info().rss / 2**20:.1f} MiB")


def soak(url: str, count: int, home: str) -> None:
    """Each round of 100 commands loads the page anew, and counts its clicks."""
    for done in range(100, count + 1, 100):
        run(OURS, "open", url)
        field, button = re.findall(r"\[(\w+)\]", run(OURS, "observe", "."))
        for number in range(32):
            run(OURS, "act", ".", f"fill @{field} Name {number}")
            run(OURS, "act", ".", f"click @{button}")
            run(OURS, "eval", ".", "console.log('x'.repeat(500), {})")
        run(OURS, "console", ".")
        if run(OURS, "eval", ".", "stamp.textContent").strip() != "32":
            raise SystemExit("a click was lost or doubled")
        if done % (count // 5) == 0:
            own = host(home)
            browser = sum(it.memory_full_info().pss for it in own.children(recursive=True))
            print(f"| {done} | {own.memory_info().rss >> 20} MiB | Chromium {browser >> 20} MiB |")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--peer")
    parser.add_argument("--soak", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        page, browser = Path(home, "form.html"), shutil.which("chromium") or ""
        page.write_text(pages.form())
        os.environ.update(
            WEBTILLER_HOME=home,
            WEBTILLER_BROWSER=browser,
            AGENT_BROWSER_SOCKET_DIR=home,
            AGENT_BROWSER_EXECUTABLE_PATH=browser,
            AGENT_BROWSER_ARGS="--no-sandbox",
            AGENT_BROWSER_NO_VERSION_CHECK="1",
        )
        run(OURS, "open", page.as_uri())
        try:
            if given.soak:
                soak(page.as_uri(), given.soak, home)
            else:
                compare(page.as_uri(), given.peer, home)
        finally:
            for program in filter(None, [OURS, given.peer]):
                run(program, "close")


if __name__ == "__main__":
    main()
