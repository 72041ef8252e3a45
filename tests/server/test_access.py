"""What a caller, a viewer's token and a page can and cannot reach."""

import re
import socket
import subprocess

import pytest
import requests

from support.driver import wait_until
from support.model import done
from support.server import KEY
from support.site import Site


def test_no_route_but_health_answers_without_the_key(server):
    session = server.session()
    token = server.call("GET", session)["viewer_url"].partition("=")[2]
    paths = server.call("GET", "/openapi.json")["paths"]
    routes = [
        (method, re.sub("{.*?}", session.split("/")[-1], path))
        for path in paths
        for method in paths[path]
    ]
    routes += [
        ("get", "/openapi.json"),
        ("get", "/viewer"),
        ("get", "/viewer/overview"),
        ("get", "/nothing"),
    ]

    def answering(query="", **headers):
        return [
            path
            for method, path in routes
            if requests.request(method, f"{server.url}{path}{query}", headers=headers).status_code
            != 401
        ]

    assert len(routes) > 40
    assert (
        answering()
        == answering(Authorization=f"Bearer {KEY}x")
        == answering("?token=all.00")
        == ["/health"]
    )
    assert all(
        re.fullmatch("/health|/viewer.*|.*/debug/logs", path)
        for path in answering(f"?token={token}")
    )


def test_a_sessions_token_opens_no_other_session(server):
    own, other = server.session(), server.session()
    query = "?" + server.call("GET", own)["viewer_url"].partition("?")[2]
    assert len(requests.get(f"{server.url}/viewer/overview{query}").json()["sessions"]) == 1
    assert [
        requests.get(f"{server.url}/viewer{each}/picture{query}").status_code
        for each in (own, other)
    ] == [200, 404]


def test_a_token_expires_and_cannot_be_prolonged(serve):
    url = serve("--token-minutes=0").banner["viewer_url"]
    wait_until(lambda: requests.get(url).status_code == 401)
    assert requests.get(url.replace("all.1", "all.9")).status_code == 401


@pytest.mark.parametrize("flags", [[], ["--behind-proxy=http://browser.test"]])
def test_other_machines_are_not_served_in_clear(command, home, flags):
    arguments = [command, "serve", "--host=0.0.0.0", "--port=0", *flags]
    ended = subprocess.run(arguments, capture_output=True, text=True, timeout=30)
    assert (ended.returncode, "--behind-proxy" in ended.stderr) == (2, True)


def test_https_is_served(serve, authority, tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    server = serve(f"--tls-cert={pem}", f"--tls-key={pem}")
    # A caller who says nothing holds up no other.
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))):
        viewer = server.call("GET", "/debug")["viewer_url"]
    assert (viewer.startswith("https://"), requests.get(viewer).status_code) == (True, 200)
    with pytest.raises(requests.ConnectionError):
        requests.get(server.url.replace("https", "http") + "/health")


@pytest.mark.parametrize(
    ("proxy", "through_it", "round_it"),
    [
        ("https://browser.test", {"Host": "browser.test", "X-Forwarded-Proto": "https"}, {}),
        ("http://localhost:9000", {"Host": "localhost:9000"}, {"Host": "192.0.2.1:9000"}),
    ],
)
def test_callers_come_through_the_named_proxy(serve, proxy, through_it, round_it):
    server = serve(f"--behind-proxy={proxy}")
    viewer = server.request("GET", "/debug", **through_it).json()["viewer_url"]
    assert viewer.startswith(f"{proxy}/viewer")
    assert server.request("GET", "/debug", **round_it).status_code == 403


def test_host_and_origin_are_checked(serve):
    server = serve("--allow-host=browser.test")
    headers = [
        {"Host": "rebound.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Host": "browser.test:80"},
        {"Origin": server.url},
    ]
    assert [server.request("GET", "/sessions", **each).status_code for each in headers] == [
        403,
        403,
        403,
        200,
        200,
    ]


def test_a_caller_reaches_no_file_or_program(server, site, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    for name, value in {
        "chrome_args": ["--x"],
        "executable_path": str(private),
        "user_data_dir": str(tmp_path),
        "cookie_file": str(private),
        "cdp_url": site.url,
    }.items():
        assert name in server.request("POST", "/sessions/start", {name: value}).json()["message"]
    session = server.session()
    server.execute(
        session, type="goto", url=site.page("<input type=file><a href=/report download>Report</a>")
    )
    site.page("Figures", "/report")
    refused = [
        {"type": "goto", "url": private.as_uri()},
        {"type": "goto_new_tab", "url": f"view-source:{private.as_uri()}"},
        {"type": "upload_file", "selector": "input", "file_path": str(private)},
    ]
    for action in refused:
        assert not server.execute(session, **action)["success"]
        assert not server.call(
            "POST", f"{session}/flow/run", {"flow": {"version": 1, "steps": [{"action": action}]}}
        )["success"]
    assert not server.outcome(server.start(session, url=private.as_uri()))["success"]
    [download] = server.execute(session, type="download_file", selector="a")["downloads"]
    assert server.execute(session, type="upload_file", selector="input", file_path=download)[
        "success"
    ]
    cpython = {"session_id": session.split("/")[-1], "task": "Do it", "interpreter": "cpython"}
    assert server.request("POST", "/code-agents/start", cpython).status_code == 422


@pytest.mark.parametrize(("flags", "reaches"), [([], False), (["--allow-private-addresses"], True)])
def test_beyond_loopback_pages_reach_no_private_address(serve, site, flags, reaches):
    server = serve("--host=0.0.0.0", "--behind-proxy=http://localhost:8700", *flags)
    session = server.session()
    server.execute(
        session,
        type="evaluate_js",
        code=f"fetch('{site.url}/script', {{mode: 'no-cors'}}).catch(() => 0)",
    )
    opened = [
        server.execute(session, type="goto", url=site.page("Hi", other_site=by_name))["success"]
        for by_name in (False, True)
    ]
    assert (opened, bool(site.requests)) == ([reaches] * 2, reaches)
    notifier = {"type": "slack-webhook", "config": {"webhook_url": site.url}}
    body = {
        "session_id": session.split("/")[-1],
        "task": "Do it",
        "notifier_config": notifier,
        "max_steps": 0,
    }
    assert ("private" in server.request("POST", "/agents/start", body).text) != reaches


@pytest.fixture
def intranet():
    other = Site(keep_alive=True)
    other.page("Payroll", "/")
    yield other
    other.stop()


def test_on_loopback_an_agent_reaches_only_what_its_caller_named(server, site, intranet, providers):
    session, peek = (
        server.session(),
        f"fetch('{intranet.url}/', {{mode: 'no-cors'}}).catch(() => 0)",
    )
    # The caller's own steps are not limited, and this leaves a connection open.
    server.execute(session, type="goto", url=site.page(f"<script>{peek}</script>"))
    wait_until(lambda: intranet.requests).clear()
    own = site.page("Ours", "/own")
    steps = [
        {"type": "evaluate_js", "code": peek},
        *({"type": "goto", "url": url} for url in (intranet.url, own)),
    ]

    def run(task):
        providers.script = [{"action": [each]} for each in [*steps, done(success=False)]]
        return server.outcome(server.start(session, task=task))["warnings"]

    [warning] = run("Look around")
    assert (f"127.0.0.1:{intranet.port}" in warning, intranet.requests) == (True, [])
    assert site.requests_to("/own")
    assert (run(f"Look at {intranet.url}."), len(intranet.requests_to("/"))) == ([], 2)


@pytest.mark.parametrize("of_the_network", [False, True])
def test_a_proxy_is_not_gone_round_for_loopback(serve, site, intranet, monkeypatch, of_the_network):
    if of_the_network:
        monkeypatch.setenv("http_proxy", site.url)
    server = serve()
    monkeypatch.delenv("http_proxy", raising=False)
    session = server.session(proxies=None if of_the_network else site.url)
    server.execute(session, type="goto", url=intranet.url)
    assert (site.requests[0].headers["host"], intranet.requests) == (
        f"127.0.0.1:{intranet.port}",
        [],
    )


@pytest.mark.timeout(400)
def test_schemathesis_finds_no_server_error(serve, command, tmp_path, monkeypatch):
    # One real session, to which no site is allowed. No other can start, and no model can be asked.
    for provider in ("OPENAI", "GEMINI", "ANTHROPIC"):
        monkeypatch.delenv(f"{provider}_API_KEY")
    server = serve("--max-sessions=1")
    session = server.session(allowed_domains=[], timeout_ms=500).split("/")[-1]
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.session_id" = "{session}"\n')
    options = [
        "--checks=not_a_server_error",
        "--max-examples=15",
        "--seed=1",
        "--phases=fuzzing",
        "--exclude-path-regex=/stop$",
        "--suppress-health-check=all",
    ]
    arguments = [
        "run",
        f"{server.url}/openapi.json",
        "-H",
        f"Authorization: Bearer {KEY}",
        *options,
    ]
    run = subprocess.run(
        [command.with_name("schemathesis"), *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    assert int(re.search(r"Tested: (\d+)", run.stdout)[1]) > 30
