"""Seeded fuzzing of jobs, assertions, features and Chrome's recordings.

Each file fails at its first step, so it is read whole and none of its damaged steps is taken.
"""

import json
import subprocess

import pytest

import webtiller
from support.fuzzer import SCALE, cases

pytestmark = pytest.mark.timeout(120 + 10 * SCALE)

JOB = """# A contact
1. search for {{email}}
if the page says “No contacts found”:
\tclick New contact
else if {{total}} is more than 1,000.5:
\tset Gift to {{gift}}
else:
\tfor each row of the invoices, on all pages:
\t\tremember the number after "Order" as {{number}}
\t\ttype {{row.Name}} in Notes
repeat until the address contains "/done":
    wait 2 seconds
expect the "Name" field to be "Åse"
"""
FEATURE = '''  @a @b
  Scenario Outline: Add <name>
    When I fill in the form with:
      | Name | <name> |
    And I fill in "Notes" with:
      """
      İki satır
      """
    Then the table should contain these rows in order:
      | Name   |
      | <name> |
    But I should not see the error "Required" next to the "Name" field

    Examples:
      | name |
      | Åse  |
'''
CLAIMS = [
    'I should see "İpek" in the second row',
    '"Ada" appears before "İpek"',
    'the "Name" field should be empty',
    'there are at least 2 "Edit" buttons',
    'the "Gift" checkbox should not be checked',
    '"Norway" is selected in the "Country" dropdown',
    "the table should have 2 rows",
]
RECORDED = [
    {"type": "setViewport", "width": 900, "height": 600, "isMobile": False},
    {"type": "click", "frame": [0], "selectors": [["aria/Save", 'aria/[role="button"]'], "text/S"]},
    {"type": "change", "value": "Åse", "selectors": [["pierce/#name"], ["xpath///input"]]},
    {"type": "scroll", "x": 0, "y": 120, "target": "main"},
    {"type": "keyDown", "key": "Shift", "timeout": 100},
    {"type": "waitForElement", "selectors": ["p"], "operator": ">=", "count": 2},
]
REFUSALS = (webtiller.FileError, webtiller.InvalidArgumentError)


def test_a_job_is_read_or_refused(form, fuzz, trying, tmp_path):
    path, variables = tmp_path / "job.steps", {"email": "a", "total": "1", "gift": "no"}
    read = 0
    for _ in cases(150):
        path.write_text(text := 'expect {{email}} is "b"\n' + fuzz.mutated(JOB))
        with trying(text, *REFUSALS):
            assert not form.session.run_flow(path, variables).success
            read += 1
    assert 10 < read < len(cases(150))


def test_an_assertion_is_judged_or_declined_and_never_acts(warm_browser, site, fuzz, trying):
    html = "<label>Name <input></label><table><tr><td>Ada<tr><td>İpek</table><button>Edit</button>"
    held = 0
    with webtiller.Session(timeout_ms=300) as session:
        session.execute(type="goto", url=site.page(html))
        before = session.observe().fingerprint
        for _ in cases(80):
            claim = fuzz.mutated(fuzz.choice(CLAIMS))
            with trying(claim, webtiller.WebtillerError):
                session.expect(claim)
                held += 1
        assert (session.observe().fingerprint, held > 0) == (before, True)


def test_a_feature_or_its_tags_are_read_or_refused(command, home, fuzz, tmp_path):
    path, statuses = tmp_path / "a.feature", set()
    for _ in cases(100):
        text = "Feature: F\n  Background:\n    Then it works\n" + fuzz.mutated(FEATURE)
        tags = fuzz.mutated("@a and not (@c or @d)") if fuzz.random() < 0.3 else "@a"
        path.write_text(text)
        arguments = [command, "test", path, "--tags=" + tags.replace("\0", "")]
        done = subprocess.run(arguments, capture_output=True, text=True)
        assert done.returncode in (1, 2), (text, tags, done.stderr)
        statuses.add(done.returncode)
    assert statuses == {1, 2}


def test_a_recording_is_read_or_refused(form, fuzz, trying, tmp_path):
    path, stop, read = tmp_path / "r.json", json.dumps({"type": "keyDown", "key": "Nope"}), 0
    for _ in cases(150):
        step = fuzz.damaged_json(fuzz.choice(RECORDED))
        path.write_text(text := f'{{"title": "T", "steps": [{stop}, {step}]}}')
        with trying(text, *REFUSALS):
            assert not form.session.run_flow(path).success
            read += 1
    assert read > 10
