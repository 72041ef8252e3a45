"""Runs a batch against a loopback shop that counts its orders: `batch.py ROWS [FLAG...]`.

The flags go to `webtiller batch`. Processor time is the whole machine's, so run it on an idle one.
The floor is a bare protocol client that gives each row a new context, and checks nothing.
"""

import json
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import floor
import psutil

FORM = """<form method=post><label>Code <input name=code></label>
<label>Full name <input name=name></label> <button>Order</button></form>"""
FLOOR_ROWS = 200
orders: Counter[str] = Counter()


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.show(FORM)

    def do_POST(self) -> None:
        [code] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["code"]
        orders[code] += 1
        self.show(f"<h1>Order {code} placed</h1>")

    def show(self, html: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<!doctype html><link rel=icon href="data:,">{html}'.encode())

    def log_message(self, *_: object) -> None:
        pass


def write_job(folder: Path, url: str, rows: int) -> list[str]:
    steps = [
        {"action": {"type": "goto", "url": url}},
        *(
            {
                "action": {"type": "fill", "value": value},
                "element": {"role": "textbox", "name": name},
            }
            for name, value in [("Code", "{{code}}"), ("Full name", "{{name}}")]
        ),
        {
            "action": {"type": "click"},
            "element": {"role": "button", "name": "Order"},
            "expect": {"text": "Order * placed"},
        },
    ]
    (folder / "flow.json").write_text(json.dumps({"version": 1, "steps": steps}))
    (folder / "rows.csv").write_text(
        "code,name\n" + "".join(f"{n:05},Name {n}\n" for n in range(rows))
    )
    return [f"{folder}/flow.json", f"--input={folder}/rows.csv", f"--output={folder}/out.jsonl"]


def busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def require_each_once(rows: int) -> None:
    if Counter(orders.values()) != {1: rows}:
        raise SystemExit(f"not each row was ordered once: {Counter(orders.values())}")
    orders.clear()


def cost_of_the_floor(url: str, rows: int) -> float:
    busy = busy_seconds()
    floor.send_forms(url, [[f"{n:05}", f"Name {n}"] for n in range(rows)])
    require_each_once(rows)
    return (busy_seconds() - busy) / rows * 1000


def main(rows: int, flags: list[str]) -> None:
    shop = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=shop.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{shop.server_port}/"
    least = cost_of_the_floor(url, min(rows, FLOOR_ROWS))
    own = browser = 0
    with tempfile.TemporaryDirectory() as folder:
        job = write_job(Path(folder), url, rows)
        started, busy = time.monotonic(), busy_seconds()
        batch = psutil.Popen([Path(sys.executable).with_name("webtiller"), "batch", *job, *flags])
        while batch.poll() is None:
            with suppress(psutil.Error):
                own = max(own, batch.memory_info().rss)
                children = batch.children(recursive=True)
                browser = max(browser, sum(each.memory_full_info().pss for each in children))
            with suppress(psutil.TimeoutExpired):
                batch.wait(2)
        seconds, busy = time.monotonic() - started, busy_seconds() - busy
    require_each_once(rows)
    rate, cost = rows / seconds * 60, busy / rows * 1000
    print(f"{rows} rows at {rate:.0f} a minute")
    print(f"Processor time for a row: {cost:.0f} ms, {cost / least:.2f} × the floor's {least:.0f}")
    print(f"Peak memory: {own / 2**20:.1f} MiB, and {browser >> 20} MiB of Chromium's (PSS)")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
