"""What every cell starts with. The interpreter gives `_host`, which calls into the engine."""

import asyncio
import csv
import datetime
import json
import re
from pathlib import Path
from typing import Any

EvaluateError = RuntimeError


async def _ready(value: Any) -> Any:
    return value


def _function(name: str) -> Any:
    """It runs when it is called, so that an action whose `await` is forgotten is not lost."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return _ready(_host(name, arguments, keywords))

    return call


def _summary(value: Any) -> str:
    kind = type(value).__name__
    return f"{kind} of {len(value)}" if isinstance(value, (list, dict, set, tuple, str)) else kind


class _FileSystem:
    def read_file(self, name: str) -> Any:
        return _ready(_host("_read_file", [name], {}))

    def write_file(self, name: str, content: str) -> Any:
        return _ready(_host("_write_file", [name, content, False], {}))

    def append_file(self, name: str, content: str) -> Any:
        return _ready(_host("_write_file", [name, content, True], {}))

    def list_files(self) -> Any:
        return _host("_list_files", [], {})


file_system = _FileSystem()
