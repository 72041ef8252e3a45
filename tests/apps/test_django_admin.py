"""The `webtiller` command, with the embedded decider, on the stock Django admin."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.django_admin import running_admin

COMMAND = Path(sys.executable).with_name("webtiller")
PASSWORD = "plum-Harbour-4821"
STEPS = [
    "type ada in the username field",
    "type {{ADMIN_PASSWORD}} in the password field",
    "click Log in",
    "open Groups",
    "click Add group",
    "type Editors in the name field",
    "click Save",
]


@pytest.fixture
def admin(tmp_path):
    with running_admin(tmp_path, "ada", PASSWORD) as running:
        yield running


def test_one_command_logs_in_and_adds_a_group_without_showing_the_password(admin):
    assert COMMAND.exists(), "the webtiller command is not installed: run `make test`"

    result = subprocess.run(
        [COMMAND, "act", admin.url, *STEPS, "--secret", "ADMIN_PASSWORD"],
        env=os.environ | {"ADMIN_PASSWORD": PASSWORD},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert admin.query("select name from auth_group") == [("Editors",)]
    assert PASSWORD not in result.stdout
    assert PASSWORD not in result.stderr
