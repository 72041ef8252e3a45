"""Hooks, approval, pausing and stopping, the browser's life, and the report."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import webtiller
from support.driver import wait_until
from support.model import WAIT, Model, done, on

COMMAND = Path(sys.executable).with_name("webtiller")


def test_hooks_come_in_order_on_the_callers_loop(form, session):
    events = []

    async def main():
        loop = asyncio.get_running_loop()

        async def ended(agent):
            assert asyncio.get_running_loop() is loop
            events.append(
                (
                    "end",
                    len(agent.history),
                    await agent.browser_session.aevaluate_js("heard.length"),
                )
            )

        agent = webtiller.Agent(
            "Do it", Model(on("click", "Save"), done()), browser=session,
            register_new_step_callback=lambda page, output, number: events.append((page.title, output.action[0].type, number)),
            register_done_callback=lambda history: events.append(history.is_successful()),
        )  # fmt: skip
        await agent.run(on_step_start=lambda _: events.append("start"), on_step_end=ended)

    asyncio.run(main())
    assert events == [
        "start",
        ("Sign up", "click", 1),
        ("end", 1, 1),
        "start",
        ("Sign up", "done", 2),
        ("end", 2, 1),
        True,
    ]


def test_a_hooks_exception_ends_the_run_with_its_own_type(form, session):
    sent = []

    class Inbox(webtiller.BaseNotifier):
        send_message = sent.append

    agent = webtiller.Agent("Do it", Model(WAIT), browser=session, notifier=Inbox())
    with pytest.raises(KeyError):
        agent.run_sync(on_step_end=lambda _: {}["gone"])
    assert (len(agent.history), agent.history.success, "KeyError" in sent[0]) == (1, False, True)


@pytest.mark.parametrize(
    ("verdict", "told"),
    [
        (True, "Clicked"),
        (False, "did not approve"),
        (None, "did not approve"),
        ("Too dear", "Too dear"),
    ],
)
def test_an_action_needs_approval(form, run, verdict, told):
    asked, model = [], Model(on("click", "Save"), done())
    run(model, approve=lambda action, element: asked.append((action.type, element.name)) or verdict)
    assert (asked, bool(form.heard), told in model.requests[1].text) == (
        [("click", "Save")],
        verdict is True,
        True,
    )


def test_the_person_can_be_asked_and_may_take_their_time(form, run):
    def answer(question):
        time.sleep(2.5)
        return question.upper()

    model, alone = Model({"type": "ask_person", "question": "Which?"}, done()), Model(done())
    run(model, ask_person=answer, step_timeout=2)
    run(alone)
    assert (
        "answered: WHICH?" in model.requests[1].text,
        "ask_person" in alone.requests[0].tools,
    ) == (True, False)


def test_a_paused_run_does_nothing_until_it_is_resumed(form, session):
    async def main():
        decided = asyncio.Event()

        def pause(*_):
            if not decided.is_set():
                agent.pause()
                decided.set()

        agent = webtiller.Agent(
            "Do it",
            Model(on("click", "Save"), done()),
            browser=session,
            register_new_step_callback=pause,
        )
        running = asyncio.create_task(agent.run())
        await decided.wait()
        await session.aexecute(type="fill", selector="[name=who]", value="Meanwhile")
        await session.aexecute(type="wait", time_ms=300)
        agent.resume()
        await running

    asyncio.run(main())
    assert form.heard == ["saved Meanwhile"]


def test_a_stopped_run_returns_its_history(form, session):
    async def hang(_):
        agent.stop()
        await asyncio.Future()

    agent = webtiller.Agent("Do it", Model(on("click", "Save"), hang), browser=session)
    history = agent.run_sync()
    assert (history.action_names(), history.success, type(history.error)) == (
        ["click"],
        False,
        webtiller.StoppedError,
    )


@pytest.mark.parametrize("keep_alive", [True, False])
def test_the_browser_is_closed_unless_it_is_kept(warm_browser, site, keep_alive):
    browser = webtiller.Browser(
        keep_alive=keep_alive, viewport={"width": 800, "height": 500}, headers={"X-Who": "me"}
    )
    model = Model(done("First answer"))
    agent = webtiller.Agent(f"Open {site.page('Hi', '/hi')}", model, browser=browser)
    agent.run_sync()
    agent.add_new_task("Again")
    agent.run_sync()
    asyncio.run(browser.kill())
    assert ("800x500" in model.requests[0].text, site.requests_to("/hi")[0].headers["x-who"]) == (
        True,
        "me",
    )
    assert (
        "/hi" in model.requests[1].section("page"),
        "First answer" in model.requests[1].section("task"),
    ) == (keep_alive, True)


def test_a_browser_keyword_without_effect_is_refused():
    with pytest.raises(webtiller.InvalidArgumentError, match="video_path"):
        webtiller.Browser(record_video_dir="out")


def test_the_report_stands_alone_and_keeps_text_as_text(page, run, session, tmp_path):
    markup = "<img src=x onerror=document.title='broken'>"
    page.open(f"<button>{markup.replace('<', '&lt;')}</button>")
    run(
        Model({"next_goal": markup, "action": [on("click", "<img")]}, done(markup)),
        markup,
        report_path=tmp_path / "run.html",
    )
    session.execute(type="goto", url=(tmp_path / "run.html").as_uri())
    assert page.js("[...document.images].map(image => image.naturalWidth)") == [1280, 1280]
    text = page.js("document.body.innerText")
    assert (text.count(markup) >= 4, "Succeeded" in text, "220 tokens" in text) == (
        True,
        True,
        True,
    )


def command(*arguments, **options):
    return subprocess.run(
        [COMMAND, "run", *arguments], capture_output=True, text=True, **{"input": "", **options}
    )


def test_the_command_shows_progress_and_prints_the_answer(site, providers, tmp_path):
    providers.enable("openai")
    (tmp_path / "schema.json").write_text('{"type": "object", "required": ["who"]}', "utf-8-sig")
    fill = {"next_goal": "Fill it", "action": [{"type": "fill", "id": "I1", "value": "{{who}}"}]}
    providers.script = [fill, fill, {"action": [done({"who": "{{who}}"})]}, {"verdict": True}]
    options = [
        "--var",
        "who=Ada",
        "--schema",
        tmp_path / "schema.json",
        "--report",
        tmp_path / "run.html",
        "--confirm",
    ]
    result = command(
        "Do it", "--url", site.page("<input aria-label=Name>"), *options, input="n\ny\n"
    )
    assert (result.returncode, json.loads(result.stdout)) == (0, {"who": "Ada"})
    assert [line.split()[0] for line in result.stderr.splitlines() if 'fill I1 "Name"' in line] == [
        "failed",
        "ok",
    ]
    assert (tmp_path / "run.html").exists()


def test_the_command_fails_when_the_task_does(site, providers, closed_port):
    providers.enable("openai")
    providers.script = [{"action": [done("No way", success=False)]}]
    result = command("Do it", "--json")
    assert (result.returncode, json.loads(result.stdout)["answer"]) == (1, "No way")
    result = command("Do it", "--url", f"127.0.0.1:{closed_port}")
    assert (result.returncode, "nothing listens" in result.stderr) == (1, True)


def test_without_a_model_the_command_names_keys_and_act():
    result = command("Do it")
    assert (
        result.returncode,
        "OPENAI_API_KEY" in result.stderr,
        "webtiller act" in result.stderr,
    ) == (2, True, True)


def test_ctrl_c_still_writes_the_report(providers, tmp_path):
    providers.enable("openai")
    providers.otherwise = {"action": [{"type": "wait", "time_ms": 30000}]}
    with subprocess.Popen(
        [COMMAND, "run", "Do it", "--report", tmp_path / "run.html"], stdin=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: providers.calls, 30)
        os.kill(process.pid, signal.SIGINT)
    assert (process.returncode, "was stopped" in (tmp_path / "run.html").read_text()) == (130, True)
