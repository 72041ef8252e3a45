"""What cells use most of the standard library, where Monty lacks it or differs from CPython."""

import asyncio as _asyncio
import datetime as _datetime
import json as _json
import re as _re
from typing import Any


def _sum(items: Any, start: Any = 0) -> Any:
    return sum([int(each) if isinstance(each, bool) else each for each in items], start)


def _next(items: Any, *default: Any) -> Any:
    """A generator expression is a list here."""
    return next(iter(items) if isinstance(items, list) else items, *default)


class _Json:
    def __init__(self) -> None:
        self.dumps = _json.dumps
        self.loads = _json.loads
        self.JSONDecodeError = _json.JSONDecodeError

    def dump(self, value: Any, file: Any, **style: Any) -> None:
        file.write(_json.dumps(value, **style))

    def load(self, file: Any) -> Any:
        return _json.loads(file.read())


def _expanded(template: str, found: Any) -> str:
    escapes = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\"}

    def piece(escape: Any) -> str:
        name = escape.group(1) or escape.group(2)
        if name is None:
            return escapes.get(escape.group(3), escape.group(0))
        return found.group(int(name) if name.isdigit() else name) or ""

    return _Pattern(r"\\(?:(\d\d?)|g<(\w+)>|(.))", 0).sub(piece, template)


class _Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        # In Python, `$` also matches before a last line break.
        ends = pattern.endswith("$") and not pattern.endswith("\\$") and not flags & _re.M
        self.compiled = _re.compile(pattern[:-1] + r"(?=\n?$)" if ends else pattern, flags)

    def search(self, string: str) -> Any:
        return self.compiled.search(string)

    def match(self, string: str) -> Any:
        return self.compiled.match(string)

    def fullmatch(self, string: str) -> Any:
        return self.compiled.fullmatch(string)

    def findall(self, string: str) -> Any:
        return self.compiled.findall(string)

    def finditer(self, string: str) -> Any:
        return self.compiled.finditer(string)

    def cut(self, string: str, most: int, between: Any) -> Any:
        parts = []
        done = 0
        for found in list(self.finditer(string))[: most or None]:
            parts.extend([string[done : found.start()], *between(found)])
            done = found.end()
        return [*parts, string[done:]]

    def split(self, string: str, maxsplit: int = 0) -> Any:
        return self.cut(string, maxsplit, lambda found: found.groups())

    def sub(self, repl: Any, string: str, count: int = 0) -> str:
        if not isinstance(repl, str):
            return "".join(self.cut(string, count, lambda found: [repl(found)]))
        if "\\" in repl:
            return self.sub(lambda found: _expanded(repl, found), string, count)
        return "".join(self.cut(string, count, lambda found: [repl]))


class _Re:
    def __init__(self) -> None:
        self.I = self.IGNORECASE = _re.I
        self.M = self.MULTILINE = _re.M
        self.S = self.DOTALL = _re.S
        self.error = _re.error
        self.escape = _re.escape

    def compile(self, pattern: Any, flags: int = 0) -> Any:
        return _Pattern(pattern, flags) if isinstance(pattern, str) else pattern

    def search(self, pattern: Any, string: str, flags: int = 0) -> Any:
        return self.compile(pattern, flags).search(string)

    def match(self, pattern: Any, string: str, flags: int = 0) -> Any:
        return self.compile(pattern, flags).match(string)

    def fullmatch(self, pattern: Any, string: str, flags: int = 0) -> Any:
        return self.compile(pattern, flags).fullmatch(string)

    def findall(self, pattern: Any, string: str, flags: int = 0) -> Any:
        return self.compile(pattern, flags).findall(string)

    def finditer(self, pattern: Any, string: str, flags: int = 0) -> Any:
        return self.compile(pattern, flags).finditer(string)

    def split(self, pattern: Any, string: str, maxsplit: int = 0, flags: int = 0) -> Any:
        return self.compile(pattern, flags).split(string, maxsplit)

    def sub(self, pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> str:
        return self.compile(pattern, flags).sub(repl, string, count)


class _Asyncio:
    def __init__(self) -> None:
        self.gather = _asyncio.gather
        self.run = _asyncio.run

    async def sleep(self, delay: float) -> None:
        _host("_sleep", [delay], {})


class _Time:
    def sleep(self, seconds: float) -> None:
        _host("_sleep", [seconds], {})

    def time(self) -> float:
        return (_datetime.datetime.now() - _datetime.datetime(1970, 1, 1)).total_seconds()


class _StringIO:
    def __init__(self, text: str = "", newline: str = "") -> None:
        self.parts = [text]

    def write(self, text: str) -> int:
        self.parts.append(text)
        return len(text)

    def getvalue(self) -> str:
        return "".join(self.parts)

    def read(self) -> str:
        return self.getvalue()


class _Io:
    def __init__(self) -> None:
        self.StringIO = _StringIO


class _Writer:
    def __init__(
        self, file: Any, delimiter: str = ",", lineterminator: str = "\r\n", quoting: int = 0
    ) -> None:
        self.file = file
        self.delimiter = delimiter
        self.end = lineterminator
        self.quoting = quoting

    def cell(self, value: Any, alone: bool) -> str:
        text = "" if value is None else str(value)
        # The host is asked only about the few cells that could be one.
        if text.lstrip()[:1] in ("=", "+", "-", "@") and _host("_is_formula", [text], {}):
            text = "'" + text
        breaks = self.delimiter in text or '"' in text or "\n" in text or "\r" in text
        quoted = self.quoting == 1 or breaks or (alone and not text)
        return '"' + text.replace('"', '""') + '"' if quoted else text

    def writerow(self, row: Any) -> None:
        self.writerows([row])

    def writerows(self, rows: Any) -> None:
        lines = []
        for row in rows:
            values = list(row)
            cells = [self.cell(value, len(values) == 1) for value in values]
            lines.append(self.delimiter.join(cells) + self.end)
        self.file.write("".join(lines))


class _DictWriter:
    def __init__(
        self, f: Any, fieldnames: Any, restval: Any = "", extrasaction: str = "raise", **style: Any
    ) -> None:
        self.writer = _Writer(f, **style)
        self.fieldnames = list(fieldnames)
        self.restval = restval
        self.extrasaction = extrasaction

    def writeheader(self) -> None:
        self.writer.writerow(self.fieldnames)

    def writerow(self, row: Any) -> None:
        self.writerows([row])

    def writerows(self, rows: Any) -> None:
        lists = []
        for row in rows:
            extras = [name for name in row if name not in self.fieldnames]
            if extras and self.extrasaction == "raise":
                raise ValueError(f"the row has {extras}, which fieldnames lacks")
            lists.append([row.get(name, self.restval) for name in self.fieldnames])
        self.writer.writerows(lists)


def _reader(source: Any, delimiter: str = ",") -> Any:
    if isinstance(source, list):
        text = "\n".join([_re.sub(r"\r?\n$", "", line) for line in source])
    else:
        text = source.read()
    return iter(_host("_parse_csv", [text, delimiter], {}))


class _DictReader:
    def __init__(self, f: Any, fieldnames: Any = None, delimiter: str = ",") -> None:
        self.rows = _reader(f, delimiter)
        self.fieldnames = fieldnames or next(self.rows, None)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        row = next(self.rows)
        return dict(zip(self.fieldnames, row + [None] * len(self.fieldnames)))


class _Csv:
    def __init__(self) -> None:
        self.reader = _reader
        self.writer = _Writer
        self.DictReader = _DictReader
        self.DictWriter = _DictWriter
        self.QUOTE_MINIMAL = 0
        self.QUOTE_ALL = 1


_module_asyncio, _module_csv, _module_io, _module_time = _Asyncio(), _Csv(), _Io(), _Time()
_module_json, _module_re = _Json(), _Re()
