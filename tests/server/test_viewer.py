"""The viewer, in a real browser."""

import os
import webbrowser
from pathlib import Path

import pytest

import webtiller
from support.driver import wait_until
from support.model import Model, done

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
    shows(page, "Failed")
    wait_until(lambda: page.js("document.querySelector('#steps b')?.textContent") == "Opening")
    keep_picture(page, "past")


@pytest.fixture
def watched(page, monkeypatch):
    """A session of this process, with its viewer open in the test's own."""
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or True)
    with webtiller.Client().Session(open_viewer=True) as session:
        page.session.execute(type="goto", url=opened[0])
        yield session


def test_a_person_takes_over_the_mouse_and_keyboard(watched, page, site):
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
    page.do("click", "Take over")
    shows(page, "You have control")
    wait_until(lambda: page.js("document.querySelector('img').naturalWidth"))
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
    with pytest.raises(webtiller.InvalidArgumentError, match="would lack those steps"):
        watched.save_flow(os.devnull)
