"""Times a job and a long export, or scores `rows`: `lists.py [--tables FOLDER] [--pagers FOLDER]`.

`--tables` is a checkout of WikiTableQuestions (CC BY-SA 4.0), and `--pagers` one of Autopager
(MIT). Their pages are served from loopback, with scripts off and every other host out of reach.
"""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import zlib
from collections import Counter
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from timeit import timeit
from urllib.parse import urlsplit

import webtiller

OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
NO_SCRIPTS = "default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-own'"
# The data set leaves these out of its cells, as text that its pages hide.
HIDDEN = "<style>.reference, .sortkey { display: none }</style>"
# It notes the click, and keeps the page.
CATCHER = """<script nonce=own>addEventListener('click', event => {
  event.preventDefault();
  window.clicked ??= event.target.closest('a, button, input') ?? event.target;
}, true)</script>"""
SAMPLE = 300


def serve(page: Callable[[str], str]) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = page(self.path).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Security-Policy", NO_SCRIPTS)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_address[1]}"


def squeezed(text: str) -> str:
    return re.sub(r"[\s\u200b\xad\ufeff]", "", text)


def as_the_data_set_would(table: list[list[str]]) -> list[list[str]]:
    """It drops a column with only a header, and joins neighbours that never disagree."""
    columns: list[list[str]] = []
    for column in (list(each) for each in zip(*table, strict=True) if sum(map(bool, each)) > 1):
        pairs = list(zip(columns[-1], column, strict=True)) if columns else []
        if pairs and all(not left or not right or left == right for left, right in pairs):
            columns[-1] = [left or right for left, right in pairs]
        else:
            columns.append(column)
    return [list(row) for row in zip(*columns, strict=True)]


def score_tables(session: webtiller.Session, folder: Path, seed: int, shows: bool) -> Counter[str]:
    url, tally = serve(lambda path: HIDDEN + (folder / path[1:]).read_text()), Counter[str]()
    for path in random.Random(seed).sample(sorted(folder.glob("csv/*/*.html")), SAMPLE):
        text = path.with_suffix(".tsv").read_text().replace("\\n", "").replace("\\p", "|")
        lines = text.replace("\\\\", "\\").removesuffix("\n").split("\n")
        wanted = [list(map(squeezed, line.split("\t"))) for line in lines]
        session.execute(type="goto", url=f"{url}/{path.relative_to(folder)}")
        rows = session.rows() or [{}]
        names = [name for name in rows[0] if not re.search(r" link(_\d+)?$", name)]
        header = [re.sub(r"^Column \d+$|_\d+$", "", name) for name in names]
        found = [
            list(map(squeezed, row)) for row in [header, *([r[n] for n in names] for r in rows)]
        ]
        tidied = as_the_data_set_would(found)
        tally.update(tables=1, exact=found == wanted, tidied=wanted in (found, tidied))
        if shows and wanted not in (found, tidied):
            pairs = zip(wanted, tidied, strict=False)
            print(path, len(wanted), len(tidied), next((p for p in pairs if p[0] != p[1]), ""))
    return tally


def score_pagers(session: webtiller.Session, folder: Path, half: int, shows: bool) -> Counter[str]:
    data = folder / "autopager/data"
    with (data / "data.csv").open() as file:
        pages = {row["File Name"]: row for row in csv.DictReader(file) if row["NEXT"]}

    def page(path: str) -> str:
        html = (data / "html" / f"{path[1:]}.html").read_text(
            pages[path[1:]]["Encoding"], "replace"
        )
        return CATCHER + re.sub(r"(?i)<meta[^>]+refresh[^>]*>", "", html)

    url, tally = serve(page), Counter[str]()
    is_labelled = """(selector => window.clicked && [...document.querySelectorAll(selector)]
      .map(it => it.closest('a') ?? it.querySelector('a') ?? it)
      .some(it => it == clicked || it.href && it.href == clicked.href))(%s)"""
    for name, labels in pages.items():
        if half >= 0 and zlib.crc32(urlsplit(labels["Page URL"]).netloc.encode()) % 2 != half:
            continue
        session.execute(type="goto", url=f"{url}/{name}")
        try:
            trouble = str(len(session.rows(all_pages=True)))
        except webtiller.WebtillerError as error:
            trouble = str(error)
        is_right = session.evaluate_js(is_labelled % json.dumps(labels["NEXT"]))
        outcome = {True: "right", False: "wrong", None: "none"}[is_right]
        tally.update(["pages", outcome])
        if shows and not is_right:
            print(name, outcome, trouble[:150], session.evaluate_js("window.clicked?.outerHTML"))
    return tally


def measure_an_export(pages: int) -> None:
    def page(path: str) -> str:
        number = int(path[1:])
        ids = range(number * 100, number * 100 + 100)
        rows = "".join(f"<tr><td>{n}<td><a href=/p{n}>Name {n}</a><td>{'note ' * 40}" for n in ids)
        onward = f"<a href=/{number + 1}>Next</a>" * (number + 1 < pages)
        return f"<table><tr><th>Id<th>Name<th>Note{rows}</table>{onward}"

    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("webtiller"), "rows", f"{serve(page)}/0"]
        output, peak = Path(folder, "rows.jsonl"), 0
        with subprocess.Popen([*command, "--all-pages", "--output", output]) as process:
            status = Path(f"/proc/{process.pid}/status")
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status.read_text()))])
                threading.Event().wait(0.05)
        ids = [int(json.loads(line)["Id"]) for line in output.read_text().splitlines()]
    print(
        f"{pages * 100} rows: exact {ids == list(range(pages * 100))}, {peak // 1024} MiB at most"
    )


def compare_a_job_with_a_script(session: webtiller.Session) -> None:
    fields = ["Name", "Email", "Phone", "Street", "Town"]
    inputs = "".join(f"<p><label>{it} <input name={it}></label>" for it in fields)
    form = f"<form action=/done>{inputs}<button>Save</button></form>"
    url = serve(lambda path: "<h1>Contact saved</h1>" if path.startswith("/done") else form)
    lines = [f"go to {url}", *(f"type {{{{{it}}}}} in {it}" for it in fields), "click Save"]

    def script() -> None:
        session.execute(type="goto", url=url)
        for field in fields:
            session.execute(type="fill", selector=f"[name={field}]", value=f"My {field}")
        session.execute(type="click", selector="button")

    def job() -> None:
        assert session.run_flow(path, {it: f"My {it}" for it in fields}).success

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "contact.steps")
        path.write_text("\n".join(lines))
        job()
        rounds = [[timeit(each, number=1) for each in (script, job)] for _ in range(40)]
    by_script, by_job = map(median, zip(*rounds, strict=True))
    print(f"a resolved job: {by_job / by_script:.2f} times a script's {by_script * 1000:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path)
    parser.add_argument("--pagers", type=Path)
    parser.add_argument("--seed", type=int, default=2, help="of the sample of tables")
    parser.add_argument("--half", type=int, default=-1, help="0 or 1, by the pages' hosts")
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    with webtiller.Session(chrome_args=[OFFLINE], timeout_ms=5000) as session:
        if given.tables:
            print(score_tables(session, given.tables, given.seed, given.misses))
        if given.pagers:
            print(score_pagers(session, given.pagers, given.half, given.misses))
        if not given.tables and not given.pagers:
            compare_a_job_with_a_script(session)
            for count in (10, 50, 200):
                measure_an_export(count)
