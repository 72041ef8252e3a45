"""Sessions, runs and their ends."""

import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.canaries import assert_absent
from support.driver import wait_until
from support.model import done, python
from support.snapshots import FORMATS

ACCEPTED = {"verdict": True}
SAVE = {
    "action": [{"type": "fill", "id": "I1", "value": "{{name}}"}, {"type": "click", "id": "B1"}]
}


def waiting(milliseconds):
    return {"action": [{"type": "wait", "time_ms": milliseconds}]}


def test_steps_questions_and_flows(server, form, saved):
    session = server.session()
    server.execute(session, type="goto", url=form)
    acted = server.call(
        "POST",
        f"{session}/page/act",
        {
            "instruction": "type {{name}} in Name and click Save",
            "variables": {"name": "Ada"},
            "max_steps": 5,
        },
    )
    assert (acted["success"], [step["status"] for step in acted["steps"]]) == (
        True,
        ["executed", "executed", "done"],
    )
    assert (
        server.call("POST", f"{session}/page/check", {"question": 'Does the page say "Saved"?'})[
            "probability"
        ]
        > 0.5
    )
    assert (
        server.call(
            "POST",
            f"{session}/page/choose",
            {"question": "What is the name set to?", "options": ["Bob", "Ada"]},
        )["choice"]
        == "Ada"
    )
    flow = server.call("POST", f"{session}/flow", {})
    replayed = server.call(
        "POST", f"{server.session()}/flow/run", {"flow": flow, "variables": {"name": "Bob"}}
    )
    assert (replayed["success"], replayed["confirmation"], saved()) == (
        True,
        "Saved",
        ["Ada", "Bob"],
    )


def test_a_code_agent(server, providers, form):
    cell = python("title = await evaluate('document.title')\nawait done(title)")
    providers.script = [cell, {"reasoning": "It is done", "verdict": True}]
    outcome = server.outcome(server.start(server.session(), "code-agents", url=form))
    assert (outcome["answer"], outcome["notebook"]["namespace"]) == (
        "Contact",
        {"title": "Contact"},
    )


def test_a_secret_is_in_no_reply_request_or_stored_file(server, providers, form, saved, home):
    providers.script = [SAVE, {"action": [done("I typed {{name}}")]}, ACCEPTED]
    session = server.session(sensitive_data={"name": "hunter2-Zq9"})
    outcome = server.outcome(server.start(session, url=form, task="Save hunter2-Zq9"))
    assert saved() == ["hunter2-Zq9"]
    assert_absent(
        saved(), outcome, server.call("POST", f"{session}/page/observe", {}), providers.calls, home
    )


def test_after_a_kill_finished_runs_are_whole_and_the_others_say_so(serve, providers, form):
    server = serve()
    providers.script = [SAVE, {"action": [done()]}, ACCEPTED, waiting(0), waiting(30_000)]
    session = server.session()
    finished = server.start(session, url=form, variables={"name": "Ada"})
    before = server.outcome(finished)
    cut_off = server.start(session)
    wait_until(lambda: server.call("GET", cut_off)["steps"])
    server.kill()

    server = serve()
    after = server.call("GET", cut_off)
    assert (server.call("GET", finished), len(before["steps"])) == (before, 3)
    assert (after["status"], after["success"], after["interrupted"], len(after["steps"])) == (
        "closed",
        False,
        True,
        1,
    )
    assert server.call("GET", session)["status"] == "error"
    assert server.request("POST", f"{session}/page/observe", {}).status_code == 410


def test_a_second_server_does_not_take_the_state(server, command):
    second = subprocess.run([command, "serve", "--port=0"], capture_output=True, text=True)
    assert (second.returncode, "another server" in second.stderr) == (2, True)


@pytest.mark.parametrize(("drain", "success"), [("30", True), ("0", False)])
def test_sigterm_lets_runs_end_within_a_limit(serve, providers, drain, success):
    server = serve("--drain", drain)
    providers.script = [waiting(0), waiting(1500), {"action": [done()]}, ACCEPTED]
    run = server.start(server.session())
    wait_until(lambda: server.call("GET", run)["steps"])
    server.process.send_signal(signal.SIGTERM)
    if success:
        wait_until(lambda: server.request("POST", "/sessions/start", {}).status_code == 503)
    assert server.process.wait(30) == 0
    outcome = serve().call("GET", run)
    assert (outcome["success"], outcome["interrupted"]) == (success, False)


def test_idle_and_overlong_sessions_are_closed(server, providers):
    providers.script = [waiting(30_000)]
    busy = server.session(idle_timeout_minutes=0.02, max_duration_minutes=0.1)
    run = server.start(busy)
    idle = server.session(idle_timeout_minutes=0.02)
    wait_until(lambda: server.call("GET", idle)["status"] == "timed_out")
    assert server.call("GET", busy)["status"] == "active"
    assert (server.outcome(run)["success"], server.call("GET", busy)["status"]) == (
        False,
        "timed_out",
    )


def test_limits_are_refused(serve, providers):
    server = serve("--max-sessions=3", "--max-runs=1", "--max-queued-runs=1")
    providers.script = [waiting(30_000), {"action": [done(success=False)]}]
    sessions = [server.session() for _ in range(3)]
    running = server.start(sessions[0])
    wait_until(lambda: providers.calls)
    queued = server.start(sessions[1])
    again = [
        server.request("POST", "/agents/start", {"session_id": each.split("/")[-1], "task": "More"})
        for each in (sessions[0], sessions[2])
    ]
    assert [each.status_code for each in again] == [409, 429]
    assert server.request("POST", "/sessions/start", {}).status_code == 429
    assert server.request("POST", "/vaults/create", {"name": "x" * (2 << 20)}).status_code == 413
    assert len(providers.calls) == 1
    assert server.call("DELETE", f"{running}/stop")["status"] == "closed"
    assert server.outcome(queued)["answer"] == "Finished"
    server.call("DELETE", f"{sessions[2]}/stop")
    server.session()


def test_thirty_sessions_at_once_keep_their_cookies_apart(server, site):
    url = site.page("Hello")

    def visit(number):
        session = server.session(timeout_ms=60_000)
        server.execute(session, type="goto", url=url)
        server.execute(session, type="evaluate_js", code=f"document.cookie = 'n{number}=1'")
        return session

    with ThreadPoolExecutor(30) as pool:
        sessions = list(pool.map(visit, range(30)))
        jars = pool.map(
            lambda session: server.call("GET", f"{session}/cookies")["cookies"], sessions
        )
        assert [[cookie["name"] for cookie in jar] for jar in jars] == [
            [f"n{number}"] for number in range(30)
        ]


def test_a_database_of_version_1_opens(serve, home):
    (home / "server").mkdir(parents=True)
    with closing(sqlite3.connect(home / "server/state.sqlite3")) as database:
        database.executescript((FORMATS / "database-1.sql").read_text())
    server = serve()
    run = server.call("GET", "/agents/11eb821d013a033f2c6ba28ef04e141b")
    assert (run["task"], run["answer"], len(run["steps"]), run["usage"]["calls"]) == (
        "Do it",
        "Finished",
        2,
        3,
    )
    assert server.call("GET", f"/sessions/{run['session_id']}")["status"] == "closed"


def test_a_field_that_would_be_ignored_is_refused(serve, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    server = serve()
    session = server.session(solve_captchas=True, proxies=True, block_ads=True, auth_ids=[])
    agent = {"session_id": session.split("/")[-1], "task": "Do it"}
    click = {"type": "click", "selector": "button"}
    for path, usual, field, named in [
        ("/sessions/start", {}, {"allowed_domain": ["example.com"]}, "allowed_domain"),
        ("/sessions/start", {}, {"headless": False}, "headless"),
        ("/sessions/start", {}, {"proxies": True}, "WEBTILLER_PROXY"),
        ("/sessions/start", {}, {"advanced_stealth": True}, "advanced_stealth"),
        ("/agents/start", agent, {"sensitive_data": {"pin": "1234"}}, "sensitive_data"),
        ("/agents/start", agent, {"interpreter": "sandbox"}, "interpreter"),
        ("/agents/start", agent, {"reasoning_model": "gemini/gemini-3.5-flash"}, "GEMINI_API_KEY"),
        (f"{session}/page/execute", click, {"force": True}, "force"),
        (f"{session}/page/execute", {"type": "reload"}, {"timeout": 5}, "timeout"),
        (f"{session}/page/observe", {}, {"instructions": "Find it"}, "instructions"),
        (f"{session}/page/act", {"instruction": "click Save"}, {"dryrun": True}, "dryrun"),
    ]:
        response = server.request("POST", path, usual | field)
        assert (response.status_code // 100, named in response.text) == (4, True), response.text


def test_dialogs_are_answered_as_asked_and_an_action_has_its_verdict(server, site):
    session = server.session(dialogs="dismiss")
    server.execute(
        session, type="goto", url=site.page("<button onclick=confirm('Sure?')>Go</button>")
    )
    result = server.execute(session, type="click", selector="button")
    assert (result["verdict"], result["effect"]["dialogs"][0]["accepted"]) == ("not_sent", False)
