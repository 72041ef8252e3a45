"""Looks for secrets wherever they must not be."""

import html
import json
from pathlib import Path
from urllib.parse import quote, quote_plus


def assert_absent(canaries, *outputs):
    """An output is a folder, whose files are read, or anything with a `repr`."""
    for output in outputs:
        if isinstance(output, Path):
            texts = [
                path.read_bytes().decode("latin-1") for path in output.rglob("*") if path.is_file()
            ]
        else:
            texts = [output if isinstance(output, str) else repr(output)]
        for canary in canaries:
            spellings = {
                canary,
                quote(canary, safe=""),
                quote_plus(canary),
                html.escape(canary),
                json.dumps(canary)[1:-1],
            }
            for spelling in spellings:
                assert not any(spelling.lower() in text.lower() for text in texts), (
                    f"{spelling!r} is in {output!r}"
                )
