"""The lasting session."""

import json
import os
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from support.canaries import assert_absent
from support.chrome import running_chrome
from support.driver import wait_until
from support.processes import descendants, is_alive
from support.site import Reply

FORM = """<title>Contact</title><label>Name <input></label><p></p><a href=/next target=_blank>More</a>
<button onclick="fetch('/save', {method: 'POST', body: $('input').value})
  .then(it => it.json()).then(it => $('p').textContent = it.said)">Save</button>"""


@pytest.fixture
def shell(run, home):
    yield run
    for socket in home.glob("sessions/*.sock"):
        run("close", "--session", socket.stem)


@pytest.fixture
def form(site):
    site.route("/save", Reply('{"said": "Contact saved"}'))
    site.page("<title>Next</title>", "/next")
    return site.page(FORM)


def host_of(home):
    def is_it(process):
        try:
            return process.cmdline()[1:2] == ["host"] and process.environ()[
                "WEBTILLER_HOME"
            ] == str(home)
        except (psutil.Error, KeyError):
            return False

    (host,) = filter(is_it, psutil.process_iter())
    return host


def test_steps_go_on_from_command_to_command_and_are_saved_as_a_job(shell, site, form, tmp_path):
    assert shell("open", form) == f'ok "Contact" {form}\n'
    assert shell("act", ".", "type Ada in Name") == 'ok type I1 "Name"\n'
    said = 'confirmed, POST /save was answered 200, and it says "Contact saved"'
    assert shell("act", ".", "click Save") == f'ok click B1 "Save": {said}\n'
    shell("save", ".", "contact.steps", "--var", "who=Ada")
    job = f'go to {form}\ntype {{{{who}}}} in "Name"\nclick "Save"\n'
    assert (tmp_path / "contact.steps").read_text() == job
    shell("replay", "contact.steps", "--var", "who=Bo", "--session", "default")
    assert [it.body for it in site.requests_to("/save")] == [b"Ada", b"Bo"]
    assert "new name" in shell("save", ".", "contact.steps", status=2)


def test_the_commands_for_looking_into_a_page(shell, site, form, tmp_path):
    shell("open", form)
    assert "[I1] Name" in shell("observe", ".")
    shell("act", ".", "fill @I1 two  words", "click @B1")
    shell("command", ".", "fill", "id=I1", "value=1.50", "press_enter=false")
    assert shell("eval", ".", "$('input').value") == "1.50\n"
    assert "sent: two  words" in shell("requests", ".", "2")
    assert "Contact saved" in shell("find", ".", "saved")
    shell("eval", ".", "void setTimeout(() => document.body.append('Ready'), 500)")
    assert "Ready" in shell("find", ".", "ready", "--wait", "20")
    assert "not on the page" in shell("find", ".", "absent", status=1)
    shell("screenshot", ".", "page.png")
    shell("pdf", ".", "page.pdf")
    assert [(tmp_path / it).read_bytes()[1:4] for it in ("page.png", "page.pdf")] == [
        b"PNG",
        b"PDF",
    ]
    assert "> /next" in shell("act", ".", "click More")
    assert shell("tabs", ".", "0") == f'*0 "Contact" {form}\n 1 "Next" {site.url}/next\n'
    assert requests.get(shell("view").strip(), timeout=10).ok


def test_a_failed_step_shows_what_went_wrong(shell, site, form):
    site.route("/save", Reply("<!doctype html><style>p {}</style><h1>KeyError: team</h1>", 500))
    shell("open", form)
    told = shell("act", ".", "click Save", status=1)
    assert ("uncaught: SyntaxError" in told, "/save 500" in told) == (True, True)
    assert shell("console", ".", "--errors").startswith("uncaught: SyntaxError")
    number = shell("requests", ".", "--failed").split()[0].removeprefix("#")
    assert shell("requests", ".", number).endswith("received: KeyError: team\n")


def test_a_commands_secret_is_its_own_and_stays_masked(shell, site, form, home):
    shell("open", form)
    typed = ["act", ".", "type {{PIN}} in Name", "click Save"]
    told = [shell(*typed, "--secret", "PIN", "-v", PIN="hunter2-Zq9")]
    told += [shell("observe", "."), shell("requests", ".", "2"), shell(*typed, status=2)]
    assert site.requests_to("/save")[0].body == b"hunter2-Zq9"
    assert_absent(["hunter2-Zq9"], told)


def test_sessions_are_apart_and_commands_take_turns(shell, form, home):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: shell("open", form, "--session", name), ["a", "a", "b"]))
        slow = (
            "(async () => { const n = window.n ?? 0; await later(100); return window.n = n + 1 })()"
        )
        counts = pool.map(lambda _: shell("eval", ".", slow, "--session", "a"), range(4))
        assert sorted(map(int, counts)) == [1, 2, 3, 4]
    assert shell("eval", ".", "typeof n", "--session", "b") == "undefined\n"
    paths = [home / "sessions", home / "sessions/a.sock"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700]
    assert "other browser options" in shell("open", form, "--session=a", "--locale=de", status=2)
    assert "no lasting session" in shell("doctor", "--session=a", status=2)


@pytest.mark.parametrize(
    ("end", "cause"), [("close", "no session is open"), ("idle", "idle"), ("kill", "crashed")]
)
def test_its_end_leaves_no_process_and_the_next_command_says_so(shell, form, home, end, cause):
    shell("open", form)
    host = host_of(home)
    family = [host, *descendants(host.pid)]
    match end:
        case "close":
            shell("close")
        case "idle":
            shell("open", ".", "--idle-minutes", "0.005")
        case "kill":
            host.kill()
    wait_until(lambda: not any(map(is_alive, family)), seconds=30)
    assert cause in shell("observe", ".", status=2)
    shell("open", form)


@pytest.mark.parametrize("is_noticed", [True, False])
def test_a_browser_that_has_ended_is_started_again(shell, form, home, is_noticed):
    shell("open", form)
    family = descendants(host_of(home).pid)
    os.killpg(os.getpgid(family[0].pid), signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, family)))
    if is_noticed:
        assert "webtiller open URL" in shell("observe", ".", status=1)
    assert "Contact" in shell("open", form)


def test_another_version_can_only_close_it(shell, form, command, tmp_path):
    shell("open", form)
    with open(shutil.copy(command, tmp_path / "newer"), "ab") as newer:
        newer.write(b"\0")
    assert "another version" in shell("observe", ".", program=newer.name, status=2)
    shell("close", program=newer.name)
    assert "no session" in shell("observe", ".", status=2)


def test_a_client_that_goes_away_cancels_its_command(shell, site, form, command):
    shell("open", form)
    with subprocess.Popen([command, "eval", ".", "fetch('/hang')"]) as client:
        wait_until(lambda: site.requests_to("/hang"))
        client.kill()
    assert json.loads(shell("eval", ".", "1 + 1", "--json")) == {"result": 2}


def test_the_skill_names_only_commands_that_exist(shell):
    named = {
        line.split("| `")[1].split()[0] for line in shell("skill").splitlines() if "| `" in line
    }
    assert len(named) > 8
    assert all(f"\n  {name} " in shell("--help") for name in named)


@pytest.mark.parametrize("end", ["window", "enter"])
def test_a_person_signs_in_and_any_command_has_the_login(shell, site, screen, command, end):
    url = site.page("""<title>Sign in</title><p></p><form onsubmit="document.cookie = 'user=' + code.value;
      localStorage.token = 't'; document.title = 'Welcome'; return false"><input id=code autofocus></form>
      <script>$('p').textContent = document.cookie + ' ' + localStorage.token</script>""")
    with subprocess.Popen(
        [command, "login", url], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as login:
        assert "Sign in" in login.stderr.readline()
        screen.window("Sign in")
        screen.type("ada\n")
        screen.window("Welcome")
        screen.press("ctrl+w") if end == "window" else print(file=login.stdin, flush=True)
        assert login.wait(60) == 0, login.stderr.read()
    assert "user=ada t" in shell("observe", url, "--login", "127.0.0.1")
    assert "webtiller login URL --name other" in shell("observe", url, "--login", "other", status=2)


def test_auto_works_in_a_tab_of_its_own_in_a_running_chrome(shell, site, form, home, tmp_path):
    assert "chrome://inspect" in shell("observe", form, "--cdp-url", "auto", status=2)
    profile = tmp_path / "config/chromium"
    own = site.page("<script>document.cookie = 'me=1'</script>")
    with running_chrome(profile, "--headless", own) as address:

        def tabs():
            targets = requests.get(f"{address}/json", timeout=10).json()
            return [it["url"] for it in targets if it["type"] == "page"]

        wait_until(lambda: site.requests, seconds=30)
        shell("open", form, "--cdp-url", "auto")
        wait_until(lambda: shell("eval", ".", "document.cookie") == "me=1\n")
        shell("act", ".", "click More")
        assert (len(shell("tabs", ".").splitlines()), len(tabs())) == (2, 3)
        shell("close")
        wait_until(lambda: tabs() == [own])


def test_a_relative_path_is_of_the_folder_that_open_is_run_in(shell, form, tmp_path):
    cookie = {"name": "user", "value": "ada", "domain": "127.0.0.1", "path": "/"}
    (tmp_path / "jar.json").write_text(json.dumps([cookie]))
    shell("open", form, "--cookie-file", "jar.json", "--video", "run.gif")
    assert shell("eval", ".", "document.cookie") == "user=ada\n"
    shell("close")
    assert (tmp_path / "run.gif").stat().st_size > 0
