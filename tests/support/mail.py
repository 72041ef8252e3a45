"""Real mail servers on loopback: Dovecot for IMAP, and aiosmtpd with STARTTLS."""

import email.policy
import os
import shutil
import ssl
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from email.message import EmailMessage
from pathlib import Path

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .driver import wait_until
from .ports import free_port, is_listening

ADDRESS, PASSWORD = "team@mail.test", 'mail "pass\\word'

DOVECOT_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail
}}
service anvil {{
  chroot =
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Imap:
    def __init__(self, folder, owner):
        self.folder, self.owner = folder, owner
        self.plain_port, self.tls_port = free_port(), free_port()

    def deliver(self, to, subject, text=None, html=None):
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = "Shop <shop@site.test>", to, subject
        message.set_content(text or html, subtype="plain" if text else "html")
        draft = self.folder / "mail" / "tmp" / uuid.uuid4().hex
        draft.write_bytes(message.as_bytes())
        os.chown(draft, self.owner.pw_uid, self.owner.pw_gid)
        draft.rename(self.folder / "mail" / "new" / draft.name)

    def mark_of_each(self):
        """Maildir has a message's flags at the end of its name."""
        messages = [
            path for part in ["new", "cur"] for path in (self.folder / "mail" / part).iterdir()
        ]
        return [path.name.partition(":2,")[2] for path in messages]


@contextmanager
def running_imap(authority: trustme.CA):
    # Windows has neither, and loads this module for its other tests.
    import grp
    import pwd

    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "Dovecot is not installed: run `make test`"
    # Dovecot refuses to read mail as root, and its sockets need a short path.
    owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        imap = Imap(folder, owner)
        for path in [folder, *(folder / "mail" / part for part in ["", "new", "cur", "tmp"])]:
            path.mkdir(exist_ok=True)
            os.chown(path, owner.pw_uid, owner.pw_gid)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            folder / "server.pem"
        )
        (folder / "users").write_text(f"{ADDRESS}:{{PLAIN}}{PASSWORD}\n")
        names = {
            "user": owner.pw_name,
            "group": grp.getgrgid(owner.pw_gid).gr_name,
            "uid": owner.pw_uid,
            "gid": owner.pw_gid,
        }
        (folder / "config").write_text(DOVECOT_CONFIG.format(**vars(imap), **names))
        with subprocess.Popen([program, "-F", "-c", folder / "config"]) as server:
            try:
                wait_until(lambda: is_listening(imap.tls_port))
                yield imap
            finally:
                server.terminate()


class Smtp:
    """Takes mail only after STARTTLS and a login, unless it has no certificate."""

    def __init__(self, authority=None):
        self.received, self.logins, self.port = [], [], free_port()
        tls = authority and ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        if authority:
            authority.issue_cert("localhost").configure_cert(tls)
        options = {"tls_context": tls, "require_starttls": bool(tls), "auth_require_tls": bool(tls)}
        self._server = Controller(
            self, "127.0.0.1", self.port, authenticator=self._log_in, **options
        )
        self.config = {
            "smtp_server": "localhost",
            "smtp_port": self.port,
            "sender_email": ADDRESS,
            "sender_password": PASSWORD,
            "receiver_email": "owner@mail.test",
        }

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _log_in(self, server, session, envelope, mechanism, login):
        self.logins.append(login)
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    async def handle_EHLO(self, server, session, envelope, name, replies):
        """As Google's relay answers."""
        if name in ("[127.0.0.1]", "localhost"):
            return ["421 4.7.0 Try again later, closing connection. (EHLO)"]
        session.host_name = name
        return replies

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Log in first"
        self.received.append(
            (
                envelope.rcpt_tos,
                email.message_from_bytes(envelope.content, policy=email.policy.default),
            )
        )
        return "250 OK"
