import pytest
import trustme

from support import mail


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A data folder of the test's own, out of reach of the developer's key store."""
    folder = tmp_path / "home"
    monkeypatch.setenv("WEBTILLER_HOME", str(folder))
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
