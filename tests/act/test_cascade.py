"""The embedded decider first, and a remote one when it is unsure."""

import pytest

import webtiller

PAGE = "<button onclick=hear('save')>Save</button><button onclick=hear('zork')>Zork</button>"


class Remote:
    """Clicks Zork once, and answers yes."""

    def __init__(self):
        self.asked = 0

    async def choose(self, state, questions):
        self.asked += 1
        if question := questions.get("answer"):
            return {"answer": {"noul": 1} if question["type"] == "noul" else {"choice": "No"}}
        operation = "DONE" if state["recent_actions"] else "CLICK"
        return {
            "operation": {"choice": operation},
            "click_target": {"choice": state["elements"][1]["id"]},
        }

    async def write(self, context):
        return None


@pytest.fixture
def remote(page, session):
    page.open(PAGE)
    remote = Remote()
    session.decider = webtiller.CascadeDecider(remote)
    return remote


def test_a_sure_step_needs_no_remote_call(remote, session, page):
    assert [step.decider for step in session.act_until_done("click Save")] == ["embedded"] * 2
    assert session.check('Does the page say "Zork"?') > 0.9
    assert (page.heard, remote.asked) == (["save"], 0)


def test_an_unsure_step_goes_to_the_remote_decider_and_stays_there(remote, session, page):
    assert [step.decider for step in session.act_until_done("start the adventure")] == [
        "Remote"
    ] * 2
    assert page.heard == ["zork"]


def test_a_cascade_inside_a_decider_of_ones_own_still_falls_back(remote, session, page):
    cascade = webtiller.CascadeDecider(remote)

    class Logged:
        async def choose(self, state, questions):
            return await cascade.choose(state, questions)

        async def write(self, context):
            return await cascade.write(context)

    session.act("start the adventure", decider=Logged())
    assert page.heard == ["zork"]


def test_a_question_that_needs_a_model_gets_one(remote, session):
    assert session.check("Would a child enjoy this?") == 1
    assert session.choose("Why is it here?", ["Yes", "No"]).decider == "Remote"


def test_the_environment_selects_it(page, session, providers, monkeypatch):
    page.open(PAGE)
    monkeypatch.setenv("WEBTILLER_ACT_DECIDER", "cascade")
    with pytest.raises(webtiller.DeciderNotAvailableError, match="OPENROUTER_API_KEY"):
        session.act("click Save")
    monkeypatch.setenv("WEBTILLER_LLM_BASE_URL", providers.url("openai"))
    monkeypatch.setenv("WEBTILLER_LLM_MODEL", "gpt-4o")
    assert (session.act("click Save").decider, providers.calls) == ("embedded", [])
