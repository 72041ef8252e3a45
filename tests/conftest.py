import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

import webtiller
from support import mail
from support.driver import Driver
from support.providers import Providers
from support.screen import running_screen
from support.site import Site

# A background job starts with Ctrl-C ignored, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Keeps the developer's keys and stored data out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        kept = {"WEBTILLER_BROWSER", "WEBTILLER_EMBEDDED_MODEL"}
        for name in os.environ.keys() - kept:
            if name.startswith(
                ("WEBTILLER_", "NOTTE_", "TWILIO_", "HF_", "GOOGLE_GENAI_")
            ) or name.endswith(
                ("_API_KEY", "_BASE_URL", "_CREDENTIALS", "_ENDPOINT", "_AUTH_TOKEN", "_OFFLINE")
            ):
                patch.delenv(name)
        patch.setenv("WEBTILLER_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        yield


@pytest.fixture(scope="session")
def warm_browser(environment):
    """An open session keeps the process's browser alive, so each test pays only for a context."""
    with webtiller.Session():
        yield


@pytest.fixture
def site():
    server = Site()
    yield server
    server.stop()


@pytest.fixture
def session(warm_browser, tmp_path):
    with webtiller.Session(downloads_path=tmp_path / "downloads") as opened:
        yield opened


@pytest.fixture
def page(session, site):
    return Driver(session, site)


@pytest.fixture
def closed_port():
    """A loopback port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def providers(monkeypatch):
    mock = Providers(monkeypatch)
    yield mock
    mock.site.stop()
    assert mock.faults == []


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A data folder of the test's own, out of reach of the developer's key store."""
    folder = tmp_path / "home"
    monkeypatch.setenv("WEBTILLER_HOME", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    return folder


@pytest.fixture
def authority(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority


@pytest.fixture
def imap(authority, monkeypatch):
    with mail.running_imap(authority) as server:
        monkeypatch.setenv("WEBTILLER_IMAP_URL", f"imaps://localhost:{server.tls_port}")
        monkeypatch.setenv("WEBTILLER_MAIL_ADDRESS", mail.ADDRESS)
        monkeypatch.setenv("WEBTILLER_MAIL_PASSWORD", mail.PASSWORD)
        yield server


@pytest.fixture
def smtp(authority):
    with mail.Smtp(authority) as server:
        yield server


@pytest.fixture
def command():
    return Path(sys.executable).with_name("webtiller")


@pytest.fixture
def run(command, home, tmp_path):
    """Runs the command, checks its exit status, and returns all that it printed."""

    def run(*arguments, status=0, program=command, **environment):
        done = subprocess.run(
            [program, *arguments],
            env=os.environ | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def screen(monkeypatch):
    with running_screen() as running:
        monkeypatch.setenv("DISPLAY", running.display)
        yield running
