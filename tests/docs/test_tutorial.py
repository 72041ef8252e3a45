"""The tutorial's commands print what it shows, and leave its bookings on the example site."""

import csv
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ADDRESS = "127.0.0.1:8000"
# A block of commands, and the output that stands directly below it, if any does.
STEP = re.compile(r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?")


@pytest.fixture
def address():
    serve = [sys.executable, ROOT / "examples/serve.py", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().partition("http://")[2].strip()
        finally:
            server.terminate()


def comparable(output):
    """Without what differs between runs: confidences, times and the order of a batch's rows."""
    return sorted(re.sub(r"\(confidence .*? ms\)|\ufeff", "", output).splitlines())


def test_the_tutorial_enters_each_booking_once(address, command, tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text().replace(ADDRESS, address)
    install, serve, *steps = STEP.findall(tutorial)
    assert "pip install" in install[0]
    assert "examples/serve.py" in serve[0]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}"}

    for script, shown in steps:
        run = subprocess.run(
            ["sh", "-ec", script],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        has_failed_row = "1 failed" in shown
        assert run.returncode == (1 if has_failed_row else 0), run.stdout
        if shown:
            assert comparable(run.stdout) == comparable(shown)
        if has_failed_row:
            with open(tmp_path / "results.csv") as results:
                (error,) = (row["error"] for row in csv.DictReader(results) if row["error"])
            assert error in tutorial

    with urllib.request.urlopen(f"http://{address}/bookings") as page:
        table = page.read().decode()
    stored = [re.findall(r"<td>([^<]*)", row) for row in table.split("<tr>") if "<td>" in row]
    _, *rows = csv.reader((tmp_path / "bookings.csv").read_text().splitlines())
    assert [row[0] for row in stored[:3]] == ["Ada Lovelace", "Grace Hopper", "Mary Somerville"]
    assert sorted(stored[3:]) == sorted(rows)
