"""What a decider is shown, and what is done with its answers."""

import asyncio
import json

import pytest

import webtiller
from support.deciders import Scripted
from support.providers import answers
from webtiller import InvalidDecisionError, NoActionFoundError

FORM = """<p><label for=a>Full name</label><input id=a name=name value=Bo><p><label><input type=checkbox checked>Gift</label>
  <select aria-label=Size><option>S<option>M</select><button onclick="hear('saved')">Save</button>"""
TALL = "<p>Top</p>{0}<p>Middle <button>Here</button></p>{0}<p>Bottom <button>Far</button>".format(
    "<p style='height: 2000px'></p>"
)
SAVE, TYPE, DONE, BLOCKED = ("CLICK", "Save"), ("TYPE_TEXT", "Full name"), ("DONE",), ("BLOCKED",)


@pytest.fixture
def form(page):
    page.open(FORM)
    return page


def test_a_result_tells_what_was_decided_and_done(form, session):
    fingerprint = session.observe().fingerprint
    result = session.act("save it", decider=Scripted(SAVE))
    assert (result.status, result.operation, result.target, result.success) == (
        "executed",
        "CLICK",
        "B2",
        True,
    )
    assert (result.action.type, result.action.id, result.execution.success) == ("click", "B2", True)
    assert (result.confidence, result.probabilities["B2"], result.fingerprint) == (
        0.75,
        0.8,
        fingerprint,
    )
    assert [name for name, spent in result.timings.items() if spent > 0] == [
        "observe",
        "decide",
        "fresh",
        "execute",
    ]
    assert form.heard == ["saved"]


def test_elements_are_named_in_place_and_labels_are_not_repeated(form, session):
    decider = Scripted(DONE)
    assert session.act("anything", decider=decider).status == "done"
    text = decider.states[0]["page"]["text"]
    assert text.startswith('[I1] Full name = "Bo"')
    assert text.count("Full name") == 1


def test_html_labels_keep_roles_state_and_options(form, session, monkeypatch):
    decider = Scripted(DONE, DONE)
    session.act("anything", decider=decider)
    monkeypatch.setenv("NOTTE_ACT_LABELS", "html")
    session.act("anything", decider=decider)
    named, html = (
        [dict(each, name=None) for each in state["elements"]] for state in decider.states
    )
    assert named == html
    assert decider.states[1]["elements"][0]["name"] == '<input name="name" id="a">'
    assert "[B2] <button>Save</button>" in decider.states[1]["page"]["text"]


def test_the_decider_sees_live_state(form, session):
    form.do("fill", "Full name", value="Cy")
    form.do("check", "Gift", value=False)
    decider = Scripted(DONE)
    session.act("anything", decider=decider)
    field, box, size, _ = decider.states[0]["elements"]
    assert (field["value"], box["checked"], size["options"]) == ("Cy", False, ["S", "M"])


def test_only_the_viewport_is_offered_with_word_of_more(page, session):
    page.open(TALL)
    page.js("scrollTo(0, 1900)")
    decider = Scripted(("SCROLL_DOWN",))
    session.act("find Far", decider=decider)
    assert decider.states[0]["page"]["text"] == "(more above)\nMiddle [B1] Here\n(more below)"
    assert [*decider.offered("click_target")] == ["B1"]
    assert page.js("scrollY") > 1900


def test_questions_read_the_whole_page_in_marked_parts(page, session):
    page.open(TALL)
    page.js("scrollTo(0, 1900)")
    decider = Scripted(())
    assert session.check("Is it tall?", decider=decider) == 0.9
    assert decider.states[0]["page"]["text"].splitlines() == [
        "(above the viewport)",
        "Top",
        "(in the viewport)",
        "Middle [B1] Here",
        "(below the viewport)",
        "Bottom [B2] Far",
    ]


def test_a_long_page_is_cut_around_the_scroll_position(page, session):
    page.open("".join(f"<p id=p{n}>Paragraph number {n}." for n in range(5000)))
    page.js("p3000.scrollIntoView()")
    decider = Scripted(())
    session.check("Is it long?", decider=decider)
    text = decider.states[0]["page"]["text"]
    assert 11_900 < len(text) < 12_100
    assert all(f"number {n}." in text for n in (2800, 3000, 3200))


def test_choose_takes_descriptions_and_gives_every_probability(form, session):
    decider = Scripted(("form",))
    choice = session.choose("What is it?", {"shop": "sells things", "form": None}, decider=decider)
    assert (choice.choice, choice.confidence, choice.probabilities) == (
        "form",
        0.75,
        {"shop": 0.2, "form": 0.8},
    )
    assert decider.offered("answer") == {"shop": "sells things", "form": None}


def test_a_select_target_is_the_options_number(form, session):
    result = session.act("medium", decider=Scripted(("SELECT", "M")))
    assert (result.target, result.value, form.find("Size").value) == ("I2:2", "M", "M")


def test_a_long_list_shows_fifty_options_and_takes_any_label(page, session):
    page.open("<select aria-label=Year>" + "".join(f"<option>{year}" for year in range(1900, 2000)))
    decider = Scripted(("TYPE_TEXT", "Year"), texts=["1987"])
    session.act("born in 1987", decider=decider)
    assert len(decider.offered("select_target")) == 50
    assert page.find("Year").value == "1987"


def test_each_choice_in_a_multiple_select_replaces_the_last(page, session):
    page.open("<select multiple aria-label=Sizes><option>S<option>M</select>")
    for size in "SM":
        session.act(size, decider=Scripted(("SELECT", size)))
    assert page.find("Sizes").value == "M"


def test_a_file_input_offers_nothing_and_the_message_says_why(page, session):
    page.open("<input type=file aria-label=CV>")
    decider = Scripted(BLOCKED)
    with pytest.raises(NoActionFoundError, match="upload_file"):
        session.act("attach my CV", decider=decider)
    assert [*decider.questions[0]] == ["operation"]


def test_blocked_follows_raise_on_failure(form, session):
    assert session.act("fly", decider=Scripted(BLOCKED), raise_on_failure=False).status == "blocked"
    session.raise_on_failure = False
    assert not session.act("fly", decider=Scripted(BLOCKED)).success
    with pytest.raises(NoActionFoundError):
        session.act("fly", decider=Scripted(BLOCKED), raise_on_failure=True)


def test_a_field_without_a_value_is_skipped_and_recorded(form, session):
    decider = Scripted(TYPE, SAVE, DONE, texts=[None])
    assert session.act("finish", decider=decider).operation == "CLICK"
    session.act("finish", decider=decider)
    assert decider.offered("type_text_target", turn=1) == {}
    for state in decider.states[1:]:
        assert state["recent_actions"][0] == {
            "operation": "TYPE_TEXT",
            "target": "Full name",
            "page_changed": False,
            "skipped": True,
        }
    assert form.find("Full name").value == "Bo"


def test_variables_reach_the_page_and_never_the_decider(form, session):
    decider = Scripted(TYPE, DONE, texts=["{{user}}"])
    result = session.act(
        "type {{user}} as the name", variables={"user": "Ada Byron"}, decider=decider
    )
    session.act("is it Ada Byron?", decider=decider)
    assert (result.value, form.find("Full name").value) == ("{{user}}", "Ada Byron")
    assert "Byron" not in json.dumps([decider.states, decider.questions, decider.contexts])


def test_a_proposal_runs_only_when_executed_and_keeps_its_variables(form, session):
    proposal = session.act(
        "type {{user}}",
        variables={"user": "Ada"},
        dry_run=True,
        decider=Scripted(TYPE, texts=["{{user}}"]),
    )
    assert (proposal.status, form.find("Full name").value) == ("proposed", "Bo")
    assert "Ada" not in repr(proposal)
    session.execute(proposal.action)
    assert form.find("Full name").value == "Ada"


def test_nothing_runs_below_min_confidence(form, session):
    result = session.act("save", min_confidence=0.8, decider=Scripted(SAVE), raise_on_failure=False)
    assert (result.status, form.heard) == ("blocked", [])


def test_a_given_observation_is_decided_on(form, session):
    seen = session.observe()
    form.js("document.body.append('Later')")
    decider = Scripted(SAVE)
    assert session.act("save", observation=seen, decider=decider).timings["observe"] == 0
    assert "Later" not in decider.states[0]["page"]["text"]


def test_history_has_the_last_ten_actions_and_whether_each_changed_the_page(form, session):
    decider = Scripted(*[SAVE] * 10, ("CLICK", "Gift"), DONE)
    for _ in range(12):
        session.act("go on", decider=decider)
    recent = decider.states[-1]["recent_actions"]
    assert [(each["target"], each["page_changed"]) for each in recent] == [("Save", False)] * 9 + [
        ("Gift", True)
    ]


def test_a_failed_action_raises_and_only_its_class_is_in_history(page, session):
    page.open("<input aria-label='Full name' maxlength=2>")
    decider = Scripted(TYPE, DONE, texts=["Ada"])
    with pytest.raises(webtiller.ActionExecutionError, match="at most"):
        session.act("sign", decider=decider)
    session.act("sign", decider=decider)
    assert decider.states[1]["recent_actions"][0]["error"] == "action_failed"
    assert "at most" not in json.dumps(decider.states[1])


def test_history_carries_the_masked_text_of_a_page_that_was_left(page, session, site):
    site.page("Code 4938 for Ada Byron", "/help")
    page.open("<a href=/help>Help</a><input aria-label='Full name'>")
    decider = Scripted(("CLICK", "Help"), ("GO_BACK",), TYPE, texts=["4938"])
    for _ in range(3):
        session.act("enter the code of {{user}}", variables={"user": "Ada Byron"}, decider=decider)
    assert decider.contexts[0]["recent_actions"][1]["page_text"] == "Code 4938 for {{user}}"


def test_wait_returns_with_the_change_or_without_one(page, session):
    page.open("<p>Working</p>")
    assert session.act("wait", decider=Scripted(("WAIT",))).success
    page.js(
        "setTimeout(() => $('p').textContent = 'Ready', 700); setTimeout(() => $('p').textContent = 'Late', 2900)"
    )
    session.act("wait", decider=Scripted(("WAIT",)))
    assert page.text == "Ready"


@pytest.mark.parametrize(
    "inside",
    [
        "<button>Buy</button><button aria-label=Close onclick='parentNode.close()'>×</button>",
        "<button>Buy</button>",
    ],
    ids=["button", "escape"],
)
def test_close_dialog_closes_what_covers_the_page(page, session, inside):
    page.open(f"<button>Page</button><dialog>{inside}</dialog>")
    decider = Scripted(DONE, ("CLOSE_DIALOG",))
    session.act("close it", decider=decider)
    page.js("$('dialog').showModal()")
    session.act("close it", decider=decider)
    assert "CLOSE_DIALOG" not in decider.offered("operation", turn=0)
    assert page.names == ["Page"]


def test_close_dialog_that_closes_nothing_is_a_failure(page, session):
    page.open(
        "<dialog onkeydown='return false'><button>Buy</button></dialog><script>$('dialog').showModal()</script>"
    )
    with pytest.raises(webtiller.ActionExecutionError, match="still open"):
        session.act("close it", decider=Scripted(("CLOSE_DIALOG",)))


def test_press_enter_submits_what_was_typed(page, session):
    page.open("<form onsubmit=\"hear('sent'); return false\"><input aria-label='Full name'></form>")
    session.act_until_done("search", decider=Scripted(TYPE, ("PRESS_ENTER",), DONE, texts=["Ada"]))
    assert page.heard == ["sent"]


def with_target(**changes):
    def answer(questions):
        given = answers(questions, *SAVE)
        return given | {"click_target": given["click_target"] | changes}

    return answer


@pytest.mark.parametrize(
    "bad",
    [
        with_target(choice="B9"),
        with_target(probabilities={"B2": 1}),
        with_target(probabilities={"I1": 0.1, "B1": 0.1, "B2": 0.5}),
        with_target(probabilities={"I1": 0.1, "B1": 0.6, "B2": 0.3}),
        with_target(probabilities={"I1": -0.5, "B1": 0, "B2": 1.5}),
        {},
        ["CLICK"],
    ],
    ids=[
        "not-offered",
        "not-covering",
        "not-summing",
        "not-favouring",
        "out-of-range",
        "missing",
        "malformed",
    ],
)
def test_an_invalid_answer_is_asked_again_once_and_runs_nothing(form, session, bad):
    with pytest.raises(InvalidDecisionError):
        session.act("save", decider=Scripted(bad, bad))
    assert (
        session.act("save", decider=Scripted(bad, bad), raise_on_failure=False).status == "blocked"
    )
    assert form.heard == []
    assert session.act("save", decider=Scripted(bad, SAVE)).success


def test_rounded_probabilities_are_accepted(form, session):
    assert session.act(
        "save", decider=Scripted(with_target(probabilities={"I1": 0.33, "B1": 0.34, "B2": 0.33}))
    ).success


@pytest.mark.parametrize("bad", [" ", "x" * 2001, "{{unknown}}", 7])
def test_invalid_text_is_asked_again_once(form, session, bad):
    with pytest.raises(InvalidDecisionError):
        session.act("sign", decider=Scripted(TYPE, texts=[bad, bad]))
    assert session.act("sign", decider=Scripted(TYPE, texts=[bad, "Ada"])).value == "Ada"


def meanwhile(page, script, decision):
    """The page changes while the decider thinks, which also shows that it may call the session."""
    return lambda _: (page.js(script), decision)[1]


@pytest.mark.parametrize(
    "change", ["a.value += '!'", "location.hash += 'x'", "a.labels[0].append('!')"]
)
def test_a_page_that_keeps_changing_is_stale(form, session, change):
    decision = meanwhile(form, change, ("CLICK", "I1"))
    result = session.act("sign", decider=Scripted(decision, decision), raise_on_failure=False)
    assert (result.status, result.execution, result.success) == ("stale", None, False)


def test_a_second_decision_reuses_the_written_text(form, session):
    decider = Scripted(meanwhile(form, "a.value = 'Cy'", TYPE), TYPE, texts=["Ada"])
    session.act("sign", decider=decider)
    assert (len(decider.states), len(decider.contexts), form.find("Full name").value) == (
        2,
        1,
        "Ada",
    )


@pytest.mark.parametrize(
    ("decision", "steps"),
    [(SAVE, 4), (("CLICK", "Gift"), 4), (("SELECT", "M"), 5)],
    ids=["idle", "alternating", "settled"],
)
def test_a_loop_that_goes_nowhere_stops(form, session, decision, steps):
    results = webtiller.act_until_done(session, "go on", decider=Scripted(*[decision] * 20))
    assert (len(results), results[-1].success) == (steps, False)


def test_a_loop_that_runs_out_of_steps_is_no_success(form, session):
    with pytest.raises(NoActionFoundError, match="not done after 2 steps"):
        session.act_until_done("go on", 2, decider=Scripted(SAVE, SAVE))
    results = webtiller.act_until_done(session, "go on", 2, decider=Scripted(SAVE, SAVE))
    assert [result.success for result in results] == [True, False]


def test_a_deciders_exception_keeps_its_type(form, session):
    with pytest.raises(ZeroDivisionError):
        session.act("save", decider=Scripted(lambda _: 1 / 0))


class Awaiting(Scripted):
    def __init__(self, work):
        super().__init__(SAVE)
        self.work = work

    async def choose(self, state, questions):
        self.loop = asyncio.get_running_loop()
        await self.work()
        return await super().choose(state, questions)


def test_a_decider_runs_on_the_callers_loop_and_may_call_the_session(form, session):
    async def main():
        decider = Awaiting(lambda: session.aact("tick", decider=Scripted(("CLICK", "Gift"))))
        await session.aact("save", decider=decider)
        return decider.loop is asyncio.get_running_loop()

    assert asyncio.run(main())
    assert (form.heard, form.find("Gift").checked) == (["saved"], False)


def test_a_blocking_call_works_inside_a_running_loop(form, session):
    async def notebook_cell():
        return session.act("save", decider=Awaiting(session.aobserve))

    assert asyncio.run(notebook_cell()).success


def test_cancelling_the_call_cancels_the_decider(form, session):
    async def main():
        thinking, cancelled = asyncio.Event(), asyncio.Event()

        async def think():
            thinking.set()
            try:
                await asyncio.Future()
            finally:
                cancelled.set()

        task = asyncio.create_task(session.aact("save", decider=Awaiting(think)))
        await thinking.wait()
        task.cancel()
        await cancelled.wait()

    asyncio.run(main())
    assert (form.heard, session.trajectory[-1].action.type) == ([], "goto")


@pytest.mark.parametrize(("target", "value"), [("I1:2", "or"), ("I1:3", "me")])
def test_options_with_one_label_are_told_apart(page, session, target, value):
    page.open(
        "<select aria-label=City><option>Any<option value=or>Portland<option value=me>Portland</select>"
    )
    session.act("Portland", decider=Scripted(("SELECT", target)))
    assert page.js("$('select').value") == value


def test_a_probability_stands_in_for_a_missing_confidence(form, session):
    assert (
        session.act(
            "save",
            min_confidence=0.7,
            decider=Scripted(
                lambda questions: {
                    name: answer | {"confidence": None}
                    for name, answer in answers(questions, *SAVE).items()
                }
            ),
        ).confidence
        == 0.8
    )
