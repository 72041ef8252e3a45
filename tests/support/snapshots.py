import os
import re
from pathlib import Path

SNAPSHOTS = Path(__file__).parent.parent / "snapshots"
# What releases have stored, and every later one must open. Add to them, and change none.
FORMATS = SNAPSHOTS.with_name("formats")


def assert_snapshot(name, text):
    """Takes a snapshot's name, or a whole path. `UPDATE_SNAPSHOTS=1` rewrites the file."""
    text = re.sub(r"127\.0\.0\.1:\d+", "site.test", re.sub(r"\d{4}-\d\d-\d\d", "DATE", text))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(text)
    assert text == (SNAPSHOTS / name).read_text()
