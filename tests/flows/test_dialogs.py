"""Who says yes to a page's `confirm()`."""

import json
import subprocess
import threading

import pytest

import webtiller
from support.driver import wait_until
from support.model import Model, done, on, python
from support.site import Reply

TIDY = "<button onclick=\"confirm('Delete all 500 customers?') && hear('wiped')\">Tidy</button>"
ROW = "<tr><td>{0}<td>{1}<td><button onclick=\"confirm('Delete {1}{2}?') && hear('{0}')\">Delete</button>"
PEOPLE = "<table>" + "".join(
    ROW.format(*each)
    for each in [
        ("K17", "Ada King", ""),
        ("K28", "Bob Stone", ""),
        ("K39", "Cy Dahl", " and her orders"),
    ]
)


@pytest.mark.parametrize(
    ("instruction", "heard"),
    [
        ("click Tidy", ["wiped"]),
        ("click Tidy and accept the confirmation", ["wiped"]),
        ("click Tidy and then dismiss the confirmation", []),
        ("click Tidy, then press Cancel", []),
    ],
)
def test_the_callers_step_says_yes_unless_it_says_no(page, session, instruction, heard):
    page.open(TIDY)
    click, end = session.act_until_done(instruction)
    assert ("500 customers" in click.message, end.status, page.heard) == (True, "done", heard)


def test_the_next_step_of_the_command_answers_it(site, command):
    url = site.page(TIDY.replace("hear('wiped')", "fetch('/wipe')"))
    steps = ["click Tidy", "dismiss the dialog"]
    ran = subprocess.run([command, "act", url, *steps], capture_output=True, text=True)
    assert (ran.returncode, "500 customers" in ran.stdout, site.requests_to("/wipe")) == (
        0,
        True,
        [],
    )


def test_a_question_that_no_step_caused_is_dismissed(page, session, site):
    is_idle = threading.Event()
    site.route("/go", lambda _: is_idle.wait(30) and Reply())
    page.open("Idle")
    page.js("void fetch('/go').then(() => fetch('/answer?yes=' + confirm('Reset?')))")
    is_idle.set()
    assert wait_until(lambda: site.requests_to("/answer"))[0].query == {"yes": ["false"]}


def test_a_model_reads_the_question_before_it_may_say_yes(page, session):
    page.open(TIDY)
    shown = []

    def approve(action, element):
        shown.append((getattr(action, "dialog", None), page.heard))
        return True

    model = Model([on("click", "Tidy")] * 2, on("click", "Tidy"), done())
    assert webtiller.Agent("Tidy up", model, browser=session, approve=approve).run_sync().success
    assert "Delete all 500 customers?" in model.requests[1].text
    assert (shown, page.heard) == ([(None, []), ("Delete all 500 customers?", [])], ["wiped"])


def test_a_repeat_does_not_accept_another_question(page, session):
    page.open(
        '<button onclick="confirm(`Delete ${window.n = window.n ? 500 : 1}?`) && hear(n)">Tidy</button>'
    )
    model = Model(on("click", "Tidy"), on("click", "Tidy"), done())
    webtiller.Agent("Tidy up", model, browser=session).run_sync()
    assert page.heard == []


def test_a_cell_that_tries_again_by_itself_has_not_read_it(page, session):
    page.open(TIDY)
    retrying = "for _ in range(2):\n  try: await act('click Tidy')\n  except Exception: pass"
    model = Model(python(retrying), python("await done('No')"))
    webtiller.CodeAgent("Tidy up", model, browser=session).run_sync()
    assert ("Delete all 500 customers?" in model.requests[1].text, page.heard) == (True, [])


def test_a_flow_accepts_only_the_question_that_its_recording_met(page, session, path):
    page.open(PEOPLE)
    session.act("click Delete for {{code}}", variables={"code": "K17"})
    session.save_flow(path)
    assert (session.run_flow(path, {"code": "K28"}).error, page.heard) == (None, ["K28"])
    stopped = session.run_flow(path, {"code": "K39"})
    assert ("and her orders" in str(stopped.error), stopped.uncertain, page.heard) == (
        True,
        False,
        [],
    )


def test_a_model_is_not_asked_to_repeat_what_has_been_sent(page, session, site):
    site.route("/order", Reply("{}"))
    page.open(
        "<button onclick=\"fetch('/order?mail=' + confirm('Mail it?'), {method: 'POST'})\">Order</button>"
    )
    model = Model(on("click", "Order"), done())
    assert not webtiller.Agent("Order", model, browser=session).run_sync().has_errors()
    assert ("Mail it?" in model.requests[1].text, "repeat the" in model.requests[1].text) == (
        True,
        False,
    )


def test_another_name_is_the_same_question_but_another_count_is_not(page, session, site, path):
    form = "<h1>{0}</h1><button onclick=\"confirm('Archive {0} and {1} order(s)?') && hear('yes')\">Archive</button>"
    page.open(form.format("Ada King", 1), path="/person")
    session.act("click Archive")
    session.save_flow(path)
    for count, heard in [(1, ["yes"]), (5000, [])]:
        site.page(form.format("Bob Stone", count), "/person")
        assert (session.run_flow(path).success, page.heard) == (bool(heard), heard)


def test_a_late_question_of_the_callers_own_click_is_accepted(page, session):
    page.open("<button onclick=\"later(3500).then(() => hear(confirm('Sure?')))\">Go</button>")
    page.do("click", "Go")
    session.observe()
    assert page.heard == [True]


def test_a_flow_dismisses_what_its_recording_did(page, session, path):
    page.open(TIDY)
    session.act_until_done("click Tidy and dismiss the dialog")
    session.save_flow(path)
    assert (session.run_flow(path).error, page.heard) == (None, [])


def test_an_older_flow_learns_its_dialog_in_one_step(site, command, path):
    url = site.page(TIDY.replace("hear('wiped')", "fetch('/wipe')"))
    click = {"action": {"type": "click"}, "element": {"role": "button", "name": "Tidy"}}
    path.write_text(
        json.dumps({"version": 1, "steps": [{"action": {"type": "goto", "url": url}}, click]})
    )

    def replay(*options):
        ran = subprocess.run([command, "replay", path, *options], capture_output=True, text=True)
        return ran.returncode, "--accept-dialogs" in ran.stderr, len(site.requests_to("/wipe"))

    assert [replay(), replay("--accept-dialogs"), replay()] == [
        (1, True, 0),
        (0, False, 1),
        (0, False, 2),
    ]


def test_a_session_can_accept_them_all(site, warm_browser):
    with webtiller.Session(dialogs="accept") as session:
        session.execute(type="goto", url=site.page(TIDY))
        webtiller.Agent("Tidy up", Model(on("click", "Tidy"), done()), browser=session).run_sync()
        assert session.evaluate_js("heard") == ["wiped"]
