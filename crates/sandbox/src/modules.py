"""The parts of `asyncio`, `csv`, `io` and `time` that cells use most, since Monty lacks them."""

import asyncio as _asyncio
import datetime as _datetime
import re as _re
from typing import Any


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
