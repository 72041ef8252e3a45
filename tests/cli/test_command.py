import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import webtiller
from support.site import Reply

COMMAND = Path(sys.executable).with_name("webtiller")
PAGE = """<h1>Greeter</h1><form action=/sent><label>Name <input name=name></label><button>Greet</button></form>"""


def run(*arguments, **environment):
    return subprocess.run(
        [COMMAND, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def url(site):
    site.route("/sent", lambda request: Reply(f"<h1>Hello {request.query['name'][0]}</h1>"))
    return site.page(PAGE)


@pytest.mark.parametrize("name", ["mine.steps", "mine.csv", "mine.json"])
def test_a_file_that_a_flow_would_replace_is_refused_before_acting(site, url, tmp_path, name):
    (tmp_path / name).write_text('{"version": 1, "cookies": []}')
    result = run("act", url, "click Greet", "--save-flow", tmp_path / name)
    assert (result.returncode, "give a new name" in result.stderr) == (2, True)
    assert "/sent" not in str(site.requests)
    assert "cookies" in (tmp_path / name).read_text()


def test_a_list_does_not_replace_a_batchs_results(site, tmp_path):
    for name in ("out.csv", "out.csv.journal"):
        (tmp_path / name).write_text("kept")
    url = site.page("<table><tr><th>Name<th>Town<tr><td>Ada<td>Bath<tr><td>Bo<td>Oslo</table>")
    result = run("rows", url, "--output", tmp_path / "out.csv")
    assert ("a batch's results" in result.stderr, result.returncode) == (True, 2)
    assert (tmp_path / "out.csv").read_text() == "kept"


def test_act_prints_a_line_for_each_step(site, url):
    result = run("act", url, "type {{who}} in Name", "click Greet", "--var", "who=A=B")
    first, second = result.stdout.splitlines()
    assert first.startswith('executed TYPE_TEXT I1 "Name" = "{{who}}" (confidence')
    assert second.startswith('executed CLICK B1 "Greet"')
    assert site.requests_to("/sent")[0].query == {"name": ["A=B"]}


def test_a_secret_is_typed_and_never_printed(site, url):
    result = run(
        "--json",
        "act",
        url,
        "type {{PIN}} in Name",
        "click Greet",
        "click Hello",
        "--secret",
        "PIN",
        PIN="s3 cr&t",
    )
    assert site.requests_to("/sent")[0].query == {"name": ["s3 cr&t"]}
    assert "cr&t" not in result.stdout + result.stderr


def test_a_dry_run_does_nothing(site, url):
    result = run("act", url, "click Greet", "--dry-run", "--json")
    assert json.loads(result.stdout)["status"] == "proposed"
    assert site.requests_to("/sent") == []


def test_the_reading_commands_print_their_results(url, tmp_path):
    assert run("observe", url).stdout == "Greeter\n[I1] Name [B1] Greet\n"
    assert run("scrape", url).stdout.startswith("# Greeter")
    assert run("check", url, "Is there a Greet button?").stdout.startswith("yes")
    assert run("choose", url, "What does the heading say?", "Greeter", "Shop").stdout == "Greeter\n"
    (tmp_path / "page.html").write_text("Local")
    assert run("observe", tmp_path / "page.html").stdout == "Local\n"


def assert_one_error(result, status, *words):
    assert result.returncode == status, result.stderr
    assert result.stderr.count("error:") == 1
    for word in words:
        assert word in result.stderr


def test_a_step_that_fits_nothing_stops_the_run(site, url):
    assert_one_error(run("act", url, "order a pizza", "click Greet"), 1, "order a pizza")
    assert site.requests_to("/sent") == []


def test_an_unreachable_page_fails_the_task(closed_port):
    assert_one_error(run("observe", f"127.0.0.1:{closed_port}"), 1, "nothing listens")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([""], "empty"),
        (["click Greet", "type {{x}} in Name"], "{{x}} has no value"),
        (["click Greet", "--secret", "UNSET"], "UNSET"),
        (["click Greet", "--var", "x"], "NAME=VALUE"),
    ],
)
def test_bad_usage_does_nothing(site, url, arguments, cause):
    assert_one_error(run("act", url, *arguments), 2, cause)
    assert site.requests_to("/sent") == []


def test_a_missing_browser_is_a_set_up_fault(url):
    assert_one_error(run("observe", url, WEBTILLER_BROWSER="/absent"), 2, "WEBTILLER_BROWSER")
    doctor = run("doctor", WEBTILLER_BROWSER="/absent")
    assert (doctor.returncode, doctor.stdout.count("FAIL browser")) == (2, 1)


@pytest.mark.parametrize(
    ("subject", "environment", "advice"),
    [
        ("home", {"WEBTILLER_HOME": "/dev/null/home"}, "WEBTILLER_HOME"),
        ("browser", {"WEBTILLER_BROWSER": "false"}, "did not start"),
        ("proxy", {"WEBTILLER_PROXY": "ftp://a b"}, "proxy"),
        ("decider", {"WEBTILLER_ACT_DECIDER": "jev"}, "TYPESAFE_API_KEY"),
        ("decider", {"WEBTILLER_EMBEDDED_MODEL": "/absent"}, "/absent"),
        ("model", {"WEBTILLER_MODEL": "openai/gpt-4o"}, "OPENAI_API_KEY"),
        ("vaults", {"WEBTILLER_VAULT_KEY": "short"}, "32 bytes"),
        ("mail", {"WEBTILLER_MAIL_ADDRESS": "me@example.com"}, "WEBTILLER_IMAP_URL"),
    ],
)
def test_doctor_finds_a_fault(subject, environment, advice):
    result = run("doctor", "--json", **environment)
    [fault] = [each for each in map(json.loads, result.stdout.splitlines()) if not each["ok"]]
    assert (result.returncode, fault["subject"], advice in fault["detail"]) == (2, subject, True)


def test_doctor_finds_a_lost_key_and_a_machine_without_fonts(home, tmp_path):
    webtiller.Vault("mine", create=True)
    next((tmp_path / "config").rglob("*.key")).unlink()
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    result = run("doctor", FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
    assert ("FAIL vaults" in result.stdout, "no font" in result.stdout) == (True, True)


def test_completions_complete():
    script = run("completions", "bash").stdout
    typed = "COMP_WORDS=(webtiller batch --conc); COMP_CWORD=2; _webtiller webtiller --conc batch; echo $COMPREPLY"
    assert (
        subprocess.check_output(["bash"], input=f"{script}\n{typed}", text=True)
        == "--concurrency\n"
    )


def test_doctor_passes_a_working_machine():
    assert run("doctor").returncode == 0


@pytest.mark.parametrize("served", [False, True], ids=["absent", "damaged"])
def test_a_model_that_cannot_be_downloaded_is_a_set_up_fault(site, url, tmp_path, served):
    if served:
        site.fallback = lambda _: Reply("not the model")
    offline = {
        "HF_ENDPOINT": site.url,
        "WEBTILLER_HOME": str(tmp_path),
        "WEBTILLER_EMBEDDED_MODEL": "",
    }
    assert_one_error(
        run("act", url, "click Greet", **offline),
        2,
        "hash" if served else "404",
        "WEBTILLER_EMBEDDED_MODEL",
    )
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    assert run("observe", url, **offline).returncode == 0


def test_the_demo_runs(tmp_path):
    demo = Path(__file__).parents[2] / "examples" / "demo.py"
    subprocess.run([sys.executable, demo], cwd=tmp_path, check=True)
    assert (tmp_path / "demo.png").stat().st_size > 0
