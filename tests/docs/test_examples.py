"""The documentation's examples run, its commands exist, and its links lead somewhere.

Each Python block, and the new side of each `diff` block, runs by itself in an empty folder. It is
given `webtiller`, a `session` on the sign-up page, and the flow `signup.json`. A loopback site
takes the place of example.com, and the mock providers that of every model.
"""

import ast
import asyncio
import functools
import inspect
import json
import logging
import re
import shlex
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

import webtiller
from support.model import done, python
from support.providers import VARIABLES
from support.site import HEAD, Reply

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
EXAMPLE_COM = re.compile(r"(?<![\w@.])(https?://)?(\w+\.)?example\.com")

SHOP = """<title>Boats</title><table><tr><th>Name<th>Price<tr><td>Kayak<td>20<tr><td>Canoe<td>30</table>
<a href=/signup>Sign up</a>"""
SIGNUP = """<title>Sign up</title><label>Name <input></label>
<label>Email <input type=email></label><label>Password <input type=password></label>
<label>Country <select><option>Chile<option>Norway</select></label>
<label><input type=checkbox> I accept the terms</label>
<button onclick="$('p').textContent = 'Saved'">Save</button><a href=/login>Log in</a><p role=status></p>"""
LOGIN = """<title>Log in</title><form action=/><label>Email <input type=email></label>
<label>Password <input type=password></label><button>Log in</button></form>"""
SIGNUP_FLOW = [
    {
        "action": {"type": "fill", "value": "{{name}}"},
        "element": {"role": "textbox", "name": "Name"},
    },
    {
        "action": {"type": "click"},
        "element": {"role": "button", "name": "Save"},
        "expect": {"text": "Saved"},
    },
]
CELL = """products = await read_table()
await write_csv("products.csv", products)
await done("Saved")"""


@dataclass
class Block:
    page: Path
    line: int
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(language):
    return [
        Block(page, fence.string.count("\n", 0, fence.start(3)) + 1, textwrap.dedent(fence[3]))
        for page in PAGES
        for fence in FENCE.finditer(page.read_text())
        if fence[2] == language
    ]


def programs():
    for block in blocks("diff"):
        lines = ("" if line.startswith("-") else line[1:] for line in block.text.splitlines())
        yield Block(block.page, block.line, "\n".join(lines))
    yield from blocks("python")


def prose(page):
    return FENCE.sub("", page.read_text())


def model_reply(call):
    """What a model that gets everything right at once would say."""
    if "questions" in call.body:
        return ("TYPE_TEXT", "Name")
    replies = {
        "reached_captcha": {"verdict": True},
        "read_table(": python(CELL),
        "select_dropdown_option": {"action": [done("The kayak, at 20")]},
        "click_target": {"operation": "DONE"},
        "boats": {"success": True, "data": {"boats": ["Kayak", "Canoe"]}},
    }
    return next((reply for sign, reply in replies.items() if sign in call.text), {"text": "Ada"})


@pytest.fixture
def outcomes(monkeypatch):
    """The results of the calls that return a failure instead of raising it."""
    results = []

    def watch(owner, name):
        call = getattr(owner, name)

        def keep(result):
            results.append(result[-1] if isinstance(result, list) else result)
            return result

        async def keep_later(pending):
            return keep(await pending)

        def watched(*arguments, **keywords):
            result = call(*arguments, **keywords)
            return keep_later(result) if inspect.isawaitable(result) else keep(result)

        monkeypatch.setattr(owner, name, watched)

    for name in ("run_flow", "arun_flow", "act_until_done", "aact_until_done"):
        watch(webtiller.Session, name)
    for agent in (webtiller.Agent, webtiller.CodeAgent, webtiller.Client.Agent):
        watch(agent, "run")
    return results


@pytest.fixture
def world(home, site, session, providers, tmp_path, monkeypatch, caplog):
    """Sets the scene, and returns the names that every example may use."""
    # An example turns the log on, and pytest puts back only a level that it set itself.
    caplog.set_level(logging.NOTSET, "webtiller")
    site.page(SHOP, "/")
    site.page(LOGIN, "/login")
    site.fallback = lambda _: Reply(HEAD + SHOP)
    session.execute(type="goto", url=site.page(SIGNUP, "/signup"))
    providers.otherwise = model_reply
    monkeypatch.setenv("PASSWORD", "correct horse battery")
    monkeypatch.setenv("SLACK_WEBHOOK_URL", site.route("/slack", Reply("ok")))
    monkeypatch.chdir(tmp_path)
    Path("signup.json").write_text(json.dumps({"version": 1, "steps": SIGNUP_FLOW}))
    shutil.copy(ROOT / "tests/support/mcp_server.py", "orders_server.py")
    return {"__name__": "__main__", "webtiller": webtiller, "session": session}


# A notification that is not delivered is only a warning.
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("block", list(programs()), ids=str)
def test_an_example_runs(block, world, site, providers, outcomes, request):
    source = EXAMPLE_COM.sub(site.url, block.text)
    assert "://" not in source.replace(site.url, ""), "an example may name only example.com"
    # Only those that it names, since an OpenRouter key would replace the embedded decider.
    providers.enable("openai", *(name for name in VARIABLES if name in source.lower()))
    if "Persona(" in source:
        request.getfixturevalue("imap").deliver("team+ada@mail.test", "Welcome", "Your code is 12")

    source = "\n" * (block.line - 1) + source
    code = compile(source, block.page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if pending := eval(code, world):
        asyncio.run(pending)

    assert [outcome for outcome in outcomes if not outcome.success] == []


def test_no_example_escapes_by_its_fence():
    text = "".join(page.read_text() for page in PAGES)
    opened = re.findall(r"^ *```+ *(?:py|sh|bash|console)", text, re.MULTILINE | re.IGNORECASE)
    assert len(opened) == len(blocks("python")) + len(blocks("sh")) > 0


@functools.cache
def help_of(*words):
    return subprocess.run([*words, "--help"], capture_output=True, text=True, check=True).stdout


def unknown_words(command, line):
    words, path = shlex.split(line, comments=True)[1:], [command]
    while words and re.fullmatch(r"[a-z][a-z-]*", words[0]) and "Commands:" in help_of(*path):
        if not re.search(rf"^  {words[0]} ", help_of(*path), re.MULTILINE):
            return words[:1]
        path.append(words.pop(0))
    options = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", help_of(*path), re.MULTILINE)
    flags = (re.match(r"\[?(--?[a-zA-Z][\w-]*)", word) for word in words)
    return [flag[1] for flag in flags if flag and not any(flag[1] in pair for pair in options)]


def test_commands_and_flags_exist(command):
    assert unknown_words(command, "webtiller vault ad") == ["ad"]
    assert unknown_words(command, "webtiller act URL --dry --json") == ["--dry"]
    scripts = "".join(block.text for block in blocks("sh")).replace("\\\n", " ")
    lines = re.findall(r"^webtiller .*", scripts, re.MULTILINE)
    lines += [line for page in PAGES for line in re.findall(r"`(webtiller [^`]+)`", prose(page))]
    assert lines
    assert {line: words for line in lines if (words := unknown_words(command, line))} == {}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []
