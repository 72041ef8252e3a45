"""Programs in the style of Notte's guide to `act`, with the import changed, on an OpenRouter key."""

import json

import pytest

import webtiller as notte
from support.providers import answers
from webtiller import JevDecider, LlmDecider, LlmWriter, NoActionFoundError

pytestmark = pytest.mark.usefixtures("warm_browser")


@pytest.fixture
def url(site, providers):
    providers.enable("openrouter")
    site.page("<a href=/article>Tides</a>", "/results")
    site.page("<h1>Tides</h1>", "/article")
    return site.page(
        "<form action=/results><input name=q aria-label=Search><button>Go</button></form>"
    )


def test_single_steps(providers, url):
    providers.script = [("TYPE_TEXT",), {"text": "tides"}, ("CLICK", "Go")]
    with notte.Session() as session:
        _ = session.execute(type="goto", url=url)
        result = session.act("put tides in the box")
        assert (result.status, result.action.value, result.confidence) == (
            "executed",
            "tides",
            0.75,
        )
        assert [*result.timings] == ["observe", "decide", "write", "fresh", "execute"]
        assert session.act("send it").success


def test_options(providers, url, site):
    providers.script = [
        ("TYPE_TEXT",),
        {"text": "{{topic}}"},
        ("CLICK", "Go"),
        ("CLICK",),
        ("BLOCKED",),
    ]
    with notte.Session() as session:
        _ = session.execute(type="goto", url=url)
        assert (
            session.act("put {{topic}} in the box", variables={"topic": "neap tides"}).value
            == "{{topic}}"
        )
        proposal = session.act("send it", dry_run=True)
        _ = session.execute(proposal.action)
        with pytest.raises(NoActionFoundError) as error:
            session.act("open the basket", min_confidence=0.8)
        assert error.value.result.status == "blocked"
        assert (
            session.act("open the basket", min_confidence=0.7, raise_on_failure=False).status
            == "blocked"
        )
    assert site.requests_to("/results")[0].query == {"q": ["neap tides"]}
    assert not any("neap" in call.text for call in providers.calls)


def test_questions(providers, url):
    providers.otherwise = lambda call: answers(call.body["questions"], "search")
    with notte.Session() as session:
        _ = session.execute(type="goto", url=url)
        assert session.choose("What is this?", ["shop", "search"]).choice == "search"
        assert (
            session.choose("What is this?", {"shop": "sells", "search": "finds"}).probabilities[
                "search"
            ]
            == 0.8
        )
        assert session.check("Can one search?") == 0.9


def test_a_loop(providers, url):
    providers.script = [
        ("TYPE_TEXT",),
        {"text": "tides"},
        ("PRESS_ENTER",),
        ("CLICK", "Tides"),
        ("DONE",),
    ]
    with notte.Session() as session:
        _ = session.execute(type="goto", url=url)
        steps = notte.act_until_done(session, "look up tides and read about them")
        assert [step.status for step in steps] == ["executed"] * 3 + ["done"]
        assert len({step.fingerprint for step in steps}) == 4


def test_explicit_deciders(providers, url):
    providers.script = [("TYPE_TEXT",), {"text": "tides"}, json.dumps({"operation": "PRESS_ENTER"})]
    writer = LlmWriter("inception/mercury-3", fallback_model="google/gemini-3.1-flash-lite")
    jev = JevDecider(route="openrouter", writer=writer)
    llm = LlmDecider("google/gemini-3.1-flash-lite")
    with notte.Session() as session:
        _ = session.execute(type="goto", url=url)
        assert session.act("put tides in the box", decider=jev).status == "executed"
        assert session.act("send it", decider=llm).status == "executed"
        assert session.observe().url.endswith("/results?q=tides")
