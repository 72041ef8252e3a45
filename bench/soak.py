"""Kills a long batch at random, and checks that no row is lost or doubled: `soak.py ROWS`.

The kills fall in the first quarter, so that the rest shows whether memory stays flat.
"""

import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import ThreadingHTTPServer
from pathlib import Path
from statistics import median_low

import psutil

from batch import Shop, orders, write_job

KILLS = 30
SAMPLES = 51


def start(job: list[str]) -> psutil.Popen:
    return psutil.Popen([Path(sys.executable).with_name("webtiller"), "batch", *job])


def await_orders(batch: psutil.Popen, count: int) -> None:
    while len(orders) < count and batch.poll() is None:
        time.sleep(0.05)


def kill_at_random(job: list[str], last_row: int) -> psutil.Popen:
    """Kills the command and its browser by turns, and returns the command that goes on."""
    batch, chance = start(job), random.Random(1)
    for turn, count in enumerate(sorted(chance.sample(range(1, last_row), KILLS))):
        await_orders(batch, max(count, len(orders) + 1))
        time.sleep(chance.uniform(0, 0.2))
        if turn % 2:
            # The command's own child may be only a script that starts the browser.
            for browser in batch.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    browser.kill()
        else:
            batch.kill()
            batch.wait()
            batch = start(job)
    return batch


def memory_of_the_browser(batch: psutil.Popen) -> int:
    total = 0
    for process in batch.children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    time.sleep(0.2)
    return total


def print_memory(batch: psutil.Popen) -> None:
    # Each row's renderer comes and goes, so one sample says little.
    browser = median_low(memory_of_the_browser(batch) for _ in range(SAMPLES))
    if not browser:
        raise SystemExit("the command has no browser to measure")
    own = batch.memory_info().rss
    print(f"At row {len(orders)}: {own / 2**20:.1f} MiB, and {browser >> 20} of Chromium's (PSS)")


def main(rows: int) -> None:
    shop = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=shop.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        job = write_job(Path(folder), f"http://127.0.0.1:{shop.server_port}/", rows)
        batch = kill_at_random(job, rows // 4)
        for percent in (30, 50, 70, 90):
            await_orders(batch, rows * percent // 100)
            print_memory(batch)
        batch.wait()
        results = list(map(json.loads, Path(folder, "out.jsonl").read_text().splitlines()))
    allowed = {"succeeded": {1}, "failed": {0}, "uncertain": {0, 1}}
    wrong = [it for it in results if orders[it["input"]["code"]] not in allowed[it["status"]]]
    if wrong or sorted(it["row"] for it in results) != list(range(1, rows + 1)):
        raise SystemExit(f"rows were lost, doubled or misreported: {wrong[:5]}")
    print(dict(Counter(it["status"] for it in results)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
