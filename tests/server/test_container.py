"""The image's seccomp profile, which is loaded here as Docker would load it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from support import seccomp
from support.processes import descendants

PROFILE = Path(__file__).parents[2] / "docker/seccomp.json"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the image is for Linux")


@pytest.fixture
def observe(command):
    """As a user who has only a folder of their own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        places = dict.fromkeys(["HOME", "TMPDIR", "WEBTILLER_HOME", "XDG_CONFIG_HOME"], folder)
        yield lambda profile, url: subprocess.Popen(
            [sys.executable, seccomp.__file__, profile, command, "observe", url],
            env=os.environ | places,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


def process_namespaces(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return len(status.partition("NSpid:")[2].splitlines()[0].split())


def test_pages_run_in_chromiums_sandbox(observe, site):
    depths, ours = [], process_namespaces(psutil.Process())

    def look(_):
        renderers = [it for it in descendants(run.pid) if "--type=renderer" in str(it.cmdline())]
        depths.extend(map(process_namespaces, renderers))
        return site.fallback(_)

    site.route("/look.js", look)
    run = observe(PROFILE, site.page("<script src=/look.js></script>Hello"))
    assert "Hello" in run.communicate()[0]
    assert min(depths) > ours


def test_without_namespaces_the_browser_does_not_start_unprotected(observe, site, tmp_path):
    profile = json.loads(PROFILE.read_text())
    for rule in profile["syscalls"]:
        rule["names"] = [name for name in rule["names"] if name != "unshare"]
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    run = observe(tmp_path / "profile.json", site.page("Hello"))
    assert ("sandbox" in run.communicate()[0], run.returncode, site.requests) == (True, 2, [])
