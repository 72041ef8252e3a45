"""Nothing that a user copies names a model that is retired, or about to be."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TABLE = (ROOT / "crates/models/src/chat/retired.txt").read_text()
LINES = [line.split() for line in TABLE.splitlines() if not line.startswith("#")]
IDS = "|".join(re.escape(name) for _, *names in LINES for name in names)
RETIRED = re.compile(rf"(?<![\w.-])(?:{IDS})(?:-20[\d-]+)?(?![\w-]|\.\d)", re.IGNORECASE)
# These say how the product behaves, and are no example.
STATEMENTS = re.compile(r"for o3|The default is `google/gemini-3.1-flash-lite`")


def texts():
    """The pages, of which one is made from the command's help, the examples and the API's comments."""
    for pattern in ("README.md", "docs/**/*.md", "examples/**/*.*", "python/webtiller/**/*.py"):
        made = {"node_modules", "__pycache__"}
        paths = (path for path in ROOT.glob(pattern) if not made & set(path.parts))
        yield from ((path, path.read_text()) for path in paths if path.is_file())
    for path in ROOT.glob("crates/*/src/**/*.rs"):
        yield path, "\n".join(re.findall(r"//[/!].*", path.read_text()))


def test_no_example_names_a_retired_model():
    assert RETIRED.findall("openai/gpt-4o. gpt-5-2025-08-07 gpt-5.5") == [
        "gpt-4o",
        "gpt-5-2025-08-07",
    ]
    found = {path: RETIRED.findall(STATEMENTS.sub("", text)) for path, text in texts()}
    assert {path: names for path, names in found.items() if names} == {}


def test_no_successor_is_retired():
    assert [successor for successor, *_ in LINES if RETIRED.search(successor)] == []
