import json

import pytest

import webtiller
from support.mail import Smtp
from support.providers import reply
from support.site import Reply
from webtiller import NotificationError

PAGE_TEXT = "<!channel> @everyone [bank](http://evil.test) &\r\nBcc: evil@site.test\r\n.\r\né"


def notify(session, notifier, answer=PAGE_TEXT):
    return session.notify(notifier, task="Buy tea", success=False, answer=answer)


def test_an_email_keeps_page_text_in_its_body(session, smtp):
    notify(session, webtiller.EmailNotifier(**smtp.config, subject="Run\r\nBcc: x@site.test"))
    ((recipients, message),) = smtp.received
    assert (recipients, message["Bcc"]) == (["owner@mail.test"], None)
    assert message.get_content().strip().splitlines() == [
        "webtiller: the task failed",
        "Task: Buy tea",
        *f"Answer: {PAGE_TEXT}".splitlines(),
    ]


@pytest.mark.parametrize(("given", "login"), [(None, b"team@mail.test"), ("apikey", b"apikey")])
def test_an_email_has_what_relays_ask_for(smtp, given, login):
    sender = {"sender_email": "The team <team@mail.test>", "smtp_username": given}
    webtiller.EmailNotifier(smtp.config | sender).send_message("Hi")
    ((_, message),) = smtp.received
    assert (message["Message-ID"].endswith("@mail.test>"), message["MIME-Version"]) == (True, "1.0")
    assert [each.login for each in smtp.logins] == [login]


def test_a_server_without_starttls_never_gets_the_password(authority):
    with Smtp() as plain, pytest.raises(NotificationError, match="STARTTLS"):
        webtiller.EmailNotifier(plain.config).send_message("Hi")
    assert plain.logins == []


@pytest.fixture
def apps(site, monkeypatch):
    """Each notifier's config, and the path that it posts to."""
    monkeypatch.setenv("SLACK_BASE_URL", site.url)
    monkeypatch.setenv("DISCORD_BASE_URL", site.url)
    return {
        "slack": ({"token": "xoxb-1", "channel_id": "C1"}, "/chat.postMessage"),
        "slack-webhook": ({"url": f"{site.url}/hook/hush"}, "/hook/hush"),
        "discord": (
            {"token": "bot-1", "channel_id": 1234567890123456789},
            "/channels/1234567890123456789/messages",
        ),
        "discord-webhook": ({"url": f"{site.url}/hook/hush"}, "/hook/hush"),
    }


CLASSES = {
    "slack": webtiller.SlackNotifier,
    "slack-webhook": webtiller.SlackWebhookNotifier,
    "discord": webtiller.DiscordNotifier,
    "discord-webhook": webtiller.DiscordWebhookNotifier,
}


@pytest.mark.parametrize("kind", CLASSES)
def test_a_chat_message_pings_nobody_and_fits(session, site, apps, kind):
    settings, path = apps[kind]
    site.route(path, Reply("ok") if kind == "slack-webhook" else reply({"ok": True}))
    assert notify(session, {"type": kind, **settings}) is None
    assert notify(session, CLASSES[kind](**settings), "<😀>" * 9000) is None

    request, long = site.requests_to(path)
    body, long = json.loads(request.body), json.loads(long.body)
    assert request.headers.get("authorization") == {
        "slack": "Bearer xoxb-1",
        "discord": "Bot bot-1",
    }.get(kind)
    if kind.startswith("slack"):
        assert ("&lt;!channel&gt;" in body["text"], body["unfurl_links"], body.get("channel")) == (
            True,
            False,
            settings.get("channel_id"),
        )
        assert len(long["text"]) <= 4000
    else:
        assert (body["allowed_mentions"], "\\[bank\\]" in body["content"]) == ({"parse": []}, True)
        assert request.query == ({"wait": ["true"]} if kind.endswith("webhook") else {})
        assert len(long["content"].encode("utf-16-le")) <= 4000


def test_discord_restyles_nothing_and_keeps_links_whole(site, apps):
    settings, path = apps["discord-webhook"]
    site.route(path, reply({}))
    webtiller.DiscordWebhookNotifier(**settings).send_message("# __init__ #1\n- https://a.test/b_c")
    sent = json.loads(site.requests[0].body)["content"]
    assert sent.splitlines() == [r"\# \_\_init\_\_ #1", r"\- https://a.test/b_c"]


@pytest.mark.parametrize(
    ("kind", "answer", "cause"),
    [
        ("slack", reply({"ok": False, "error": "channel_not_found"}), "channel_not_found"),
        ("slack-webhook", Reply("no_service", 404), "no_service"),
        ("slack-webhook", Reply("", 302, {"Location": "/delay?ms=0"}), "302"),
        (
            "discord-webhook",
            reply({"message": "Unknown Webhook", "code": 10015}, 404),
            "Unknown Webhook",
        ),
        (
            "discord-webhook",
            reply(
                {"message": "You are being rate limited.", "retry_after": 0.01, "global": False},
                429,
            ),
            "429",
        ),
    ],
)
def test_a_failed_delivery_is_reported_and_not_raised(session, site, apps, kind, answer, cause):
    settings, path = apps[kind]
    site.route(path, answer)
    with pytest.warns(RuntimeWarning, match=cause):
        failure = notify(session, {"type": kind, **settings})
    assert isinstance(failure, NotificationError)
    assert "hush" not in str(failure)
    assert len(site.requests_to(path)) == (3 if cause == "429" else 1)


def test_a_notifier_of_ones_own_may_be_async_and_may_fail(session):
    class Own(webtiller.BaseNotifier):
        async def send_message(self, text):
            self.text = text

    class Broken(webtiller.BaseNotifier):
        def send_message(self, text):
            raise OSError("pager is off")

    assert notify(session, own := Own(), "No tea") is None
    assert own.text.endswith("Answer: No tea")
    with pytest.warns(RuntimeWarning, match="pager is off"):
        assert notify(session, Broken())


@pytest.mark.parametrize(
    "config",
    [
        {"type": "pigeon"},
        {"type": "slack", "token": "t"},
        {"type": "discord", "token": "t", "channel_id": "../x"},
    ],
)
def test_malformed_settings_are_refused(session, config):
    with pytest.raises(webtiller.InvalidArgumentError):
        notify(session, config)
