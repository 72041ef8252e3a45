"""Chrome's recordings in, and Playwright's tests out."""

import json
import os
import subprocess
import sys

import pytest

import webtiller
from support.chrome import EXECUTABLE
from support.crm import Crm
from support.site import Reply

FORM = """<form method=post action=/save><label>Full name <input id=name name=name></label>
<label>Country <select id=country name=country><option value=cl>Chile<option value=no>Norway</select></label>
<button id=first type=button onclick="hear('wrong')">Delete</button><button id=save><span>Save</span></button></form>"""


def recording(url):
    save = [
        ["aria/Save", 'aria/[role="generic"]'],
        ["form > button:nth-of-type(2) > span"],
        ["text/Save"],
    ]
    return {
        "title": "Sign up",
        "steps": [
            {"type": "setViewport", "width": 900, "height": 600, "deviceScaleFactor": 1},
            {
                "type": "navigate",
                "url": url,
                "assertedEvents": [{"type": "navigation", "url": url}],
            },
            {
                "type": "click",
                "target": "main",
                "selectors": [["aria/Full name"], ["#name"]],
                "offsetX": 5,
                "offsetY": 5,
            },
            {"type": "change", "value": "Ad", "selectors": [["aria/Full name"], ["#name"]]},
            {"type": "keyDown", "key": "a"},
            {"type": "keyUp", "key": "a"},
            {"type": "change", "value": "no", "selectors": ["#gone", 'xpath///*[@id="country"]']},
            {"type": "waitForExpression", "expression": "innerWidth === 900"},
            {
                "type": "click",
                "selectors": save,
                "assertedEvents": [{"type": "navigation", "url": url + "/7"}],
            },
            {"type": "waitForElement", "selectors": ["pierce/p"], "operator": "==", "count": 2},
        ],
    }


@pytest.fixture
def replay(session, site):
    site.route("/save", Reply("", 302, {"Location": "/form/8"}))
    site.page("<p>Saved<p>Thanks", "/form/8")
    return lambda html: session.run_flow(recording(site.page(html, "/form")))


def test_a_recording_runs_as_it_is(replay, site):
    assert replay(FORM).error is None
    assert site.requests_to("/save")[0].body == b"name=Ada&country=no"


def test_it_is_checked_and_healed(replay, site):
    assert [it.change for it in replay(FORM.replace("Save", "Save changes")).healed] == [
        'the button "Save" is now the button "Save changes"'
    ]
    swapped = FORM.replace("<span>Save</span>", "<span>Delete all</span>")
    assert (replay(swapped).success, len(site.requests_to("/save"))) == (False, 1)
    site.route("/save", Reply("", 500))
    assert "500" in str(replay(FORM).error)


@pytest.mark.parametrize(
    "step",
    [
        {"type": "customStep", "name": "x"},
        {"type": "emulateNetworkConditions", "latency": 1},
        {"type": "click", "selectors": ["a"], "button": "auxiliary"},
        {"type": "change", "selectors": ["input"], "value": "C:\\fakepath\\a.txt"},
        {"type": "waitForElement", "selectors": ["a"], "properties": {"id": "a"}},
        {"type": "hover"},
        {"type": "swipe"},
    ],
)
def test_a_step_that_cannot_be_honoured_is_refused_by_name(session, site, step):
    steps = [{"type": "navigate", "url": site.url}, step]
    with pytest.raises(
        webtiller.InvalidArgumentError, match=rf"step 2 \({step['type']}\) cannot be run"
    ):
        session.run_flow({"title": "", "steps": steps})
    assert site.requests == []


def test_repairs_never_replace_the_recording(replay, run, site, tmp_path):
    text = json.dumps(recording(site.page(FORM.replace("Save", "Save changes"), "/form")))
    (tmp_path / "chrome.json").write_text(text)
    assert "Chrome's recording" in run("replay", "chrome.json", "--save-repairs", status=2)
    assert (tmp_path / "chrome.json").read_text() == text


@pytest.fixture
def under_playwright(run, tmp_path):
    launch = f"import pytest\n@pytest.fixture(scope='session')\ndef browser_type_launch_args(): return dict(executable_path={EXECUTABLE!r})"
    (tmp_path / "conftest.py").write_text(launch)

    def test(flow, **variables):
        (tmp_path / "test_it.py").write_text(run("replay", flow, "--playwright"))
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q"],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )

    return test


def test_an_exported_flow_passes_under_playwright_and_fails_with_the_site(
    session, site, tmp_path, under_playwright
):
    site.route("/save", Reply("{}"))
    send = "fetch('/save', {method: 'POST', body: [who, $('input').value, $('select').value, $('[type=checkbox]').checked]}).then(it => $('p').textContent = it.ok ? 'Order 12 saved' : 'No')"
    rows = "".join(
        f"<tr><td>{it}<td><button onclick=\"window.who = '{it}'\">Pick</button>"
        for it in ("Ann", "Ann Lee", "Bob")
    )
    frame = site.page(f"""<table><tr><th>Name<th>Do{rows}</table><label>Note "A" * <input></label><label>Size <select><option>S<option>L</select></label>
      <label><input type=checkbox>Gift</label><button onclick="confirm('Sure?') && {send}">Save</button><p role=status></p>""")
    session.execute(
        type="goto", url=site.page(f"<iframe src={frame} width=900 height=500></iframe>")
    )
    for step in [
        "click Pick in the row of {{who}}",
        "type {{note}} in Note",
        "choose L from Size",
        "tick Gift",
        "click Save",
    ]:
        session.act(step, variables={"who": "Bob", "note": "first"})
    session.save_flow(tmp_path / "order.json")
    done = under_playwright("order.json", who="Ann", note='it\'s "new"')
    assert (done.returncode, site.requests_to("/save")[-1].body) == (
        0,
        b'Ann,it\'s "new",L,true',
    ), done.stdout
    assert "get_by_role" in (tmp_path / "test_it.py").read_text()
    site.route("/save", Reply("", 500))
    assert under_playwright("order.json", who="Ann", note="x").returncode == 1


def test_an_exported_job_takes_its_branches(session, site, run, tmp_path, under_playwright):
    crm = Crm(site)
    job = crm.job(
        tmp_path,
        'go to URL/contacts\nsearch for {{email}}\nif the page says "No contacts found":\n  click New contact\n  type {{email}} in Email\nelse:\n  click {{email}}\ntype {{phone}} in Phone\nclick Save\nexpect the page to say "Contact saved"',
    )
    assert "job.steps:2" in run("replay", job, "--playwright", status=2)
    for phone in ("555-1", "555-2"):
        assert session.run_flow(job, {"email": "new@x.example", "phone": phone}).success
    done = under_playwright(job, email="other@x.example", phone="555-3")
    assert done.returncode == 0, done.stdout
    assert [it["phone"] for it in crm.contacts.values() if it["email"] == "other@x.example"] == [
        "555-3"
    ]


def test_a_change_means_what_chrome_meant(session, site):
    url = site.page(
        "<select><option value=2>1<option value=1>2</select><input type=checkbox id=offcanvas value=yes><textarea></textarea><p hidden>"
    )
    steps = [
        {"type": "navigate", "url": url},
        {"type": "change", "selectors": ["select"], "value": "1"},
        {"type": "click", "selectors": ["#offcanvas"]},
        {"type": "change", "selectors": ["#offcanvas"], "value": "yes"},
        {"type": "change", "selectors": ["textarea"], "value": "Hi {{name}}"},
        {"type": "waitForElement", "selectors": ["p"], "visible": False},
    ]
    assert session.run_flow({"steps": steps}).error is None
    assert session.evaluate_js("[$('select').value, offcanvas.checked, $('textarea').value]") == [
        "1",
        True,
        "Hi {{name}}",
    ]
    in_a_pop_up = {"type": "click", "target": site.url, "selectors": ["#offcanvas"]}
    assert not session.run_flow({"steps": [in_a_pop_up]}).success
