"""A browser of the test's own that allows debugging, as a person's might."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

from .driver import wait_until

EXECUTABLE = (
    os.environ.get("WEBTILLER_BROWSER") or shutil.which("chromium") or shutil.which("google-chrome")
)


@contextmanager
def running_chrome(profile, *flags):
    """Yields its address."""
    usual = [
        "--no-sandbox",
        "--no-first-run",
        "--remote-debugging-port=0",
        f"--user-data-dir={profile}",
    ]
    with subprocess.Popen(
        [EXECUTABLE, *usual, *flags], stderr=subprocess.DEVNULL, start_new_session=True
    ) as chrome:
        try:
            file = profile / "DevToolsActivePort"
            yield (
                "http://127.0.0.1:"
                + wait_until(lambda: file.exists() and file.read_text().split(), seconds=60)[0]
            )
        finally:
            os.killpg(chrome.pid, signal.SIGKILL)
