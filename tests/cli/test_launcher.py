"""The command of the Python package, laid out as pip installs it."""

import copy
import shutil
import subprocess
from pathlib import Path

import pytest

import webtiller
from webtiller._native import Handle

PACKAGE = Path(webtiller.__file__).parent


@pytest.fixture
def prefix(command, tmp_path):
    folder = tmp_path / "my [env]"
    (folder / "bin").mkdir(parents=True)
    shutil.copy(command.resolve().with_name("webtiller-launcher"), folder / "bin/webtiller")
    return folder


def launch(program, *arguments):
    return subprocess.run([program, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    "packages", ["lib/python3.11/site-packages", "lib64/python3.13/dist-packages", "."]
)
def test_it_runs_the_packages_engine_even_through_a_link(prefix, packages, tmp_path):
    (prefix / packages).mkdir(parents=True, exist_ok=True)
    (prefix / packages / "webtiller").symlink_to(PACKAGE)
    (tmp_path / "link").symlink_to(prefix / "bin/webtiller")
    assert launch(tmp_path / "link", "--version").stdout == f"webtiller {webtiller.__version__}\n"


def test_it_starts_itself_as_a_host_and_gives_the_exit_status(prefix, home, site):
    (prefix / "webtiller").symlink_to(PACKAGE)
    program = prefix / "bin/webtiller"
    try:
        assert launch(program, "open", site.page("<button>Save</button>")).returncode == 0
        assert "Save" in launch(program, "observe", ".").stdout
        assert launch(program, "act", ".", "click @B9").returncode == 1
    finally:
        launch(program, "close")


def test_without_its_package_it_says_so(prefix):
    done = launch(prefix / "bin/webtiller", "--version")
    assert (done.returncode, "install it again" in done.stderr) == (2, True)


def test_a_handle_is_not_copied_for_a_second_owner_to_release():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(Handle())
