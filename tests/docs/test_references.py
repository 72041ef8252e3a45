"""Makes `docs/reference` from the declarations. `UPDATE_SNAPSHOTS=1` rewrites the pages."""

import re
import subprocess
from pathlib import Path

import webtiller
from support.snapshots import assert_snapshot
from webtiller._bridge import Call
from webtiller._native import Handle

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "crates/webtiller/src"
NOTICE = "<!-- Made by tests/docs/test_references.py from the source. -->"


def assert_page(name, title, *sections):
    page = "\n\n".join([f"# {title}", NOTICE, *sections]) + "\n"
    assert_snapshot(ROOT / "docs/reference" / name, page)


def members(name):
    """Of a Rust struct or enum: each one's name, comment, and the rest of its declaration."""
    sources = "".join(path.read_text() for path in LIBRARY.rglob("*.rs"))
    [body] = re.findall(rf"^pub (?:struct|enum) {name} {{\n(.*?)^}}", sources, re.M | re.S)
    member = r"((?:^    ///.*\n)*)(?:^    #.*\n)*^    (?:pub )?(\w+)(.*\n(?:^     .*\n)*)"
    for comment, member_name, rest in re.findall(member, body, re.M):
        snake_name = re.sub(r"(?<!^)(?=[A-Z])", "_", member_name).lower()
        yield snake_name, " ".join(comment.replace("///", "").split()), rest


def table(header, rows):
    rows = list(rows)
    assert all(row[-1] for row in rows), "each needs a comment"
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fields_of(variant):
    if inner := re.match(r"\((\w+)\)", variant):
        fields = [(name, rest) for name, _, rest in members(inner[1])]
        fields = [("element", "")] if inner[1] == "Locator" else fields
    else:
        fields = re.findall(r"(\w+): (\w+)", variant)
    return ", ".join("an element" if name == "element" else f"`{name}`" for name, _ in fields)


def test_actions():
    actions = ([f"`{name}`", fields_of(rest), text] for name, text, rest in members("Action"))
    element = ([f"`{name}`", text] for name, text, _ in members("Locator"))
    assert_page(
        "actions.md",
        "Actions",
        "What `execute`, flows and the server take. [Actions](../actions.md) explains selectors, ids and settling.",
        table(["`type`", "Fields", "What it does"], actions),
        "## An element",
        table(["Field", "Meaning"], element),
    )


def settings(name, defaults):
    def shown(value):
        if isinstance(value, list):
            return ", ".join(f"`{each}`" for each in value)
        is_plain = isinstance(value, bool | int | float | str)
        return f"`{value!r}`" if is_plain else ""

    rows = ([f"`{each}`", shown(defaults[each]), text] for each, text, _ in members(name))
    return table(["Setting", "Default", "Effect"], rows)


def test_settings():
    options = ([f"`{name}`", text] for name, text, _ in members("SessionOptions"))
    assert_page(
        "settings.md",
        "Settings",
        "Values are written as in Python. In Rust they are the methods of `SessionBuilder`, and the fields of\n`AgentSettings` and `CodeSettings`.",
        "## Session",
        table(["Option", "Effect"], options),
        "## Agent",
        settings("AgentSettings", webtiller.AgentSettings().model_dump()),
        "## CodeAgent",
        settings("CodeSettings", Call(Handle(), "code.settings", {}, dict).run()),
    )


def helps(command, *path):
    text = subprocess.check_output([command, *path, "--help"], text=True)
    assert len(path) != 1 or "Example:" in text
    text = re.sub(r" +$", "", text, flags=re.M)
    yield f"## {' '.join(['webtiller', *path])}\n\n```text\n{text}```"
    listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (?!help)(\S+)", listed, re.M):
        yield from helps(command, *path, name)


def test_command_line(command):
    assert_page("cli.md", "Command line", *helps(command))
