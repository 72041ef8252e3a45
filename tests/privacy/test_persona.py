import base64
import email.utils
import json
import re
import shutil
import threading
import time
from datetime import timedelta
from urllib.parse import parse_qs

import pyotp
import pytest

import webtiller
from support.canaries import assert_absent
from support.providers import reply
from support.site import HEAD, Reply
from support.snapshots import FORMATS
from webtiller import NoInboxError, Persona

SEED = "JBSWY3DPEHPK3PXPJBSWY3DP"


def test_a_persona_is_stored_with_its_vault():
    made = Persona("ada", create=True, create_vault=True, first_name="Ada")
    with Persona("ada") as again, Persona() as temporary:
        assert again.info == made.info
        assert (again.info.first_name, again.has_vault, temporary.has_vault) == ("Ada", True, False)
    vault_id = Persona("ada").vault.vault_id
    made.delete()
    for gone in [
        lambda: Persona("ada"),
        lambda: Persona(temporary.persona_id),
        lambda: webtiller.Vault(vault_id),
    ]:
        with pytest.raises(webtiller.NotStoredError):
            gone()


def test_a_persona_without_an_inbox_says_how_to_give_it_one():
    persona = Persona()
    assert persona.info.email is None
    with pytest.raises(NoInboxError, match="WEBTILLER_IMAP_URL"):
        persona.emails()
    with pytest.raises(NoInboxError, match="create_number"):
        persona.sms()


@pytest.mark.parametrize("starttls", [False, True], ids=["tls", "starttls"])
def test_each_persona_reads_only_its_own_mail(imap, monkeypatch, starttls):
    if starttls:
        monkeypatch.setenv("WEBTILLER_IMAP_URL", f"imap://localhost:{imap.plain_port}")
    ada = Persona("ada", create=True)
    imap.deliver(ada.email, "Grüße", html="<p>Code <b>42</b></p>")
    for other in [Persona("bob", create=True).email, "my" + ada.email]:
        imap.deliver(other, "Not hers", "text")

    (message,) = ada.emails()
    assert (ada.email, message.subject, message.sender_name) == (
        "team+ada@mail.test",
        "Grüße",
        "Shop",
    )
    assert (message.text_content.strip(), "<b>" in message.html_content) == ("Code 42", True)
    assert (Persona("ada").emails(wait=0), imap.mark_of_each()) == ([], [""] * 3)
    assert len(ada.emails(timedelta=timedelta(minutes=1), only_unread=False)) == 1


def test_a_mail_server_that_cannot_be_trusted_or_entered_is_an_error(imap, monkeypatch):
    persona = Persona()
    with monkeypatch.context() as patch:
        patch.setenv("WEBTILLER_IMAP_URL", f"imaps://127.0.0.1:{imap.tls_port}")
        with pytest.raises(webtiller.InboxError, match="certificate"):
            persona.emails()
    monkeypatch.setenv("WEBTILLER_MAIL_PASSWORD", "wrong")
    with pytest.raises(webtiller.InboxError, match=r"login was refused: .*Authentication failed"):
        persona.emails()


@pytest.fixture
def twilio(site, monkeypatch):
    """The account's messages. Each look at them first adds those in `arriving`."""
    for name, value in {
        "ACCOUNT_SID": "AC1",
        "AUTH_TOKEN": "token",
        "BASE_URL": site.url,
        "PHONE_NUMBER": "+1 555 0100",
    }.items():
        monkeypatch.setenv(f"TWILIO_{name}", value)
    messages, arriving = [], []

    def listing(request):
        if request.headers["authorization"] != "Basic " + base64.b64encode(
            b"AC1:token"
        ).decode() or request.query["To"] != ["+15550100"]:
            more_info = "https://www.twilio.com/docs/errors/20003"
            error = {
                "code": 20003,
                "message": "Authenticate",
                "more_info": more_info,
                "status": 401,
            }
            return reply(error, 401)
        body = reply({"messages": messages, "next_page_uri": None})
        messages.extend(arriving)
        arriving.clear()
        return body

    site.route("/2010-04-01/Accounts/AC1/Messages.json", listing)
    return arriving


def sms(sid, age=0, direction="inbound", **others):
    return {
        "sid": sid,
        "from": "+15550199",
        "body": f"Code {sid}",
        "direction": direction,
        "status": "received",
        "error_code": None,
        "date_sent": email.utils.formatdate(time.time() - age, usegmt=True),
    } | others


def test_sms_read_waits_for_a_fresh_inbound_message(twilio, warm_browser):
    persona = Persona(create_phone_number=True)
    twilio += [sms("old", age=900), sms("sent", direction="outbound-api"), sms("new")]
    with webtiller.Session(persona=persona) as session:
        result = session.execute(type="sms_read", timedelta=timedelta(minutes=2))
        assert [message["body"] for message in result.data.structured] == ["Code new"]
        with pytest.raises(webtiller.WebtillerTimeoutError, match="no text message"):
            session.execute(type="sms_read", wait=0)
    assert persona.sms(wait=0) == []
    assert [message.sms_id for message in persona.sms(only_unread=False)] == ["new", "old"]


def test_a_code_that_twilio_blanked_is_an_error(twilio, monkeypatch):
    persona = Persona(create_phone_number=True)
    twilio += [sms("blank", age=5, body="Your code is ******", status="failed", error_code=30038)]
    with pytest.raises(webtiller.InboxError, match=r"blanked its one-time code \(error 30038"):
        persona.sms()
    twilio += [sms("whole")]
    assert [message.sms_id for message in persona.sms(only_unread=False)] == ["whole"]
    monkeypatch.setenv("TWILIO_AUTH_TOKEN", "wrong")
    with pytest.raises(webtiller.InboxError, match="20003: Authenticate"):
        persona.sms()


class Shop:
    """Signs a person up with a mailed code, then logs them in with a password and a TOTP code."""

    def __init__(self, site, imap):
        self.imap, self.account, self.logged_in = imap, None, False
        self.sign_up_url = site.route(
            "/sign-up", self.form("/register", email="text", password="password")
        )
        self.log_in_url = site.route(
            "/log-in", self.form("/enter", email="text", password="password", code="text")
        )
        for name in ["register", "confirm", "enter"]:
            site.route(
                f"/{name}",
                lambda request, name=name: getattr(self, name)(
                    **{k: v[0] for k, v in parse_qs(request.body.decode()).items()}
                ),
            )

    def form(self, action, text="", **fields):
        inputs = "".join(
            f"<label>{name.title()} <input name={name} type={kind}></label>"
            for name, kind in fields.items()
        )
        return Reply(
            f"{HEAD}{text}<form method=post action={action}>{inputs}<button>Continue</button></form>"
        )

    def register(self, email, password):
        self.account = (email, password)
        threading.Timer(1, self.imap.deliver, [email, "Welcome", "Your code is 804512."]).start()
        return self.form("/confirm", code="text")

    def confirm(self, code):
        return Reply("Confirmed" if code == "804512" else "Wrong code")

    def enter(self, email, password, code):
        self.logged_in = (email, password) == self.account and pyotp.TOTP(SEED).verify(
            code, valid_window=1
        )
        self.code = code
        # A careless page repeats all that it was sent.
        return Reply(f"<title>{email}</title>Hello {email}, <xmp>{password}</xmp> {code}")


def test_a_persona_signs_up_reads_its_code_and_logs_in(
    imap, smtp, site, providers, warm_browser, home, capfd
):
    shop = Shop(site, imap)
    persona = Persona("ada", create=True, create_vault=True)
    persona.add_credentials(site.url)
    password = persona.vault.get_credentials(site.url)["password"]
    providers.enable("openrouter")

    def fill_in(session, **fields):
        for name, text in fields.items():
            providers.script += [("TYPE_TEXT", name.title()), {"text": text}]
        providers.script += [("CLICK", "Continue"), ("DONE",)]
        assert session.act_until_done("fill in the form and continue")[-1].status == "done"

    with webtiller.Session(persona=persona) as session:
        session.execute(type="goto", url=shop.sign_up_url)
        fill_in(session, email="{{vault.email}}", password="{{vault.password}}")
        fill_in(
            session,
            code=re.search(r"code is (\d+)", session.execute(type="email_read").data.markdown)[1],
        )
        assert session.observe().text == "Confirmed"

        persona.vault.add_credentials(
            site.url, email=persona.email, password=password, mfa_secret=SEED
        )
        session.execute(type="goto", url=shop.log_in_url)
        fill_in(
            session, email="{{vault.email}}", password="{{vault.password}}", code="{{vault.totp}}"
        )
        assert shop.logged_in
        assert (
            session.notify(
                {"type": "email", "config": smtp.config},
                task="Log in",
                success=True,
                answer=f"Used {password}",
            )
            is None
        )

        ((_, notice),) = smtp.received
        assert "Used {{vault.password}}" in notice.get_content()
        requests = json.dumps([call.body for call in providers.calls])
        texts = [
            session.observe(),
            [step.message for step in session.trajectory],
            requests,
            notice.get_content(),
            capfd.readouterr(),
        ]
        assert_absent([password, SEED, persona.email], *texts, session.trajectory, home)
        assert_absent([shop.code], *texts)


@pytest.mark.parametrize("version", [1, 2])
def test_a_persona_of_each_version_opens(home, monkeypatch, version):
    monkeypatch.setenv("WEBTILLER_VAULT_KEY", base64.b64encode(bytes(32)).decode())
    (home / "personas").mkdir(parents=True)
    shutil.copy(FORMATS / f"persona-{version}.json", home / "personas/old.json")
    info = webtiller.Persona("old").info
    assert webtiller.Persona("old", first_name="Ada").info == info
    assert (info.first_name, info.last_name) == ("Ada", "Lovelace")
    assert (info.phone_number, info.vault_id) == ("+15550100", "vault_facc8ab5")
