"""Looks for secrets wherever they must not be."""

import gc
import html
import json
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from urllib.parse import quote, quote_plus

# These lead to the whole program, and so to the test's own copy of the secret.
NOT_DATA = (type, ModuleType, FunctionType, CodeType, FrameType)


def assert_absent(canaries, *outputs):
    """An output is a file, a folder of files, or any object, which is searched to its depths."""
    spellings = {
        spelling.lower()
        for canary in canaries
        for spelling in (
            canary,
            quote(canary, safe=""),
            quote_plus(canary),
            html.escape(canary),
            json.dumps(canary)[1:-1],
        )
    }
    assert spellings, "there is nothing to look for"
    for output in outputs:
        for text in _files(output) if isinstance(output, Path) else _texts(output):
            text = text.lower()
            for spelling in spellings:
                at = text.find(spelling)
                assert at < 0, f"{text[max(at - 80, 0) : at + 160]!r} is in {output!r:.500}"


def _files(path):
    for each in [path, *path.rglob("*")]:
        if each.is_file():
            yield each.read_bytes().decode(errors="replace")


def _texts(output):
    """Its `repr`, and every text that it holds: a `repr` leaves out long and private fields."""
    yield repr(output)
    waiting, seen = [output], {}
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, NOT_DATA):
            continue
        seen[id(value)] = value
        if isinstance(value, bytes | bytearray):
            yield value.decode(errors="replace")
        elif isinstance(value, str | int):
            yield str(value)
        # The collector knows of items, slots and attributes alike, but skips keys that are text.
        waiting += gc.get_referents(value)
        if isinstance(value, dict):
            waiting += value
