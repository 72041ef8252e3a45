"""Runs a script that owns a browser, and looks at the processes below it."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import psutil


@contextmanager
def running(script, **environment):
    """Yields the process once the script has printed a line."""
    command = [sys.executable, "-u", "-c", "import webtiller\n" + textwrap.dedent(script)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | environment, **pipes) as process:
        try:
            assert process.stdout.readline(), "the script ended early"
            yield process
        finally:
            process.kill()


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
