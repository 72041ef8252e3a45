"""No row is lost or done twice, whatever dies."""

import asyncio
import contextlib
import random
import signal
import subprocess
import threading
import time

import psutil
import pytest

import webtiller
from support.driver import wait_until
from support.processes import descendants, is_alive, running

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
    rows, chance, uncertain = shop.rows(90), random.Random(1), 0
    for _ in range(20):
        process = start(rows)
        before, uncertain = uncertain, sum(each["status"] == "uncertain" for each in shop.results)
        assert uncertain - before <= CONCURRENCY
        time.sleep(chance.uniform(0, 0.25))
        process.kill()
        process.communicate()
    start(rows).communicate()
    counts = shop.statuses(90)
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


def test_cancelling_the_task_lets_running_rows_end(shop):
    async def cancel_during_an_order():
        loop = asyncio.get_running_loop()
        task = asyncio.create_task(
            webtiller.arun_batch(shop.flow, shop.rows(5), shop.output, concurrency=1)
        )

        async def cancel():
            task.cancel()
            await asyncio.sleep(0)

        shop.on_order = lambda _: asyncio.run_coroutine_threadsafe(cancel(), loop).result()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_during_an_order())
    assert ([each["status"] for each in shop.results], len(shop.orders)) == (["succeeded"], 1)


def test_a_crashed_browser_costs_only_its_rows(shop, start):
    # No order is answered before the kill, so the first one's row is running then.
    killed, count = threading.Event(), 3 * CONCURRENCY
    shop.on_order = lambda _: killed.wait(60) and None
    process = start(shop.rows(count))
    running_row = int(shop.orders[0][0])
    # The batch's own child may be only a shell script, which the browser would outlive.
    browser = descendants(process.pid)
    for each in browser:
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()
    wait_until(lambda: not any(map(is_alive, browser)))
    killed.set()
    process.communicate()
    counts = shop.statuses(count)
    assert shop.results[running_row - 1]["status"] == "uncertain"
    assert (counts["failed"], counts["uncertain"] <= CONCURRENCY) == (0, True)
