import asyncio
import os
import signal
import tempfile
import threading
from pathlib import Path

import psutil
import pytest

import webtiller
from support.driver import Driver, wait_until
from support.processes import descendants, is_alive, running


@pytest.fixture
def impatient(warm_browser, site):
    with webtiller.Session(timeout_ms=3000) as session:
        yield Driver(session, site)


@pytest.mark.parametrize(
    "loop", ["while (true);", "setInterval(() => { while (true); }); while (true);"]
)
def test_an_endless_script_is_a_typed_error_and_can_be_left(impatient, loop):
    impatient.open(f"<button onclick='{loop}'>Go</button>")
    with pytest.raises(webtiller.PageUnresponsiveError):
        impatient.do("click", "Go")
    impatient.open("Next")
    assert impatient.text == "Next"


def test_a_page_that_hangs_while_loading_can_be_left(impatient):
    impatient.session.execute(
        type="goto",
        url=impatient.site.page("<script>while (true);</script>"),
        raise_on_failure=False,
    )
    impatient.open("Next")
    assert impatient.text == "Next"


def test_a_server_that_never_answers_is_a_timeout(impatient, site):
    impatient.open("Here")
    with pytest.raises(webtiller.WebtillerTimeoutError, match="server had not answered"):
        impatient.session.execute(type="goto", url=f"{site.url}/hang")
    assert impatient.text == "Here"


def test_a_promise_that_never_settles_is_a_timeout(impatient):
    with pytest.raises(webtiller.WebtillerTimeoutError):
        impatient.js("new Promise(resolve => window.keep = resolve)")
    assert impatient.js("1") == 1


def test_an_unreachable_address_names_the_cause(page, session, closed_port):
    with pytest.raises(webtiller.PageLoadingError, match="nothing listens"):
        session.execute(type="goto", url=f"127.0.0.1:{closed_port}")
    page.open("Next")
    assert page.text == "Next"


@pytest.fixture
def own_browser(site):
    """A driver on a browser of its own, and that browser's process."""
    mark = f"--test-mark={site.port}"
    with webtiller.Session(chrome_args=[mark]) as session:
        (process,) = [
            each
            for each in psutil.Process().children()
            if is_alive(each) and mark in each.cmdline()
        ]
        yield Driver(session, site), process


def test_a_crashed_tab_is_a_typed_error_until_it_is_reloaded(own_browser):
    page, browser = own_browser
    page.open("Alive")
    renderers = [
        each for each in descendants(browser.pid) if "--type=renderer" in " ".join(each.cmdline())
    ]
    threading.Timer(0.2, lambda: [each.kill() for each in renderers]).start()
    with pytest.raises(webtiller.TabCrashedError):
        page.js("fetch('/hang')")
    with pytest.raises(webtiller.TabCrashedError):
        page.session.observe()
    page.session.execute(type="reload")
    assert page.text == "Alive"


def test_a_killed_browser_is_a_typed_error(own_browser):
    page, browser = own_browser
    processes = [browser, *descendants(browser.pid)]
    threading.Timer(0.2, lambda: [each.kill() for each in processes[:2]]).start()
    with pytest.raises(webtiller.BrowserExpiredError):
        page.session.execute(type="wait", time_ms=30_000)
    with pytest.raises(webtiller.BrowserExpiredError):
        page.session.observe()


HOLD = "session = webtiller.Session(); session.start(); print('ready'); input()"


def test_a_killed_owner_leaves_no_browser_and_its_profile_is_swept():
    # Chromium keeps a socket in the temporary folder, so the path has to be short.
    with tempfile.TemporaryDirectory() as folder:
        with running(HOLD, TMPDIR=folder) as owner:
            browser = descendants(owner.pid)
            assert browser
            owner.kill()
            wait_until(lambda: not any(map(is_alive, browser)))
        with running("with webtiller.Session(): pass\nprint('stopped')", TMPDIR=folder):
            assert list(Path(folder).glob("webtiller-*")) == []


def test_ctrl_c_ends_a_call_and_leaves_the_session_usable():
    script = """
        with webtiller.Session() as session:
            try:
                print("ready")
                session.evaluate_js("new Promise(resolve => window.keep = resolve)")
            except KeyboardInterrupt:
                print(session.evaluate_js("'usable'"))
    """
    with running(script) as process:
        os.kill(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "usable\n"


def test_cancelling_a_task_cancels_its_action(page, session):
    page.open("<button disabled onclick=\"hear('clicked')\">Go</button>")

    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(session.aexecute(type="click", selector="button"), 0.3)

    asyncio.run(give_up())
    page.js("$('button').disabled = false; later(300)")
    assert page.heard == []
