"""Where a secret, a card and a credential header may go, and what a model's script may request."""

import threading

import pytest
from websockets.sync.server import serve

import webtiller
from support.model import Model, done, on
from support.site import Reply

SECRET = "canary-Zq7vK2mX"
LOGIN = "<label>Password <input oninput=hear(value.length)></label>"


def run(session, *actions, task="Do the job", **options):
    """The results of a model's actions, as a page might have talked it into them."""
    agent = webtiller.Agent(
        task, Model(*actions, done()), browser=session, use_vision=False, **options
    )
    return [error for error in agent.run_sync().errors() if error]


def goto(url):
    return {"type": "goto", "url": url}


def script(code):
    return {"type": "evaluate_js", "code": code}


TYPE = on("fill", "Password", value="{{pw}}")


@pytest.fixture
def session(warm_browser):
    with webtiller.Session(sensitive_data={"pw": SECRET}) as opened:
        yield opened


def test_a_model_types_a_secret_only_where_the_caller_has_been(page, session, site):
    other = site.page(LOGIN, other_site=True)
    page.open(LOGIN)
    assert (run(session, TYPE), page.heard[-1]) == ([], len(SECRET))
    [error] = run(session, goto(other), TYPE)
    assert ("named or opened" in error, page.heard) == (True, [])
    with pytest.raises(webtiller.SecretRefusedError):
        session.act("type {{pw}} in Password")


def test_a_frame_of_another_site_is_not_the_callers(page, session, site):
    page.open(f"<iframe src={site.page(LOGIN, other_site=True)}></iframe>")
    assert len(run(session, TYPE)) == 1
    assert session.act("type {{pw}} in Password").success


def test_a_task_names_a_site(page, session, site):
    other = site.page(LOGIN, other_site=True)
    page.open("Start")
    task = f"Compare {site.url} with {site.other_url}"
    assert (run(session, goto(other), TYPE, task=task), page.heard[-1]) == ([], len(SECRET))


def test_a_sign_on_page_that_the_callers_site_leads_to_is_the_callers(page, session, site):
    other = site.page(LOGIN, other_site=True)
    page.open(f"<script>onmessage = () => location = '{other}'</script>")
    page.js("setTimeout(postMessage, 50, 0)")
    session.execute(type="hover", selector="input")
    assert (run(session, TYPE), page.heard[-1]) == ([], len(SECRET))


def test_a_card_goes_to_no_other_shop(site, home, warm_browser):
    form = "<label>Card <input autocomplete=cc-number></label>"
    pay = on("fill", "Card", value="{{vault.card_number}}")
    with webtiller.Vault() as vault, webtiller.Session(vault=vault) as session:
        vault.set_credit_card("Ada King", "4000056655665556", "987", "12/35")
        session.execute(type="goto", url=site.page(form))
        assert run(session, pay) == []
        assert len(run(session, goto(site.page(form, other_site=True)), pay)) == 1
        assert session.evaluate_js("$('input').value") == ""


def test_a_credential_header_stays_with_the_site_that_was_opened(site, warm_browser):
    headers = {"Authorization": f"Bearer {SECRET}", "X-Tenant": "acme"}
    site.route("/away", Reply(status=302, headers={"Location": f"{site.other_url}/redirected"}))
    site.route("/echo", lambda request: Reply(request.headers["authorization"]))
    parts = f"<img src={site.other_url}/image><img src=/away><iframe src={site.other_url}/frame></iframe>"
    with webtiller.Session(extra_http_headers=headers) as session:
        url = site.page(f"{parts}<a href={site.other_url}/linked>Link</a>")
        session.execute(type="goto", url=url, wait_until="load")
        session.evaluate_js("fetch('/api', {method: 'POST', body: 'kept'}).then(() => 1)")
        session.act("click Link")
        session.execute(type="goto", url=f"{site.url}/echo")
        assert session.observe().text == "Bearer {{Authorization}}"
    seen = {
        it.path: ("authorization" in it.headers, it.headers["x-tenant"]) for it in site.requests
    }
    assert {seen[path] for path in ("/image", "/redirected", "/frame", "/linked")} == {
        (False, "acme")
    }
    assert {seen[path] for path in ("/away", "/api", "/echo")} == {(True, "acme")}
    assert site.requests_to("/api")[0].body == b"kept"


@pytest.mark.parametrize(
    "code",
    [
        "await fetch(URL, {mode: 'no-cors'})",
        "navigator.sendBeacon(URL)",
        "await new Promise(end => Object.assign(new Image, {onerror: end, src: URL}))",
        "addEventListener('pagehide', () => fetch(URL, {mode: 'no-cors', keepalive: true}))",
        "await new Promise(end => new Worker(window.URL.createObjectURL(new Blob([`fetch('${URL}', {mode: 'no-cors'}).finally(() => postMessage(0))`]))).onmessage = end)",
        "await new Promise(end => document.body.append(Object.assign(document.createElement('iframe'), {src: '/own', onload() { this.contentWindow.fetch(URL, {mode: 'no-cors'}).finally(end) }})))",
    ],
    ids=["fetch", "beacon", "image", "on leaving", "worker", "frame"],
)
def test_a_models_script_is_held_to_the_allowed_domains(site, warm_browser, code):
    site.page("Own", "/own")
    later = site.page(f"<script src={site.other_url}/library></script>")
    code = f"const URL = '{site.other_url}/take'; try {{ {code} }} finally {{ return fetch('/kept').then(() => 1) }}"
    with webtiller.Session(allowed_domains=[site.url]) as session:
        session.execute(type="goto", url=site.page("Start"))
        assert run(session, script(code), goto(later)) == []
    assert [len(site.requests_to(path)) for path in ("/take", "/kept", "/library")] == [0, 1, 1]


def test_a_models_socket_is_held_to_them_too(site, warm_browser):
    hosts = []
    with serve(
        lambda socket: hosts.append(socket.request.headers["Host"]), "127.0.0.1", 0
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.socket.getsockname()[1]
        connect = "await new Promise(end => Object.assign(new WebSocket('ws://%s:%d'), {onclose: end, onerror: end})); return 1"
        with webtiller.Session(allowed_domains=["127.0.0.1"]) as session:
            session.execute(type="goto", url=site.page("Start"))
            run(session, *[script(connect % (host, port)) for host in ("localhost", "127.0.0.1")])
    assert hosts == [f"127.0.0.1:{port}"]


def test_no_script_runs_where_a_saved_login_shows_a_secret(page, session):
    page.open(f"<p>Your key is {SECRET}")
    [error] = run(session, script("btoa(document.body.innerText)"))
    assert "scripts may not run" in error


def keys(*chords):
    return [{"type": "press_key", "key": chord} for chord in chords]


@pytest.mark.parametrize(
    "chord", ["Backspace", "Control+A", "Shift+ArrowLeft", "x", "Shift+Delete"]
)
def test_a_model_cannot_edit_or_copy_a_secret(page, session, chord):
    page.open(LOGIN)
    [error] = run(session, TYPE, *keys(chord, "Tab"))
    assert ("focus is on a secret" in error, page.js("$('input').value")) == (True, "{{pw}}")


def test_a_model_cannot_paste_what_a_page_has_copied(page, session):
    page.open(f"<p>{SECRET}</p><label>Notes <input maxlength=6></label>")
    errors = run(
        session, *keys("Control+A", "Control+C"), on("click", "Notes"), *keys("Control+V", "a")
    )
    assert (len(errors), page.js("$('input').value")) == (1, "a")


def test_a_key_that_happens_to_be_set_sends_no_replayed_page_away(
    page, session, providers, tmp_path
):
    providers.enable("openrouter")
    providers.enable("openai")
    page.open("<button>Zorp</button>")
    click = {"action": {"type": "click"}, "element": {"role": "button", "name": "Save"}}
    with webtiller.Session(timeout_ms=1500) as quick:
        quick.execute(type="goto", url=session.observe().url)
        assert not quick.run_flow({"version": 1, "steps": [click]}).success
    with pytest.raises(webtiller.ModelNeededError, match="WEBTILLER_MODEL"):
        session.run_flow({"version": 1, "steps": [{"read": {"instructions": "the names"}}]})
    (tmp_path / "rows.csv").write_text("name\nAda\n")
    with pytest.raises(webtiller.ModelNeededError):
        webtiller.run_batch("Add {{name}}", tmp_path / "rows.csv", tmp_path / "out.csv")
    assert providers.calls == []
