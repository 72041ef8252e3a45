import os
import re
from pathlib import Path

SNAPSHOTS = Path(__file__).parent.parent / "snapshots"


def assert_snapshot(name, text):
    """`UPDATE_SNAPSHOTS=1` rewrites them."""
    text = re.sub(r"127\.0\.0\.1:\d+", "site.test", re.sub(r"\d{4}-\d\d-\d\d", "DATE", text))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(text)
    assert text == (SNAPSHOTS / name).read_text()
