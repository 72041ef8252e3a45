"""One policy and one mask, whichever way a command comes in."""

import logging
import subprocess
from pathlib import Path

import pytest

import webtiller
from support.canaries import assert_absent
from support.front_ends import AUDIENCES, CATALOG, SECRET, FrontEnds

PAGE = f"""<title>{SECRET}</title><p>Your code: {SECRET}</p><label>Code <input></label>
<select aria-label=Codes><option>{SECRET}</select><input type=file aria-label=Scan>
<table><tr><th>Code<tr><td>{SECRET}</table><button data-code={SECRET}>Use {SECRET}</button>
<script>console.log("{SECRET}"); fetch("/?{SECRET}")</script>"""
# What each command that changes nothing needs to read that page. A new one must be added here.
READINGS = {
    "observe": {},
    "scrape": {},
    "dropdown_options": {"id": "select"},
    "search_page": {"pattern": "Your code"},
    "find_elements": {"selector": "button", "attributes": ["data-code"]},
    "read_table": {},
    "rows": {},
    "console": {},
    "requests": {},
    "har": {},
    "locate": {"query": {"role": "combobox", "name": "Codes"}},
}
WITHOUT_PAGE_TEXT = {
    "check",
    "choose",
    "get_selector",
    "get_cookies",
    "read_file",
    "read_csv",
    "done",
    "expect",
    "route",
    "unroute",
}
# These have tests of their own: a picture is blanked, a PDF refused, and a model's input masked.
TESTED_APART = {"screenshot", "picture", "pdf", "extract"}


@pytest.mark.parametrize("front_end", AUDIENCES)
def test_the_same_guards_hold(front_end, command, site, home, warm_browser):
    reading = {it["name"]: it["to"].split() for it in CATALOG if it["changes"] == "nothing"}
    assert set(reading) == {*READINGS, *WITHOUT_PAGE_TEXT, *TESTED_APART}
    audience = AUDIENCES[front_end]
    is_the_owner, is_a_model = audience == "local", audience not in ("local", "http")
    upload = {"selector": "[type=file]", "file_path": __file__}
    cases = [(name, it, "{{PIN}}") for name, it in READINGS.items() if audience in reading[name]]
    cases += [
        ("goto", {"url": site.other_url}, "_domains"),
        ("goto", {"url": f"{site.url}/?code={{{{PIN}}}}"}, "placeholder is filled"),
        (
            "upload_file",
            upload,
            "Uploaded" if is_the_owner else "outside" if is_a_model else "only its own",
        ),
        ("fill", {"selector": "input:not([type])", "value": "{{PIN}}"}, "Filled"),
        (
            "find_elements",
            {"selector": "[data-code^=h]"},
            "may not compare" if is_a_model else "{{PIN}}",
        ),
        (
            "evaluate_js",
            {"code": "document.title"},
            {"mcp": "no action"}.get(audience, "may not run" if is_a_model else "{{PIN}}"),
        ),
        (
            "goto",
            {"url": Path(__file__).with_name("conftest.py").as_uri()},
            "Opened" if is_the_owner else "only http",
        ),
    ]

    told = getattr(FrontEnds(command, site.page(PAGE)), front_end)([case[:2] for case in cases])

    assert_absent([SECRET], told)
    assert [
        (case, text) for case, text in zip(cases, told, strict=True) if case[2] not in text
    ] == []


def test_a_remote_caller_is_offered_nothing_that_names_a_file(command, home, tmp_path):
    path = str(tmp_path / "taken.json")
    calls = [
        ("save_storage_state", {"path": path}),
        ("save_flow", {"path": path}),
        ("run_flow", {"path": path}),
        ("set_cookies", {"cookie_file": path}),
    ]
    told = FrontEnds(command, "about:blank").http(calls)
    assert all("there is no action" in text or "has no field" in text for text in told), told
    assert not Path(path).exists()


def test_the_log_goes_to_logging_and_is_masked(site, warm_browser, caplog):
    with webtiller.Session(sensitive_data={"PIN": SECRET}) as session:
        session.execute(type="goto", url=site.page(PAGE))
        assert caplog.messages == []
        with caplog.at_level(logging.DEBUG, "webtiller"):
            session.act(f"type {SECRET} in Code")
    assert any("type {{PIN}} in Code" in line for line in caplog.messages), caplog.messages
    assert {record.name for record in caplog.records} == {"webtiller"}
    assert_absent([SECRET], caplog.messages)


def test_verbose_logs_to_stderr_and_is_off_by_default(command, site, home):
    def run(*flags):
        arguments = [command, "observe", site.page("<p>Hello"), *flags]
        return subprocess.run(arguments, capture_output=True, text=True, check=True)

    quiet, verbose = run(), run("--verbose")
    assert (quiet.stderr, quiet.stdout) == ("", verbose.stdout)
    assert "goto took" in verbose.stderr
