"""No row is lost or done twice, whatever dies."""

import random
import signal
import subprocess
import time

import psutil
import pytest

from support.driver import wait_until
from support.processes import running

CONCURRENCY = 3


@pytest.fixture
def start(shop, command):
    def start_batch(rows):
        arguments = [
            "batch",
            shop.flow,
            "--input",
            rows,
            "--output",
            shop.output,
            "--concurrency",
            str(CONCURRENCY),
        ]
        before, process = (
            len(shop.orders),
            subprocess.Popen([command, *arguments], stdout=subprocess.PIPE, text=True),
        )
        wait_until(lambda: len(shop.orders) > before or process.poll() is not None, seconds=60)
        return process

    return start_batch


@pytest.mark.timeout(600)
def test_twenty_kills(shop, start):
    rows, chance, uncertain = shop.rows(150), random.Random(1), 0
    for _ in range(20):
        process = start(rows)
        before, uncertain = uncertain, sum(each["status"] == "uncertain" for each in shop.results)
        assert uncertain - before <= CONCURRENCY
        time.sleep(chance.uniform(0, 0.25))
        process.kill()
        process.communicate()
    start(rows).communicate()
    counts = shop.statuses(150)
    assert (counts["failed"], counts["uncertain"] > 0) == (0, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_running_rows_end(shop, start, stop):
    rows = shop.rows(12)
    process = start(rows)
    process.send_signal(stop)
    assert ("not run" in process.communicate()[0], process.returncode) == (True, 130)
    assert start(rows).communicate()[0] == "12 rows: 12 succeeded, 0 failed, 0 uncertain\n"
    assert shop.statuses(12) == {"succeeded": 12}


def test_ctrl_c_in_python_lets_running_rows_end(shop):
    arguments = [str(path) for path in (shop.flow, shop.rows(20), shop.output)]
    with running(f"print(); webtiller.run_batch(*{arguments})") as process:
        wait_until(lambda: shop.orders, seconds=60)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert [each["status"] for each in shop.results] == ["succeeded"] * len(shop.orders)
    assert len(shop.orders) < 20


def test_a_crashed_browser_costs_only_its_rows(shop, start):
    process = start(shop.rows(20))
    for child in psutil.Process(process.pid).children():
        child.kill()
    process.communicate()
    counts = shop.statuses(20)
    assert (counts["failed"], counts["uncertain"] <= CONCURRENCY) == (0, True)
