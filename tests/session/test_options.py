import base64
import shutil
import subprocess
from urllib.request import urlopen

import pytest

import webtiller
from support.driver import wait_until
from support.site import Reply
from webtiller import InvalidArgumentError

pytestmark = pytest.mark.usefixtures("warm_browser")


def test_the_viewport_is_as_asked():
    with webtiller.Session(viewport_width=500, viewport_height=400) as session:
        assert session.evaluate_js("[innerWidth, innerHeight]") == [500, 400]


def test_headers_and_the_user_agent_reach_pages_frames_and_popups(site):
    frame, popup = site.page("", "/frame", other_site=True), site.page("", "/popup")
    url = site.page(f"<iframe src={frame}></iframe><a href={popup} target=_blank>Go</a>", "/top")
    with webtiller.Session(user_agent="Tiller/1", extra_http_headers={"X-Team": "blue"}) as session:
        session.execute(type="goto", url=url)
        session.execute(type="click", selector="a")
    for path in ["/top", "/frame", "/popup"]:
        headers = site.requests_to(path)[0].headers
        assert (path, headers["user-agent"], headers.get("x-team")) == (path, "Tiller/1", "blue")


def test_a_proxy_gets_its_password(site):
    wanted = "Basic " + base64.b64encode(b"ada:p@ss").decode()
    challenge = Reply(status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
    site.route(
        "/x",
        lambda r: (
            Reply("Via proxy") if r.headers.get("proxy-authorization") == wanted else challenge
        ),
    )
    with webtiller.Session(proxies=f"http://ada:p%40ss@127.0.0.1:{site.port}") as session:
        session.execute(type="goto", url="http://shop.test/x")
        assert session.observe().text == "Via proxy"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"headles": True}, "headles"),
        ({"viewport_width": 0}, "viewport"),
        ({"proxies": True}, "WEBTILLER_PROXY"),
        ({"viewport_width": "wide"}, "viewport_width"),
        ({"extra_http_headers": {"X": "a\r\nHost: b"}}, "header"),
        ({"allowed_domains": ["example.*"]}, "pattern"),
        ({"cdp_url": "http://127.0.0.1:1", "chrome_args": ["--x"]}, "cdp_url"),
    ],
)
def test_a_bad_option_is_refused_before_any_browser(options, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        webtiller.Session(**options)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ({"type": "clik"}, "clik"),
        ({"type": "click"}, "id or a selector"),
        ({"type": "click", "id": "B1", "vaule": 1}, "vaule"),
        ({"type": "fill", "id": "I1"}, "value"),
        ({"type": "wait", "time_ms": 99_999}, "too long"),
        ({"type": "press_key", "key": "hello"}, "not a key"),
    ],
)
def test_a_malformed_action_raises_even_when_failures_do_not(session, action, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        session.execute(action, raise_on_failure=False)


def test_a_failure_is_returned_on_request_and_recorded(session):
    result = session.execute(type="click", id="B1", raise_on_failure=False)
    assert not result.success
    assert isinstance(result.exception, webtiller.InvalidActionError)
    assert [step.success for step in session.trajectory] == [False]
    session.reset()
    assert session.trajectory == []


def test_a_session_must_be_running():
    session = webtiller.Session()
    with pytest.raises(webtiller.BrowserNotStartedError):
        session.observe()
    with session:
        pass
    with pytest.raises(webtiller.BrowserNotStartedError):
        session.observe()


def test_a_missing_browser_is_named(tmp_path):
    with pytest.raises(webtiller.BrowserLaunchError, match="WEBTILLER_BROWSER"):
        webtiller.Session(executable_path=tmp_path / "absent").start()


def test_a_program_that_is_no_browser_is_named():
    with pytest.raises(webtiller.BrowserLaunchError, match="did not start"):
        webtiller.Session(executable_path="false").start()


@pytest.fixture
def running_browser(tmp_path, site):
    """The DevTools address of a browser that already shows a page."""
    names = ["chromium", "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)))
    flags = [
        "--headless",
        "--no-sandbox",
        "--remote-debugging-port=0",
        "--disable-background-networking",
    ]
    url = site.page("<label><input type=checkbox>Mine</label>", "/mine")
    with subprocess.Popen(
        [executable, *flags, f"--user-data-dir={tmp_path}", url], stderr=subprocess.DEVNULL
    ) as browser:
        port_file = tmp_path / "DevToolsActivePort"
        wait_until(lambda: site.requests_to("/mine") and port_file.exists(), seconds=60)
        yield f"http://127.0.0.1:{port_file.read_text().split()[0]}"
        browser.terminate()


def test_attaching_uses_the_open_tab_and_leaves_it(running_browser):
    with webtiller.Session(cdp_url=running_browser) as session:
        (box,) = wait_until(lambda: session.observe().elements)
        session.execute(type="check", id=box.id, value=True)
    with webtiller.Session(cdp_url=running_browser) as session:
        assert session.observe().elements[0].checked


def test_a_browser_that_is_no_devtools_server_is_tried_by_its_socket(site):
    """Debugging that is switched on at chrome://inspect answers 404 to all but that."""
    with pytest.raises(webtiller.CdpConnectionError):
        webtiller.Session(cdp_url=site.url).start()
    assert site.requests_to("/devtools/browser")[0].headers["upgrade"] == "websocket"


def test_a_browser_that_refuses_its_name_is_asked_by_its_address(site, running_browser):
    def version(request):
        is_numeric = request.headers["host"].startswith("127.")
        return (
            Reply(urlopen(f"{running_browser}/json/version").read())
            if is_numeric
            else Reply(status=500)
        )

    site.route("/json/version", version)
    with webtiller.Session(cdp_url=site.other_url) as session:
        assert session.observe().url.endswith("/mine")


def test_attaching_to_nothing_names_the_address_but_not_its_key(closed_port):
    with pytest.raises(webtiller.CdpConnectionError, match=str(closed_port)) as failure:
        webtiller.Session(cdp_url=f"ws://127.0.0.1:{closed_port}/?key=hush").start()
    assert "hush" not in str(failure.value)


def test_every_exported_name_resolves():
    assert all(hasattr(webtiller, name) for name in webtiller.__all__)
    assert not hasattr(webtiller, "Nothing")


def test_a_window_size_that_would_be_ignored_is_refused():
    with pytest.raises(InvalidArgumentError, match="give one of the two"):
        webtiller.Browser(
            viewport={"width": 800, "height": 600}, window_size={"width": 900, "height": 600}
        )
