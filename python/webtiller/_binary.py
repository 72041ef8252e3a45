"""Finds the `webtiller` command, whose sandbox runs cells and reads documents."""

from __future__ import annotations

import functools
import sysconfig
from pathlib import Path

from ._bridge import Call
from ._native import Handle


@functools.cache
def name_binary() -> None:
    """Tells the engine of the one that was installed with this package. It need not be on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    name = "webtiller" + (sysconfig.get_config_var("EXE") or "")
    places = (Path(sysconfig.get_path("scripts", scheme), name) for scheme in schemes)
    if path := next((path for path in places if path.is_file()), None):
        Call(Handle(), "binary.name", {"path": path}, bool).run()
