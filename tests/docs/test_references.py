"""Makes `docs/reference` from the declarations. `UPDATE_SNAPSHOTS=1` rewrites the pages."""

import re
import subprocess
from pathlib import Path

import pytest

import webtiller
from support.snapshots import assert_snapshot
from webtiller._bridge import Call
from webtiller._native import Handle

ROOT = Path(__file__).parents[2]
NOTICE = "<!-- Made by tests/docs/test_references.py from the types. -->"
FRONT_ENDS = {
    "local": "Python, shell",
    "http": "HTTP",
    "mcp": "MCP",
    "agent": "Agent",
    "cell": "cells",
}
ELEMENT = ["id", "selector", "timeout", "press_enter"]


@pytest.fixture(scope="module")
def schemas():
    return Call(Handle(), "docs.schemas", {}, dict).run()


def assert_page(name, title, *sections):
    page = "\n\n".join([f"# {title}", NOTICE, *sections]) + "\n"
    assert_snapshot(ROOT / "docs/reference" / name, page)


def described(schema):
    return " ".join(schema.get("description", "").split())


def table(header, rows):
    rows = list(rows)
    assert all(row[-1] for row in rows), "each needs a comment"
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def fields_of(entry):
    names = list(entry["properties"])
    has_element = entry["is_action"] and set(ELEMENT) <= set(names)
    own = [name for name in names if not has_element or name not in ELEMENT]
    listed = [f"`{name}{'' if name in entry['required'] else '?'}`" for name in own]
    return ", ".join(["an element"] * has_element + listed)


def test_actions(schemas):
    actions = [entry for entry in schemas["commands"] if entry["is_action"]]
    element = actions[0]["properties"]
    assert_page(
        "actions.md",
        "Actions",
        "These are the actions that `execute`, flows and the server take. A field with `?` may be left out.\n[Actions](../actions.md) explains selectors, ids and settling.",
        table(
            ["`type`", "Fields", "What it does"],
            ([f"`{each['name']}`", fields_of(each), described(each)] for each in actions),
        ),
        "## An element",
        table(["Field", "Meaning"], ([f"`{name}`", described(element[name])] for name in ELEMENT)),
    )


COMMANDS = """```python
rows = session.command("find_elements", selector="input", attributes=["type"])
```

A command is one thing that a session can be asked to do. Every front end runs the same commands.
In Python, call one by name with `session.command`. In the shell, use `webtiller command URL NAME JSON`,
and on the server, `POST /sessions/{session_id}/commands/{name}`. All three also take the name of an
[action](actions.md), except that the `check` action needs `execute`. A field with `?` may be left out."""


def test_commands(schemas):
    def row(entry):
        offered = ", ".join(FRONT_ENDS[each] for each in entry["to"].split())
        limited = [
            f"`{name}` is only for {', '.join(FRONT_ENDS[each] for each in field['to'].split())}."
            for name, field in entry["properties"].items()
            if isinstance(field, dict) and "to" in field
        ]
        text = " ".join([described(entry), *limited])
        return [f"`{entry['name']}`", fields_of(entry), offered, text]

    rows = (row(entry) for entry in schemas["commands"] if not entry["is_action"])
    assert_page(
        "commands.md",
        "Commands",
        COMMANDS,
        table(["Name", "Fields", "Offered to", "What it does"], rows),
    )


def settings(schema, defaults):
    def shown(value):
        if isinstance(value, list):
            return ", ".join(f"`{each}`" for each in value)
        is_plain = isinstance(value, bool | int | float | str)
        return f"`{value!r}`" if is_plain else ""

    fields = schema["properties"].items()
    rows = ([f"`{name}`", shown(defaults[name]), described(field)] for name, field in fields)
    return table(["Setting", "Default", "Effect"], rows)


def test_settings(schemas):
    options = schemas["SessionOptions"]["properties"]
    assert {*webtiller.session.SessionOptions.__annotations__, "vault", "persona"} == set(options)
    assert_page(
        "settings.md",
        "Settings",
        "Values are written as in Python. In Rust they are the methods of `SessionBuilder`, and the fields of\n`AgentSettings` and `CodeSettings`.",
        "## Session",
        table(["Option", "Effect"], ([f"`{name}`", described(it)] for name, it in options.items())),
        "## Agent",
        settings(schemas["AgentSettings"], webtiller.AgentSettings().model_dump()),
        "## CodeAgent",
        settings(schemas["CodeSettings"], Call(Handle(), "code.settings", {}, dict).run()),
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
