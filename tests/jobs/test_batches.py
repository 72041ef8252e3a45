"""A job for every row of a table."""

import csv
import json
import subprocess

import pytest

import webtiller
from support.crm import BEHIND_A_LOGIN, PASSWORD
from support.site import Reply

SECRETS = {"PASSWORD": PASSWORD}


@pytest.fixture
def batch(crm, tmp_path, warm_browser):
    def run(rows, output="out.jsonl", text=BEHIND_A_LOGIN, **options):
        (tmp_path / "rows.csv").write_text("\n".join(["Email,Phone,News", *rows]))
        files = crm.job(tmp_path, text), tmp_path / "rows.csv", tmp_path / output
        return webtiller.run_batch(*files, sensitive_data=SECRETS, **{"concurrency": 2} | options)

    return run


def results(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_rows_are_created_or_updated_once_behind_one_login(batch, crm, tmp_path):
    crm.needs_login = True
    rows = [f"c{n}@x.example,{n},{'yes' if n % 2 else 'no'}" for n in (2, 20, 3, 30, 4, 40)]
    assert batch(rows, "first.csv").succeeded == 6
    with (tmp_path / "first.csv").open(encoding="utf-8-sig") as file:
        numbers = {row["Email"]: int(row["number"]) for row in csv.DictReader(file)}
    assert numbers == {email: crm.by_email(email)[0] for email in numbers}
    assert (len(crm.contacts), crm.logins) == (15, 1)

    assert batch(rows, "second.jsonl").succeeded == 6
    second = results(tmp_path / "second.jsonl")
    assert {it["input"]["Email"]: int(it["values"]["number"]) for it in second} == numbers
    assert len(crm.contacts) == 15
    assert PASSWORD not in (tmp_path / "job.steps.lock").read_text()


def test_it_logs_in_again_when_the_login_expires(batch, crm):
    crm.needs_login = True
    # The third row has passed its `if` by then.
    crm.on_search = lambda query: query.startswith("c3") and crm.logins == 1 and crm.tokens.clear()
    rows = [f"c{n}@x.example,{n},no" for n in range(1, 5)]
    assert batch(rows, concurrency=1, timeout_ms=2000).succeeded == 4
    assert (crm.logins, len(crm.writes)) == (2, 4)


def test_one_rows_login_is_not_lent_to_another_user(batch, crm):
    crm.needs_login = True
    job = """go to URL/contacts
if the page says "Please log in":
    sign in as {{email}} with the password {{PASSWORD}}
expect the page to say "New contact"
"""
    assert batch(["ada,,", "ada,,", "bo,,"], text=job, concurrency=1).succeeded == 3
    assert crm.logins == 2


def test_a_failed_row_keeps_a_picture_until_it_succeeds(batch, tmp_path):
    assert batch(["c1@x.example,1,no", "c2@x.example,none,no"]).failed == 1
    first, second = results(tmp_path / "out.jsonl")
    picture = tmp_path / second["picture"]
    assert ("picture" in first, picture.read_bytes()[:2]) == (False, b"\xff\xd8")

    assert batch(["c1@x.example,1,no", "c2@x.example,2,no"], retry=["failed"]).succeeded == 2
    assert not picture.exists()


def test_a_batch_resumes_although_its_job_has_been_resolved_since(batch, crm):
    rows = ["c1@x.example,1,no"]
    assert batch(rows).succeeded == 1
    assert batch(rows, text="# Contacts\n" + BEHIND_A_LOGIN).succeeded == 1
    assert len(crm.writes) == 1
    with pytest.raises(webtiller.WebtillerError, match="have changed"):
        batch(rows, text=BEHIND_A_LOGIN.replace("click Save", "press Save"))


@pytest.mark.parametrize("is_resolved", [False, True])
def test_a_dry_run_logs_in_and_stops_before_its_first_write(batch, crm, tmp_path, is_resolved):
    crm.needs_login = True
    if is_resolved:
        batch(["a@x.example,1,no"], "real.jsonl")
    writes = list(crm.writes)
    summary = batch(["b@x.example,1,no"], dry_run=True)
    assert (summary.stopped_before, crm.writes) == ("job.steps:12 (click Save)", writes)
    assert list(tmp_path.glob("out.*")) == []


def test_a_dry_run_holds_back_what_a_page_sends_by_itself(command, crm, site, tmp_path):
    site.route("/notes/1", Reply("{}"))
    saves = "fetch('/notes/1', {method: 'POST', body: this.value})"
    site.page(f'<label>Note <input oninput="{saves}"></label>', "/a")
    (tmp_path / "rows.csv").write_text("note\nhello")
    job = crm.job(tmp_path, "go to URL/a\ntype {{note}} in Note")
    arguments = [command, "batch", job, "--input", tmp_path / "rows.csv", "--dry-run"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "job.steps:2" in done.stdout
    assert site.requests_to("/notes/1") == []


@pytest.mark.parametrize("step", ["click Find or create", "click Remind in the row of Bo"])
def test_a_dry_run_stops_before_a_write_that_looks_like_a_read(batch, site, step):
    rows = "".join(f"<tr><td>{it}<td><a href=/write?{it}>Remind</a>" for it in ("Al", "Bo"))
    form = "<form method=post action=/write><button>Find or create</button></form>"
    site.page(f"<table><tr><th>Name<th>Actions{rows}</table>{form}", "/a")
    summary = batch(["a,1,no"], text=f"go to URL/a?{{{{email}}}}\n{step}", dry_run=True)
    assert (summary.stopped_before, site.requests_to("/write")) == (f"job.steps:2 ({step})", [])
