"""The viewer, in a real browser."""

import os
import threading
import webbrowser
from pathlib import Path

import pytest

import webtiller
from support.driver import Driver, wait_until
from support.model import Model, done
from support.site import Reply

HOSTILE = "<img src=x onerror=alert(1)>"
WAITING = {"next_goal": HOSTILE, "action": [{"type": "wait", "time_ms": 200}]}


def shows(page, text):
    wait_until(lambda: text in page.text, seconds=30)


def keep_picture(page, name):
    """For a person to look at, with `VIEWER_PICTURES=folder`."""
    if folder := os.environ.get("VIEWER_PICTURES"):
        Path(folder, f"{name}.png").write_bytes(page.session.screenshot(format="png"))


def test_a_run_is_watched_paused_stopped_and_kept(server, providers, page, form):
    providers.script = [WAITING] * 150
    session = server.session()
    run = server.start(session, url=form, task=f"Find {HOSTILE}", max_steps=150)
    page.session.execute(type="goto", url=server.banner["viewer_url"])
    shows(page, "tokens · $")
    wait_until(lambda: page.js("document.querySelector('img').naturalWidth") == 1280)
    page.do("click", "Pause")
    shows(page, "Paused")
    keep_picture(page, "live")
    assert (HOSTILE in page.text, page.js("document.images.length")) == (True, 1)
    page.do("click", "Stop")
    assert "stopped" in server.outcome(run)["answer"]
    server.call("DELETE", f"{session}/stop")
    shows(page, "Stopped")
    wait_until(lambda: page.js("document.querySelector('#steps b')?.textContent") == "Opening")
    keep_picture(page, "past")


def state(page):
    return page.js("document.querySelector('#state').textContent")


def reaches(page, wanted):
    wait_until(lambda: state(page) == wanted, seconds=30)


def focus(page):
    return page.js("document.activeElement.id || document.activeElement.textContent")


def take_over(page):
    shows(page, "Take over")
    page.do("click", "Take over")
    reaches(page, "You have control")
    wait_until(lambda: page.js("document.querySelector('img').naturalWidth"))


def press(page, *keys):
    for key in keys:
        page.session.execute(type="press_key", key=key)


@pytest.fixture
def watched(page, monkeypatch):
    """A session of this process, with its viewer open in the test's own."""
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    with webtiller.Client().Session(open_viewer=True) as session:
        page.session.execute(type="goto", url=opened[0])
        yield session


def test_a_person_takes_over_the_mouse_and_keyboard(watched, page, site, tmp_path):
    watched.execute(
        type="goto",
        url=site.page(
            "<body style=margin:0><form onsubmit='hear(q.value); return false'><input name=q style='position:fixed;left:600px;top:300px;width:80px;height:120px'></form>"
        ),
    )
    agent = webtiller.Client().Agent(
        session=watched,
        reasoning_model=Model(lambda _: done() if watched.evaluate_js("heard") else WAITING),
        max_steps=150,
        use_vision=False,
    )
    agent.start("Wait for the login")
    shows(page, "Running")
    take_over(page)
    # The click comes while the next picture is loading.
    page.js("""for (const type of ['mousedown', 'mouseup'])
      addEventListener(type, ({target}) => void (target.src += '#'), true)""")
    page.session.execute(type="click", selector="img")
    for key in ["A", "d", "x", "Backspace", "a", "Enter"]:
        page.session.execute(type="press_key", key=key)
    assert wait_until(lambda: watched.evaluate_js("heard")) == ["Ada"]
    assert agent.status().status == "active"
    page.do("click", "Hand back")
    assert agent.wait(30).success
    watched.save_flow(tmp_path / "flow.json")
    assert watched.run_flow(tmp_path / "flow.json").success
    assert watched.evaluate_js("heard") == ["Ada"]


MIDDLE = "style='position:fixed;left:500px;top:300px;width:280px;height:120px'"


@pytest.fixture
def taken(watched, page, site):
    """Takes over a page whose element at MIDDLE is in the middle of the picture."""

    def take(html, action="click"):
        watched.execute(type="goto", url=site.page(html.replace("MIDDLE", MIDDLE)))
        take_over(page)
        page.session.execute(type=action, selector="img")

    return take


def address(page):
    return page.js("document.querySelector('#address').value")


def test_a_new_tab_shows_and_the_toolbar_works(taken, page, site):
    first, second = site.page("", "/first"), site.page("", "/second")
    taken("<a href=/first target=_blank MIDDLE>Open</a>")
    wait_until(lambda: address(page) == first)
    page.do("fill", "Address", value=second, press_enter=True)
    wait_until(lambda: site.requests_to("/second") and second[7:] in page.names)
    page.do("click", "Back")
    wait_until(lambda: address(page) == first)
    page.session.execute(type="click", selector="#tabs span:first-child button")
    wait_until(lambda: "/page" in address(page))
    page.do(
        "fill", "Address", value="file:///etc/hostname", press_enter=True, raise_on_failure=False
    )
    shows(page, "only web addresses")


def test_an_option_is_picked_with_the_mouse(taken, page, watched):
    taken(
        "<select onchange=hear(value) MIDDLE><option>Red<option disabled>Gone<option>Blue</select>"
    )
    wait_until(lambda: "Blue" in page.names)
    page.do("click", "Blue")
    assert wait_until(lambda: watched.evaluate_js("heard")) == ["Blue"]


def test_a_right_click_is_no_click(taken, watched):
    taken(
        "<button onclick=hear('click') onmouseup=hear(event.button) MIDDLE>Pay</button>",
        "right_click",
    )
    assert wait_until(lambda: watched.evaluate_js("heard")) == [2]


@pytest.mark.parametrize(("button", "heard"), [("OK", "Ada"), ("Cancel", None)])
def test_the_person_answers_a_dialog(taken, page, watched, button, heard):
    taken("<button onclick=\"hear(prompt('Who?'))\" MIDDLE>Ask</button>")
    shows(page, "The page says: Who?")
    page.do("fill", "Your answer", value="Ada")
    page.do("click", button)
    wait_until(lambda: "Who?" not in page.text)
    assert watched.evaluate_js("heard") == [heard]


def test_a_file_chooser_is_explained(taken, page):
    taken("<input type=file MIDDLE>")
    shows(page, "asks for a file")


def test_composed_text_copying_and_the_way_out(taken, page, watched):
    taken("<input MIDDLE>")
    page.js("""navigator.clipboard.writeText = async text => window.copied = text;
      const keys = document.querySelector('#keys');
      for (const text of ['に', '日本']) { keys.value = text; keys.dispatchEvent(new InputEvent('input', {isComposing: true})) }
      keys.dispatchEvent(new CompositionEvent('compositionend'))""")
    press(page, "Control+a", "Control+c")
    assert wait_until(lambda: page.js("window.copied")) == "日本"
    press(page, "F2")
    assert focus(page) == "take"
    press(page, "Enter")
    reaches(page, "Open")


def test_an_action_that_was_decided_before_a_take_over_is_not_run(watched, page, site):
    watched.execute(type="goto", url=site.page(f"<input aria-label=Name {MIDDLE}>"))
    asked, answers = threading.Event(), threading.Event()

    def reply(_):
        if asked.is_set():
            return done()
        asked.set()
        answers.wait(60)
        return {"action": [{"type": "fill", "selector": "input", "value": "the agent's"}]}

    agent = webtiller.Client().Agent(
        session=watched, reasoning_model=Model(reply), use_vision=False
    )
    agent.start("Fill it")
    assert asked.wait(30)
    take_over(page)
    page.session.execute(type="click", selector="img")
    press(page, "x")
    answers.set()
    page.do("click", "Hand back")
    agent.wait(30)
    assert watched.evaluate_js("$('input').value") == "x"
    shows(page, "Not run: fill")
    shows(page, "a person worked on the page")


def test_a_pause_is_not_counted_in_a_step(session):
    def reply(_):
        agent.pause()
        threading.Timer(3, agent.resume).start()
        return done()

    agent = webtiller.Agent(
        "Do it", Model(reply), browser=session, use_judge=False, use_vision=False
    )
    assert agent.run_sync().total_duration_seconds() < 3


@pytest.fixture
def running(server, providers, page, form):
    """The viewer, on a run that goes on and on."""
    providers.script = [WAITING] * 300
    run = server.start(server.session(), url=form, task="First task", max_steps=150)
    page.session.execute(type="goto", url=server.banner["viewer_url"])
    reaches(page, "Running")
    return run


def test_control_is_one_windows_and_lasts_through_a_reload(running, server, page, site):
    take_over(page)
    server.session()
    page.session.execute(type="reload")
    reaches(page, "You have control")
    shows(page, "Paused ·")
    with webtiller.Session() as second:
        other = Driver(second, site)
        second.execute(
            type="goto", url=f"{server.banner['viewer_url']}#runs/{running.split('/')[-1]}"
        )
        reaches(other, "Another window has control")
        other.do("click", "Resume")
    reaches(page, "Running")
    shows(page, "no longer have control")
    session = server.call("GET", running)["session_id"]
    late = {"window": page.js("sessionStorage.name"), "sent": [{"type": "key", "key": "a"}]}
    assert server.request("POST", f"/viewer/sessions/{session}/input", late).status_code == 409


def test_a_stop_that_is_lost_is_told_and_a_killed_run_is_interrupted(running, server, serve, page):
    server.kill()
    reaches(page, "Disconnected")
    page.do("click", "Stop", raise_on_failure=False)
    shows(page, "The stop did not happen")
    page.session.execute(type="goto", url=serve().banner["viewer_url"])
    reaches(page, "Interrupted")


def test_the_focus_stays_near(running, page):
    page.js("document.querySelector('#runs button').focus()")
    press(page, "Enter")
    wait_until(
        lambda: page.js(
            "location.hash.startsWith('#runs') && !document.querySelector('img').hidden"
        )
    )
    assert focus(page).startswith("First task")
    page.js("document.querySelector('#stop').focus()")
    press(page, "Enter")
    reaches(page, "Stopped")
    wait_until(lambda: focus(page) == "state")


def test_a_narrow_window_neither_scrolls_sideways_nor_follows_the_steps(running, server, site):
    with webtiller.Session(viewport_width=320, viewport_height=400) as narrow:
        page = Driver(narrow, site)
        narrow.execute(type="goto", url=server.banner["viewer_url"])
        wait_until(lambda: page.js("document.querySelectorAll('#steps li').length") > 5, seconds=60)
        take_over(page)
        assert page.js("[document.documentElement.scrollWidth, scrollY]") == [320, 0]
        keep_picture(page, "narrow")


def test_a_queued_run_and_one_that_ends_while_paused(serve, providers, page, form):
    providers.script = [WAITING] * 300
    server = serve("--max-runs=1")
    sessions = [server.session() for _ in range(2)]
    runs = [server.start(session, url=form, max_steps=150) for session in sessions]
    page.session.execute(type="goto", url=server.banner["viewer_url"])
    reaches(page, "Queued")
    page.do("click", "Pause")
    reaches(page, "Paused")
    server.call("DELETE", f"{sessions[1]}/stop")
    reaches(page, "Stopped")
    assert [server.call("GET", run)["stopped"] for run in runs] == [False, True]


def test_a_providers_refusal_is_shown_and_old_runs_can_be_reached(server, providers, page):
    refusal = '{"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}}'
    providers.script = [Reply(refusal, 401, {"Content-Type": "application/json"})] * 101
    session, runs = server.session(), []
    for _ in range(101):
        runs.append(server.outcome(server.start(session))["agent_id"])
    page.session.execute(type="goto", url=f"{server.banner['viewer_url']}#runs/{runs[0]}")
    reaches(page, "Failed")
    shows(page, "Incorrect API key")
    assert page.js(
        "[document.querySelector('#older').hidden, document.querySelector('#runs').children.length]"
    ) == [False, 100]


def test_a_wrong_token_gets_a_page_that_says_what_to_do(server, page):
    page.session.execute(type="goto", url=f"{server.url}/viewer?token=old", raise_on_failure=False)
    shows(page, "Get a new one")
