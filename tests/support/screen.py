"""An X server of the test's own, with a real mouse and keyboard."""

import os
import subprocess
from contextlib import contextmanager

from .driver import wait_until


@contextmanager
def running_screen():
    read, write = os.pipe()
    arguments = [
        "Xvfb",
        "-displayfd",
        str(write),
        "-screen",
        "0",
        "1400x1000x24",
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(arguments, pass_fds=[write], stderr=subprocess.DEVNULL) as server:
        os.close(write)
        try:
            with open(read) as told:
                yield Screen(":" + told.readline().strip())
        finally:
            server.terminate()


class Screen:
    def __init__(self, display):
        self.display = display

    def do(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        environment = os.environ | {"DISPLAY": self.display}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

    def window(self, title):
        """Waits for it, and gives it the keyboard."""
        found = wait_until(lambda: self.do("search", "--onlyvisible", "--name", title), seconds=60)
        self.do("windowfocus", "--sync", found.split()[0])

    def click(self, x, y):
        self.do("mousemove", round(x), round(y), "click", 1)

    def type(self, text):
        self.do("type", "--delay", 20, "--", text)

    def press(self, *keys):
        self.do("key", *keys)
