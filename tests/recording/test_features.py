"""`webtiller test`, and the pytest plugin."""

import html
import json
import subprocess
import sys
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest

import webtiller
from support.driver import Driver
from support.site import HEAD, Reply

FORM = """<title>New contact</title><form method=post><div><label>Name <input name=name></label>ERROR</div>
<div><label>Team <select name=team><option>Sales<option>Legal</select></label></div>
<div><label><input type=checkbox name=news> News</label></div><div><label>Notes <textarea name=notes></textarea></label></div><button>Save</button></form>"""
FEATURE = '''@contacts
Feature: Contacts
  Background:
    Given I am on "/new"

  Scenario Outline: Add <name>
    When I fill in the form with:
      | Name | <name> |
      | Team | <team> |
      | News | yes    |
    And I fill in "Notes" with:
      """
      click Save, then "quote"
      """
    Then the "News" checkbox should be checked
    When I click "Save"
    Then the table should contain exactly:
      | Name   | Team   |
      | <name> | <team> |
    And the title should be "Contacts"

    Examples:
      | name         | team  |
      | Ada          | Legal |
      | Bo "<b>" Lee | Sales |

  @negative
  Scenario: A name is needed
    When I click "Save"
    Then I should see the error "Give a name" next to the "Name" field
'''


@pytest.fixture
def test(run, site, tmp_path):
    def answer(request):
        sent = {name: html.escape(it) for name, (it,) in parse_qs(request.body.decode()).items()}
        if "name" in sent:
            return Reply(
                f"<title>Contacts</title><p class=success>Saved</p><table><tr><th>Name<th>Team<tr><td>{sent['name']}<td>{sent['team']}</table>"
            )
        error = "<p class=error>Give a name</p>" * (request.method == "POST")
        return Reply(
            HEAD + FORM.replace("ERROR", error).replace("Save", test.button), 422 if error else 200
        )

    def test(text, *flags, status=0):
        (tmp_path / "a.feature").write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("test", ".", "--url", site.page(""), "--timeout-ms=3000", *flags, status=status)

    test.button = "Save"
    site.route("/new", answer)
    return test


def test_a_field_that_is_left_blank_must_be_blank(test):
    feature = 'Feature: A\nScenario: B\nGiven I am on "/new"\n{}\nWhen I leave "Name" blank'.format
    assert "1 passed" in test(feature(""))
    assert "1 failed" in test(feature('When I type "Ada" in "Name"'), status=1)


def test_backgrounds_outlines_tables_and_tags(test, site):
    assert "3 scenarios: 3 passed" in test(FEATURE)
    assert any(b"notes=click+Save%2C+then+%22quote%22" in it.body for it in site.requests)
    as_notepad_saves_it = FEATURE.replace("\n", "\r\n").encode("utf-16")
    assert "1 scenario: 1 passed" in test(as_notepad_saves_it, "--tags=@contacts and @negative")
    names = [
        json.loads(line).get("name")
        for line in test(FEATURE, "--json", "--concurrency=1").splitlines()
    ]
    assert names == ["Add Ada", 'Add Bo "<b>" Lee', "A name is needed", None]


def test_a_healed_step_is_reported_and_frozen_fails_it_untaken(test, site, tmp_path):
    feature = 'Feature: F\nScenario: S\nGiven I go to "/new"\nWhen I type "A" in Name\nAnd I click Save\nThen I see "Saved"'
    test(feature)
    test.button, lock = "Save changes", (tmp_path / "a.feature.lock").read_text()
    site.requests.clear()
    assert "needs a repair" in test(feature, "--frozen", status=1)
    assert (
        [it.body for it in site.requests_to("/new")],
        (tmp_path / "a.feature.lock").read_text(),
    ) == ([b""], lock)
    assert "healed line 5" in test(feature)
    assert "healed" not in test(feature, "--frozen")


@pytest.mark.parametrize(
    "step",
    [
        "Then it works",
        "Then I should be logged in",
        "Given there are contacts",
        'Then I see "New contact" or "Old"',
    ],
)
def test_what_is_not_understood_is_an_error_and_nothing_runs(test, site, tmp_path, step):
    assert "not understood" in test(
        f'Feature: F\nScenario: S\nGiven I go to "/new"\n{step}', "--junit=r.xml", status=1
    )
    assert (ElementTree.parse(tmp_path / "r.xml").getroot().get("errors"), site.requests) == (
        "1",
        [],
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Feature: F",
        'Feature: F\nScenerio: A\nThen I see "A"\nScenario: S\nThen I see "B"',
        'Feature: F\nScenario: S\nThn the table should have 9 rows\nThen I see "B"',
        'Feature: F\nScenario Outline: S\nThen I do not see "<nmae>"\nExamples:\n|name|\n|A|',
        "Feature: F\nScenario: S",
        'Feature: F\nScenario: S\nwhen I click "A"\nThen I see "B"',
        'Feature: F\nScenario: S\nGiven I go to "/"\nThn I see "B"',
    ],
)
def test_a_file_that_would_skip_a_step_is_refused(test, text):
    assert "a.feature" in test(text, status=2)


def test_scenarios_share_no_cookies_and_assertions_wait(test, site):
    site.page(
        "<p>Before: <script>document.write(document.cookie || 'none'); document.cookie = 'a=1'; setTimeout(() => document.title = 'Late', 1500)</script>",
        "/a",
    )
    assert "2 passed" in test(
        "Feature: F\n"
        + 'Scenario: S\nGiven I visit "/a"\nThen the "Before" is "none"\nAnd the title is "Late"\n'
        * 2,
        "--concurrency=1",
    )


def test_a_breakdown_is_no_expected_refusal(test, site):
    site.route(
        "/a",
        lambda request: Reply(
            "<form method=post><button>Go</button></form>", 500 if request.method == "POST" else 200
        ),
    )
    assert "500" in test(
        'Feature: F\nScenario: S\nGiven I visit "/a"\nWhen I click Go\nThen I should not see "Error"',
        status=1,
    )


def test_a_failures_evidence_is_in_junit_and_in_the_report(test, site, session, tmp_path):
    site.page(
        "<title>A</title><script>console.error('<img src=x> broke\\x01'); fetch('/gone')</script>",
        "/a",
    )
    scenario = 'Scenario: {}\nGiven I visit "/a"\nThen the title should be "{}"\n'
    told = test(
        "Feature: F\n" + scenario.format("Good", "A") + scenario.format("Bad <b>", "B"),
        "--junit=r.xml",
        "--report=r.html",
        status=1,
    )
    assert 'a.feature:7 (the title should be "B")' in told
    assert 'the page has "A"' in told
    good, bad = ElementTree.parse(tmp_path / "r.xml").iter("testcase")
    assert (len(good), bad.get("name"), "/gone 404" in bad.find("failure").text) == (
        0,
        "Bad <b>",
        True,
    )

    page = Driver(session, site)
    session.execute(type="goto", url=(tmp_path / "r.html").as_uri())
    assert all(
        text in page.text for text in ["Bad <b>", "a.feature:7", "<img src=x> broke", "/gone 404"]
    )
    assert (page.js("[...document.images].map(it => it.naturalWidth)"), "Good" in page.text) == (
        [1280],
        False,
    )
    for key in ("Tab", "Enter"):
        session.execute(type="press_key", key=key)
    assert "Good" in page.text


def test_the_pytest_plugin_keeps_a_failures_evidence(site, home, tmp_path):
    url = site.page("<title>A</title><script>console.error('broke'); fetch('/gone')</script>")
    (tmp_path / "test_it.py").write_text(f"""import pytest
@pytest.mark.parametrize("title", "AB")
def test_title(session, expect, title):
    session.execute(type="goto", url={url!r})
    expect("the title is {{{{title}}}}", title=title)
""")
    flags = ["-p", "webtiller.pytest_plugin", "-p", "no:playwright"]
    told = subprocess.run(
        [sys.executable, "-m", "pytest", *flags], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    assert all(
        text in told
        for text in ["1 failed, 1 passed", "AssertionError", "error: broke", "/gone 404"]
    ), told
    assert sorted(it.name for it in tmp_path.glob("test-results/*/*")) == [
        "page.png",
        "requests.har",
    ]


PAGE = """<h1>Orders</h1><div role=alert class=alert-danger>Profile not saved</div><p>Payment<p>failed attempts: 0<p>Balance: -50
<p style="opacity: 0">Ghost<div style="height: 0; overflow: hidden">Folded</div><h2>Billing</h2><p>Visa<h2>Shipping</h2><p>Express
<h2>Active</h2><table><tr><th>Name<th>Status<tr><td>Ada<td>Paid<tr><td>Bo<td>Due</table>
<h2>Archived</h2><table><tr><th>Name<th>Status<tr><td>Cy<td><button>Restore</button></table>
<div><label>Name <input></label></div><label>Team <select><option>Sales<option>Ops</select></label><button onclick=hear(1)>Close</button>"""


@pytest.mark.parametrize(
    ("truth", "lie"),
    [
        (
            'the "Archived" table should have a row for "Cy"',
            'the "Active" table should have a row for "Cy"',
        ),
        (
            'I see the "Restore" button in the "Archived" table',
            'I see the "Restore" button in the "Active" table',
        ),
        ('the "Active" table should have 2 columns', 'the "Active" table should have 2 errors'),
        ("I should see an error message", "I should see a success message"),
        ('I see the error "Profile not saved"', 'I see the error "Orders"'),
        ('I see "not saved"', 'I see "saved"'),
        ('I see "Payment failed attempts: 0"', 'I see "Payment failed"'),
        ('I see "-50" next to "Balance"', 'I see "50" next to "Balance"'),
        ('"Ghost" is not visible', '"Folded" is visible'),
        ('I see "Visa" in the "Billing" section', 'I see "Express" in the "Billing" section'),
        ('the "Status" column should contain "Paid"', 'the "Status" column should be "Paid"'),
        (
            'the "Team" dropdown should not contain "Legal"',
            'the "Team" dropdown should not contain "Ops"',
        ),
        ("Close button is visible", 'I see the error "Name" next to the "Name" field'),
    ],
)
def test_an_assertion_that_is_nearly_true_fails(site, warm_browser, truth, lie):
    with webtiller.Session(timeout_ms=2000) as session:
        session.execute(type="goto", url=site.page(PAGE))
        session.expect(truth)
        with pytest.raises(webtiller.ActionError, match="does not hold"):
            session.expect(lie)


def test_an_assertion_never_acts_and_a_missing_page_bears_out_no_denial(test, site):
    site.page(PAGE, "/a")
    scenario = 'Scenario: S\nGiven I am on "{}"\nThen {}\n'
    assert "2 failed" in test(
        "Feature: F\n"
        + scenario.format("/a", "Close button is hidden")
        + scenario.format("/gone", 'I should not see "Ada"'),
        status=1,
    )
