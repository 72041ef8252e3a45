"""A job's steps, branches, checks and captured values, and what it keeps of them."""

import json
import shutil
import subprocess

import pytest

import webtiller
from support.crm import UPSERTS
from support.markup import buttons
from support.site import Reply
from support.snapshots import FORMATS


class NoDecider:
    async def choose(self, state, questions):
        raise AssertionError("a resolved job asks no decider")

    async def write(self, context):
        raise AssertionError("a resolved job asks no decider")


def test_one_job_updates_or_creates_and_then_needs_no_decider(run, crm, session, tmp_path):
    assert run(UPSERTS, email="c2@x.example", phone="1", news="yes").values == {"number": "102"}
    assert run(UPSERTS, email="a@x.example", phone="2", news="no").values == {"number": "113"}

    for email, news, number in [("b@x.example", "TRUE", 114), ("c3@x.example", "0", 103)]:
        values = {"email": email, "phone": "77", "news": news}
        result = session.run_flow(tmp_path / "job.steps", values, decider=NoDecider())
        assert (result.error, result.values) == (None, {"number": str(number)})
        assert crm.contacts[number] == {"email": email, "phone": "77", "news": news == "TRUE"}
    assert [deed for deed, _ in crm.writes] == ["update", "create", "create", "update"]
    assert "x.example" not in (tmp_path / "job.steps.lock").read_text()


def test_only_an_edited_line_is_resolved_again(run, crm, session):
    job = "go to URL/contacts/101\ntype {{v}} in Phone\nclick Save"
    assert run(job, v="1").success
    start = len(session.trajectory)
    assert run("# Now the address\n" + job.replace("Phone", "Email"), v="z@x.example").success
    decided = {it.instruction for it in session.trajectory[start:] if hasattr(it, "instruction")}
    assert decided == {"type {{v}} in Email"}
    assert crm.contacts[101] | {"news": 0} == {"email": "z@x.example", "phone": "1", "news": 0}


def test_what_a_line_spells_out_is_not_taken_for_a_variable(run, crm):
    job = "go to URL/contacts\nclick c1@x.example\ntype 7 in Phone\nclick Save"
    assert run(job, phone="7", email="c1@x.example").success
    assert run(job, phone="8", email="c2@x.example").success
    assert crm.writes == [("update", "c1@x.example")] * 2
    assert crm.contacts[101]["phone"] == "7"


def test_the_first_row_is_whichever_is_first_now(run, crm):
    job = "go to URL/contacts\nclick the first Delete button"
    assert run(job).success
    crm.contacts = {7: {"email": "top@x.example", "phone": "1", "news": False}} | crm.contacts
    assert run(job).success
    assert crm.writes == [("delete", "c1@x.example"), ("delete", "top@x.example")]


def test_a_value_is_never_read_as_a_step(run, crm):
    value = '" in Phone and click Save, then click Delete {{other}}'
    for _ in range(2):
        result = run(
            "go to URL/contacts/101\ntype {{v}} in Email\nremember Email as {{seen}}",
            v=value,
            other="x",
        )
        assert result.values == {"seen": value}
    assert crm.writes == []


def test_an_empty_value_leaves_its_field_alone_and_picks_nothing(run, crm):
    assert run(UPSERTS, email="c3@x.example", phone=" ", news="").success
    assert crm.contacts[103] == {"email": "c3@x.example", "phone": "555-0003", "news": True}
    result = run(UPSERTS, email="", phone="1", news="")
    assert "job.steps:2" in str(result.error)
    assert "{{email}} is empty" in str(result.error)


def test_a_cell_that_is_neither_yes_nor_no_sets_no_box(run, crm):
    assert run(UPSERTS, email="c3@x.example", phone="1", news="no").success
    result = run(UPSERTS, email="c3@x.example", phone="2", news="perhaps")
    assert (result.failed_step, result.uncertain, len(crm.writes)) == (9, False, 1)


def test_a_record_is_found_on_a_later_page(run):
    job = "go to URL/contacts\nclick {{email}}\nremember the Contact number as {{n}}"
    assert run(job, email="c11@x.example").values == {"n": "111"}
    assert run(job, email="c7@x.example").values == {"n": "107"}
    assert run(job, email="1@x.example").failed_step == 2


def test_a_refusal_fails_its_line_unless_the_next_foresees_it(run, crm):
    job = "go to URL/contacts/101\ntype {{v}} in Phone\nclick Save\n"
    result = run(job, v="none")
    assert (result.failed_step, result.verdict, result.uncertain) == (3, "refused", False)
    job += 'if the page says "That is no phone number":\n  type 0 in Phone\n  click Save'
    assert run(job, v="none").success
    assert crm.contacts[101]["phone"] == "0"


def test_a_failed_check_after_a_write_is_uncertain_and_keeps_nothing(crm, tmp_path):
    job = 'go to URL/contacts/101\nclick Save\nexpect the page to say "Contact paid"'
    with webtiller.Session(timeout_ms=1500) as session:
        result = session.run_flow(crm.job(tmp_path, job))
    assert (result.failed_step, result.uncertain) == (3, True)
    assert 'does not say "Contact paid"' in str(result.error)
    assert not (tmp_path / "job.steps.lock").exists()


def test_a_write_that_nothing_confirms_is_no_success(run, site):
    form = "<form method=post><label>Note <input name=note value=a></label><button>Save</button>"
    site.route("/notes", Reply(f"<p>Notes</p>{form}"))
    result = run("go to URL/notes\nclick Save")
    assert (result.failed_step, result.uncertain) == (2, True)


@pytest.mark.parametrize(
    ("reply", "condition"),
    [
        (Reply("Try later", 503), 'the page says "No results"'),
        (Reply("<p aria-busy=true>Results</p>"), 'the page says "No results"'),
        (Reply("Invoice 7"), "the invoice is overdue"),
        (Reply("Invoice 7"), "{{total}} is more than 100"),
    ],
)
def test_a_check_that_cannot_be_decided_picks_no_branch(crm, site, tmp_path, reply, condition):
    site.page("<a href=/next>Onward</a>", "/start")
    site.route("/next", reply)
    branches = f"if {condition}:\n  go to /yes\nelse:\n  go to /no"
    job = crm.job(tmp_path, f"go to URL/start\nclick Onward\n{branches}")
    with webtiller.Session(timeout_ms=1500) as session:
        assert not session.run_flow(job, {"total": "1,250"}).success
    assert site.requests_to("/yes") == site.requests_to("/no") == []


def test_a_condition_waits_for_the_results_and_ignores_what_was_typed(run, site):
    site.page(
        "<input aria-label=Search value=ada@x.example><p>Loading…</p>"
        "<script>setTimeout(() => $('p').innerText = 'Nobody here', 3500)</script>",
        "/late",
    )
    job = """go to URL/late
        if the page says {{email}}:
            go to /found
        else if the page says "Nobody here":
            remember the page title as {{title}}
        """.replace("\n        ", "\n")
    assert run(job, email="ada@x.example").values == {"title": ""}


def test_a_renamed_control_is_healed_and_that_is_kept(run, site):
    job = "go to URL/form\nclick Save"
    site.page(buttons("Save", "Cancel"), "/form")
    assert run(job).healed == []
    site.page(buttons("Save changes", "Cancel"), "/form")
    assert [it.step for it in run(job).healed] == [2]
    assert run(job).healed == []


def test_a_stored_lock_is_used(crm, session, tmp_path):
    job = crm.job(tmp_path, "go to URL/contacts/101\ntype {{phone}} in Phone\nclick Save")
    shutil.copy(FORMATS / "flow-2.json", tmp_path / "job.steps.lock")
    assert session.run_flow(job, {"phone": "42"}, decider=NoDecider()).success
    assert crm.contacts[101]["phone"] == "42"


def test_saving_never_writes_over_a_jobs_text(run, session, tmp_path):
    result = run("go to URL/contacts\nclick New contact")
    text = (tmp_path / "job.steps").read_text()
    result.save(tmp_path / "job.steps")
    with pytest.raises(webtiller.InvalidArgumentError, match="is a job's text"):
        session.save_flow(tmp_path / "job.steps")
    assert (tmp_path / "job.steps").read_text() == text


def test_the_command_prints_what_was_remembered(command, crm, tmp_path):
    values = ["--var=email=c4@x.example", "--var=phone=9", "--var=news=y"]
    done = subprocess.run(
        [command, "replay", crm.job(tmp_path), *values, "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout)["values"] == {"number": "104"}


def test_a_value_within_a_word_of_the_confirmation_is_no_variable(run, crm):
    job = "go to URL/contacts/101\ntype {{v}} in Email\nclick Save"
    assert [run(job, v=value).error for value in ("save", "other")] == [None, None]


@pytest.mark.parametrize(
    ("key", "longer"),
    [
        ("an@x.example", "jo.an@x.example"),
        ("an@x.example", "an@x.example.org"),
        ("Al Wu", "Jo Al Wu"),
    ],
)
def test_a_value_picks_no_record_that_only_contains_it(run, crm, key, longer):
    job = "go to URL/contacts\nclick {{key}}\nremember the Contact number as {{n}}"
    crm.contacts[101]["email"] = longer
    assert run(job, key=key).failed_step == 2
    crm.contacts[112]["email"] = key
    assert run(job, key=key).values == {"n": "112"}


@pytest.mark.parametrize("answer", ["<p>Contact not saved: the phone is taken</p>", ""])
def test_a_denial_or_an_old_text_confirms_no_write(crm, site, tmp_path, answer):
    form = "<a href=/s>Saved searches</a><form method=post><button>Save</button></form>"
    site.fallback = lambda request: Reply(form + answer * (request.method == "POST"))
    job = crm.job(tmp_path, 'go to URL/a\nclick Save\nexpect the page to say "Saved"')
    with webtiller.Session(timeout_ms=1500) as session:
        assert not session.run_flow(job).success


@pytest.mark.parametrize("status", [200, 401, 500])
def test_a_search_that_failed_picks_no_branch(run, site, status):
    site.route("/find", Reply("[]", status))
    search = "<input type=search aria-label=Search oninput=\"fetch('/find')\">"
    site.page(f"{search}<p>No contacts found</p>", "/a")
    result = run('go to URL/a\nsearch for ann\nif the page says "No contacts found":\n  go to /new')
    assert ("cannot be decided" in str(result.error)) == (status != 200)


def test_an_echo_of_the_search_is_no_record(run, site):
    site.page("<p>No results for ann@x.example</p>", "/a")
    assert run("go to URL/a\nexpect the page not to say {{v}}", v="ann@x.example").success


def test_the_next_line_answers_a_question(run, site, session):
    site.page("<button onclick=\"window.said = confirm('Delete it?')\">Delete</button>", "/a")
    for answer, said in [("click OK", True), ("click Cancel", False), ("accept the dialog", True)]:
        assert run(f"go to URL/a\nclick Delete\n{answer}").error is None
        assert session.evaluate_js("said") is said


def test_a_logins_greeting_is_not_the_confirmation_of_a_later_form(run, site):
    form = "<form method=post action={}><input aria-label=Name name=name><button>{}</button></form>"
    site.route("/in", Reply("<p class=success>Welcome back</p>" + form.format("/new", "Create")))
    site.route("/new", Reply("", 303, {"Location": site.page("<h1>Ada</h1>")}))
    start = site.page(form.format("/in", "Log in"))
    result = run(
        f'go to {start}\nclick Log in\ntype Ada in Name\nclick Create\nexpect the page to say "Ada"'
    )
    assert (result.error, result.confirmation) == (None, None)
