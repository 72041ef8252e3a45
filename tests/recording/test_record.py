"""Recording by doing. Playwright is the person's hand, except where a test has a real screen."""

import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import sync_playwright

from support.canaries import assert_absent
from support.chrome import running_chrome
from support.site import HEAD, Reply

FORM = """<title>Sign up</title><p>Some words</p><form method=post action=/save>
<label>Full name <input name=name></label><label>Password <input name=password type=password></label>
<label>Country <select name=country><option>Chile<option>Norway<option>Peru</select></label>
<label><input type=checkbox name=news> News</label><input type=hidden name=team>
<div role=combobox tabindex=0 aria-label=Team aria-expanded=false onclick="teams.hidden = false; ariaExpanded = true">None</div>
<ul role=listbox id=teams hidden onclick="$('[name=team]').value = previousElementSibling.textContent = event.target.textContent; hidden = true">
<li role=option>Sales<li role=option>Legal</ul><button>Save</button></form>"""
JOB = """go to URL
type {{full_name}} in "Full name"
type {{PASSWORD}} in "Password"
choose {{country}} from "Country"
tick "News"
choose {{team}} from "Team"
click "Save"
"""


@pytest.fixture
def form(site):
    def save(request):
        if b"name=&" in request.body:
            return Reply(HEAD + "<p class=error>Give a name</p>" + FORM, 422)
        return Reply("", 302, {"Location": f"/done?{len(site.requests_to('/save'))}"})

    site.route("/save", save)
    site.route(
        "/done",
        lambda _: Reply(
            f"<p class=success>Contact saved</p><p id=n>Number {len(site.requests_to('/save'))}00</p>"
        ),
    )
    return site.page(FORM)


def posted(site):
    return {
        name: value
        for name, (value,) in parse_qs(site.requests_to("/save")[-1].body.decode()).items()
    }


@contextmanager
def recording(command, folder, url, *flags):
    arguments = [command, "record", url, "--save-flow=job.steps", *flags]
    with subprocess.Popen(arguments, cwd=folder, stderr=subprocess.PIPE, text=True) as recorder:
        try:
            assert "Recording" in (line := recorder.stderr.readline()), line
            yield recorder
            assert recorder.wait(60) == 0, recorder.stderr.read()
        finally:
            recorder.kill()


@pytest.fixture
def record(command, home, tmp_path):
    """Yields the page, and ends the recording with Ctrl-C unless the bar has."""

    @contextmanager
    def record(url):
        with (
            running_chrome(tmp_path / "profile", "--headless", "about:blank") as address,
            sync_playwright() as playwright,
        ):
            with recording(command, tmp_path, url, f"--cdp-url={address}") as recorder:
                # A person's pace, so that each step's effect is seen.
                page = (
                    playwright.chromium.connect_over_cdp(address, slow_mo=400).contexts[0].pages[0]
                )
                yield page
                recorder.send_signal(signal.SIGINT)
            page.context.browser.close()

    return record


@pytest.fixture
def job(tmp_path):
    return lambda: (tmp_path / "job.steps").read_text()


def press_in_the_bar(page, place):
    for key in [
        "F2",
        *["Tab"] * ["Pause", "Expect", "Remember", "Move", "Finish"].index(place),
        "Enter",
    ]:
        page.keyboard.press(key)


def test_a_form_becomes_a_job_a_flow_and_a_spreadsheet(record, form, site, job, run, tmp_path):
    with record(form) as page:
        page.get_by_text("Some words").click()
        page.get_by_label("Full name").click()
        page.keyboard.type("Adx\bda")
        page.get_by_label("Full name").fill("Ada Lind")
        page.get_by_label("Password").press_sequentially("hunter2-Zq9")
        page.get_by_label("Country").press("ArrowDown")
        page.get_by_text("News").click()
        page.get_by_label("Team").click()
        page.get_by_text("Sales").click()
        page.get_by_text("Save").click()
        press_in_the_bar(page, "Expect")
        page.get_by_text("Contact saved").click()
        press_in_the_bar(page, "Remember")
        page.locator("#n").click()
        press_in_the_bar(page, "Finish")
    pointed = (
        'expect the page to say "Contact saved"\nremember the number after "Number" as {{number}}\n'
    )
    assert job() == JOB.replace("URL", form) + pointed
    assert (tmp_path / "job.csv").read_text().splitlines() == [
        "full_name,country,team",
        "Ada Lind,Norway,Sales",
    ]
    assert_absent(["hunter2-Zq9"], [it.read_text() for it in tmp_path.glob("job.*")])

    (tmp_path / "job.csv").write_text("full_name,country,team\nBo,Peru,Legal")
    run(
        "batch",
        "job.steps",
        "--input=job.csv",
        "--output=out.csv",
        "--secret=PASSWORD",
        PASSWORD="other-secret",
    )
    assert posted(site) == {
        "name": "Bo",
        "password": "other-secret",
        "country": "Peru",
        "news": "on",
        "team": "Legal",
    }
    assert "200" in (tmp_path / "out.csv").read_text()
    assert "exists" in run("record", form, "--save-flow=job.steps", status=2)


def test_what_is_corrected_or_done_in_a_pause_is_left_out(record, form, job):
    with record(form) as page:
        page.get_by_text("Save").click()
        press_in_the_bar(page, "Pause")
        page.get_by_text("News").click()
        press_in_the_bar(page, "Pause")
        page.get_by_label("Full name").fill("Ada")
        page.get_by_text("Save").click()
    assert job().splitlines()[1:] == ['type {{full_name}} in "Full name"', 'click "Save"']


def test_frames_shadows_pop_ups_files_and_dialogs_are_kept(record, site, job, run, tmp_path):
    tell = "onclick=\"fetch('/told?' + this.textContent, {method: 'POST'})\""
    site.route("/told", Reply("{}"))
    site.route(
        "/file", Reply("text", headers={"Content-Disposition": "attachment; filename=a.txt"})
    )
    frame, pop_up = (
        site.page(f"<button {tell}>Framed</button>", other_site=True),
        site.page(f"<button {tell}>Popped</button>"),
    )
    url = site.page(f"""<x-box style="position: fixed; left: 300px; top: 300px"></x-box><iframe src={frame}></iframe><a href={pop_up} target=_blank>More</a><a href=/file>Export</a>
      <button onclick="confirm('Sure?') && fetch('/told?Sure', {{method: 'POST'}})">Remove</button>
      <input type=file hidden onchange="fetch('/told?' + files[0].name.slice(0, 1), {{method: 'POST'}})"><button onclick="$('input').click()">Attach</button>
      <script>$('x-box').attachShadow({{mode: 'closed'}}).innerHTML = `<button {tell}>Hidden</button>`</script>""")
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(name)
    with record(url) as page:
        page.frame_locator("iframe").get_by_text("Framed").click()
        page.mouse.click(315, 310)
        with page.expect_popup() as opened:
            page.get_by_text("More").click()
        opened.value.get_by_text("Popped").click()
        page.bring_to_front()
        page.once("dialog", lambda it: it.accept())
        page.get_by_text("Remove").click()
        with page.expect_file_chooser():
            page.get_by_text("Attach").click()
        # Playwright's own way to choose a file fires no trusted event in an attached browser.
        protocol = page.context.new_cdp_session(page)
        field = protocol.send("Runtime.evaluate", {"expression": "$('input')"})["result"][
            "objectId"
        ]
        protocol.send(
            "DOM.setFileInputFiles", {"files": [str(tmp_path / "a.txt")], "objectId": field}
        )
        page.get_by_text("Export").click()
    steps = [
        'click "Framed"',
        'click "Hidden"',
        'click "More"',
        'click "Popped"',
        "switch to tab 1",
        'click "Remove"',
        'upload {{attach}} to "Attach"',
        'click "Export"',
    ]
    assert job().splitlines()[1:] == steps
    site.requests.clear()
    run("replay", "job.steps", f"--var=attach={tmp_path / 'b.txt'}")
    assert (len(site.requests_to("/told")), len(site.requests_to("/file"))) == (5, 1)


def test_the_site_can_neither_drive_the_bar_nor_fake_a_step(record, site, job):
    with record(site.page("<button>Pay</button><button>Look</button>")) as page:
        assert page.evaluate("""() => {
          const bar = document.querySelector('[popover]');
          bar.click(); $('button').click(); dispatchEvent(new KeyboardEvent('keydown', {key: 'F2'}));
          bar.remove();
          return [bar.shadowRoot, typeof webtillerHears] }""") == [None, "undefined"]
        page.wait_for_selector("[popover]")
        page.get_by_text("Look").click()
    assert job().splitlines()[1:] == ['click "Look"']


def test_a_real_mouse_and_keyboard_in_a_window(
    command, home, screen, site, form, job, run, tmp_path
):
    start = site.page(
        f"<title>Start</title><a href={form} style='position: fixed; inset: 0'>New contact</a>"
    )
    with recording(command, tmp_path, start):
        screen.window("Start")
        screen.click(400, 400)
        screen.window("Sign up")
        screen.press("Tab")
        screen.type("Ada\n")
        # The page that arrives would replace what is being typed in the address bar.
        screen.window("/done")
        screen.press("ctrl+l")
        screen.type(site.page("<title>Last</title>") + "\n")
        screen.window("Last")
        screen.press("ctrl+w")
    assert job().splitlines()[1:] == [
        'click "New contact"',
        'type {{full_name}} in "Full name" and press Enter',
        f"go to {site.url}/page3",
    ]
    run("replay", "job.steps", "--var=full_name=Bo")
    assert posted(site)["name"] == "Bo"


def test_a_calendars_day_is_a_fill_and_a_code_is_a_secret(record, site, job, tmp_path):
    url = site.page("""<label>Due <input id=due onclick="days.hidden = false"></label><label>Card number <input></label>
      <div id=days hidden style="position: absolute" onclick="due.value = '2031-03-' + event.target.textContent; hidden = true"><b>17</b> <b>18</b></div>""")
    with record(url) as page:
        page.get_by_label("Due").click()
        page.get_by_text("18").click()
        page.get_by_label("Card number").fill("4242424242424242")
    assert job().splitlines()[1:] == [
        'type {{due}} in "Due"',
        'type {{CARD_NUMBER}} in "Card number"',
    ]
    assert (tmp_path / "job.csv").read_text().split() == ["due", "2031-03-18"]


def test_a_click_on_a_widgets_drawing_is_a_step_of_its_field(record, site, job, run):
    url = site.page("""<div><label for=x>Tier</label><div><div onmousedown="list.hidden = false">
      <div style=display:flex><div id=shown>Select...</div><div><input role=combobox style=width:2px></div></div></div>
      <ul id=list role=listbox hidden onclick="hear(shown.textContent = event.target.textContent); hidden = true">
      <li role=option>Gold<li role=option>Silver</ul></div></div>
      <div><span><input type=checkbox id=news style="position:absolute; clip:rect(0 0 0 0)">
      <a id=mark style=cursor:pointer onclick="hear(news.checked = !news.checked)">✓</a></span><label for=news>News</label></div>""")
    with record(url) as page:
        page.get_by_text("Select...").click()
        page.get_by_text("Gold").click()
        page.locator("#mark").click()
    assert job().splitlines()[1:] == ['choose {{tier}} from "Tier"', 'tick "News"']
    run("replay", "job.steps", "--var", "tier=Silver")
