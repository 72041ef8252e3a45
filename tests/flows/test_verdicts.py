"""What a site answers, and what an action and a batch's row then report."""

import json
from urllib.parse import parse_qs

import pytest

import webtiller
from support.model import Model, done, on
from support.site import HEAD, Reply
from webtiller import ActionExecutionError

FORM = "<form method=post action=/save><label>Name <input name=name value='%s' %s></label><button>Speichern</button></form>"
BY_SCRIPT = """<form><label>Name <input name=name></label><button>Speichern</button></form><p role=status></p><script>
  setInterval(() => fetch('/inbox', {method: 'POST'}), 40);
  on('input', 'input', () => fetch('/search', {method: 'POST', body: $('input').value}));
  on('form', 'submit', async event => {
    event.preventDefault();
    navigator.sendBeacon('/stats', 'click');
    $('p').textContent = 'Gespeichert';
    const answer = await fetch('/save', {method: 'POST', body: new URLSearchParams(new FormData($('form')))});
    const {error} = await answer.json();
    if (error) $('p').outerHTML = `<p class=error style=color:red>${error}</p>`;
  })</script>"""
REFUSAL = "Name ist bereits vergeben"


def name_in(request):
    return parse_qs(request.body.decode())["name"][0]


def save(page, name):
    page.session.execute(type="fill", selector="input", value="{{name}}", variables={"name": name})
    return page.do("click", "Speichern", raise_on_failure=False)


@pytest.fixture
def batch(page, path, tmp_path):
    """Records saving one name, and gives the output's rows for others."""

    def run(*names):
        assert save(page, "Ada").verdict == "confirmed"
        page.session.save_flow(path)
        (tmp_path / "rows").write_text("\n".join(["name", *names]))
        webtiller.run_batch(path, tmp_path / "rows", tmp_path / "out")
        lines = (tmp_path / "out").read_text().splitlines()
        return {row["input"]["name"]: row for row in map(json.loads, lines)}

    return run


@pytest.fixture
def posting(page, site):
    def answer(request):
        name = name_in(request)
        marked = FORM % (name, "aria-invalid=true") + f"<p class=errorlist>{REFUSAL}</p>"
        return {
            "Taken": Reply(HEAD + marked),
            "Invalid": Reply(HEAD + marked, 422),
            "Broken": Reply(HEAD + "<h1>Interner Fehler</h1>", 500),
            "Expired": Reply(status=302, headers={"Location": "/login"}),
            "Unmailed": Reply(status=302, headers={"Location": "/list/unmailed"}),
        }.get(name, Reply(status=302, headers={"Location": "/list"}))

    site.route("/save", answer)
    site.page("<p class=alert-success>Eintrag angelegt</p>", "/list")
    site.page("<p class=alert-danger>Created. Email not sent</p>", "/list/unmailed")
    site.page("<title>Anmelden</title><input aria-label=Kennwort type=password>", "/login")
    page.open(FORM % ("", "required"))


@pytest.fixture
def fetching(page, site):
    def answer(request):
        status, body = {
            "Taken": (200, {"error": REFUSAL}),
            "Invalid": (422, {"error": REFUSAL}),
            "Broken": (500, {}),
            "Expired": (401, {}),
        }.get(name_in(request), (200, {}))
        site.pause(3500 * (name_in(request) == "Slow"))
        return Reply(json.dumps(body), status, {"Content-Type": "application/json"})

    site.route("/save", answer)
    site.route("/search", Reply("[]"))
    site.route("/inbox", Reply(status=503))
    page.open(BY_SCRIPT)


def test_rows_of_a_form_that_posts(posting, batch, site):
    rows = batch("Bo", "Taken", "Invalid", "Broken", "Expired", "Unmailed")
    assert [row["status"] for row in rows.values()] == [
        "succeeded",
        *["failed"] * 2,
        *["uncertain"] * 3,
    ]
    assert (rows["Bo"]["answer"], rows["Bo"]["url"]) == ("Eintrag angelegt", f"{site.url}/list")
    assert all(REFUSAL in rows[name]["error"] for name in ("Taken", "Invalid"))
    assert 'on a login form "Anmelden"' in rows["Expired"]["error"]


def test_rows_of_a_form_whose_toast_does_not_wait_for_the_answer(fetching, batch):
    rows = batch("Bo", "Slow", "Taken", "Invalid", "Expired", "Broken")
    assert [row["status"] for row in rows.values()] == [
        *["succeeded"] * 2,
        *["failed"] * 3,
        "uncertain",
    ]
    assert "POST /save was answered 500" in rows["Broken"]["evidence"]


def test_an_action_shows_its_evidence(posting, page, site):
    result = save(page, "Invalid")
    assert (result.success, result.verdict) == (False, "refused")
    [request], [field] = result.effect.requests, result.effect.invalid_fields
    assert (request.url, request.status, field.name) == (f"{site.url}/save", 422, "Name")
    assert [(each.text, each.tone) for each in result.effect.messages] == [(REFUSAL, "error")]


def test_a_model_is_shown_the_evidence(posting, session):
    model = Model([on("fill", "Name", value="Taken"), on("click", "Speichern")], done())
    webtiller.Agent("Add it", model, browser=session, use_vision=False).run_sync()
    assert "the site refused it: POST /save was answered 200" in model.requests[-1].text


def test_a_run_whose_form_was_refused_is_not_saved(posting, page, path):
    save(page, "Taken")
    with pytest.raises(webtiller.WebtillerError, match=REFUSAL):
        page.session.save_flow(path)


def test_a_dialog_whose_required_field_is_empty_is_not_sent(page):
    page.open("""<dialog><form method=dialog><input aria-label=Title required><button>Save</button></form></dialog>
      <script>$('dialog').showModal()</script>""")
    with pytest.raises(ActionExecutionError, match='"Title" is required'):
        page.do("click", "Save")


def test_a_row_that_fails_after_an_earlier_step_saved_is_uncertain(posting, page, session, path):
    save(page, "Ada")
    session.save_flow(path)
    flow = json.loads(path.read_text())
    flow["steps"] += [
        *flow["steps"][:1],
        {"action": {"type": "fill", "selector": "input", "value": "Taken"}},
        flow["steps"][-1],
    ]
    result = session.run_flow(flow, {"name": "Bo"})
    assert (result.verdict, result.uncertain) == ("refused", True)


def test_an_optional_step_that_is_taken_is_held_to_its_expectation(page, session):
    page.open("<button>Go</button>")
    step = {
        "action": {"type": "click"},
        "element": {"role": "button", "name": "Go"},
        "optional": True,
    }
    assert not session.run_flow(
        {"version": 1, "steps": [step | {"expect": {"text": "Done"}}]}
    ).success


def test_a_red_balance_is_no_error(posting, batch, site):
    def listing(_):
        owed = len(site.requests_to("/save"))
        balances = f"<p style=color:green>+{owed},50 EUR<p style=color:red>-{owed},50 EUR"
        return Reply(f"{HEAD}{balances}<p class=alert-success>Eintrag angelegt")

    site.route("/list", listing)
    assert batch("Bo")["Bo"]["status"] == "succeeded"


@pytest.mark.parametrize(
    "aside",
    [
        "setInterval(() => fetch('/aside', {method: 'POST'}), 20)",
        "on('button', 'click', () => fetch('/aside', {method: 'POST', mode: 'no-cors'}))",
    ],
    ids=["poll", "tracker"],
)
def test_a_request_beside_a_click_does_not_fail_it(page, site, aside):
    site.route("/aside", Reply(status=503))
    page.open(f"<button onclick=later(300)>Look</button><script>{aside}</script>")
    done = page.do("click", "Look")
    assert (done.verdict, done.effect.requests[0].url) == ("not_sent", site.url + "/aside")


def test_a_form_that_is_sent_a_moment_after_its_toast_is_waited_for(fetching, page, batch):
    page.open(
        BY_SCRIPT.replace(
            "const answer", "await new Promise(go => setTimeout(go, 1500)); const answer"
        )
    )
    assert [row["status"] for row in batch("Bo", "Invalid").values()] == ["succeeded", "failed"]


def test_an_answer_is_read_though_its_page_is_left(fetching, page):
    page.open(BY_SCRIPT.replace("if (error)", "location.reload(); if (false)"))
    assert save(page, "Taken").verdict == "unknown"
