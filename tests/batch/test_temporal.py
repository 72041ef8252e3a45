"""Rows on workers that share nothing but a real Temporal server."""

import base64
import contextlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import threading
import time

import pytest

from support.canaries import assert_absent
from support.crm import Crm
from support.driver import wait_until
from support.model import done
from support.ports import free_port
from support.site import Site

CONCURRENCY = 4
KEY, OTHER_KEY = (base64.b64encode(bytes([each] * 32)).decode() for each in (1, 2))
SHOP_ALONE = "--allow-domain=127.0.0.1"


@pytest.fixture(autouse=True)
def queue_key(monkeypatch):
    monkeypatch.setenv("WEBTILLER_QUEUE_KEY", KEY)


@pytest.fixture(scope="module")
def temporal(pytestconfig, tmp_path_factory):
    port = free_port()
    program = shutil.which("temporal") or pytestconfig.rootpath / "target/tools/bin/temporal"
    address = f"127.0.0.1:{port}"

    def run(*arguments):
        command = [program, *arguments, "--address", address, "--output", "json"]
        return subprocess.run(command, capture_output=True, text=True)

    run.address = address
    with subprocess.Popen(
        [program, "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            wait_until(lambda: run("workflow", "count").returncode == 0, seconds=60)
            yield run
        finally:
            server.kill()


class Cluster:
    def __init__(self, command, temporal, shop, folder):
        self.command, self.shop, self.folder, self.processes = command, shop, folder, []
        self.flags = ["--temporal", temporal.address, "--queue", folder.name]

    def start(self, *arguments, **environment):
        home = self.folder / f"home{len(self.processes)}"
        process = subprocess.Popen(
            [self.command, *arguments, *self.flags],
            env=os.environ | {"WEBTILLER_HOME": str(home)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.processes.append(process)
        return process

    def worker(self, *flags, **environment):
        process = self.start("worker", "--concurrency=2", *flags, **environment)
        assert "Taking rows" in process.stdout.readline(), process.stderr.read()
        return process

    def batch(self, rows, *flags, job=None, **environment):
        files = ["--input", rows, "--output", self.shop.output]
        usual = [f"--concurrency={CONCURRENCY}", "--worker-timeout=12"]
        return self.start("batch", job or self.shop.flow, *files, *usual, *flags, **environment)

    def await_an_order(self):
        before = len(self.shop.orders)
        wait_until(lambda: len(self.shop.orders) > before, seconds=60)


@pytest.fixture
def cluster(command, temporal, shop, tmp_path):
    cluster = Cluster(command, temporal, shop, tmp_path)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.communicate()


def histories(temporal, shop):
    """Of each row's workflow, with the payloads decoded."""
    journal = shop.output.with_name("out.jsonl.journal").read_text()
    for ticket in re.findall(r"webtiller-row-[\w-]+", journal):
        text = temporal("workflow", "show", "--workflow-id", ticket).stdout
        payloads = re.findall(r'"data": "([^"]*)"', text)
        yield (
            json.loads(text)["events"],
            text + "".join(base64.b64decode(each).decode() for each in payloads),
        )


@contextlib.contextmanager
def holding_orders(shop):
    """Yields the codes of the orders that wait for an answer, whose rows are therefore running."""
    held, released = [], threading.Event()
    shop.on_order = lambda code: held.append(code) or (released.wait() and None)
    try:
        yield held
    finally:
        shop.on_order = lambda _: None
        released.set()


def kill(process):
    process.kill()
    assert process.wait() == -signal.SIGKILL, "it had ended already"


@pytest.mark.timeout(300)
def test_killed_workers_and_a_restarted_submitter(cluster, shop):
    chance, rows = random.Random(2), shop.rows(32)
    workers = [cluster.worker(), cluster.worker()]

    # A worker runs two rows, so each has one of any three.
    with holding_orders(shop) as with_both_workers:
        submitter = cluster.batch(rows)
        wait_until(lambda: len(with_both_workers) >= 3, seconds=60)
        kill(workers[0])
    cluster.worker()

    cluster.await_an_order()
    time.sleep(chance.uniform(0, 0.25))
    kill(submitter)
    submitter = cluster.batch(rows)

    cluster.await_an_order()
    time.sleep(chance.uniform(0, 0.25))
    kill(workers[1])
    cluster.worker()

    cluster.await_an_order()
    with holding_orders(shop) as without_a_submitter:
        wait_until(lambda: without_a_submitter, seconds=60)
        kill(submitter)
    cluster.batch(rows).communicate()

    counts = shop.statuses(32)
    status = {each["input"]["code"]: each["status"] for each in shop.results}
    assert "uncertain" in {status[code] for code in with_both_workers}
    assert {status[code] for code in without_a_submitter} == {"succeeded"}
    assert (counts["failed"], counts["uncertain"] <= 8) == (0, True)


def test_a_row_whose_worker_dies_after_ordering_is_not_repeated(cluster, shop):
    first, released = cluster.worker(), threading.Event()
    shop.on_order = lambda _: released.wait() and None
    submitter = cluster.batch(shop.rows(1))
    cluster.await_an_order()
    cluster.worker()
    first.kill()
    released.set()
    assert submitter.communicate()[0] == "1 row: 0 succeeded, 0 failed, 1 uncertain\n"
    assert (len(shop.orders), len(shop.site.requests_to("/form"))) == (1, 2)

    cluster.batch(shop.rows(1), "--retry=uncertain").communicate()
    assert ([each["status"] for each in shop.results], len(shop.orders)) == (["succeeded"], 2)


def test_a_frozen_worker_that_wakes_does_not_repeat_its_row(cluster, shop):
    first, form, frozen = cluster.worker(), shop.form, threading.Event()

    def freeze(_):
        if not frozen.is_set():
            first.send_signal(signal.SIGSTOP)
            frozen.set()
        return form

    shop.site.route("/form", freeze)
    submitter = cluster.batch(shop.rows(1))
    wait_until(frozen.is_set, seconds=60)
    cluster.worker()
    assert submitter.communicate()[0] == "1 row: 1 succeeded, 0 failed, 0 uncertain\n"
    first.send_signal(signal.SIGCONT)
    first.terminate()
    assert (first.wait(), len(shop.orders)) == (0, 1)


def test_ctrl_c_withdraws_the_rows_that_have_not_begun(cluster, shop):
    cluster.worker()
    submitter = cluster.batch(shop.rows(16))
    cluster.await_an_order()
    submitter.send_signal(signal.SIGINT)
    assert ("not run" in submitter.communicate()[0], submitter.returncode) == (True, 130)
    assert len(shop.orders) == len(shop.results)
    cluster.batch(shop.rows(16)).communicate()
    assert shop.statuses(16) == {"succeeded": 16}


def test_rows_wait_for_a_worker_and_are_not_run_here_meanwhile(cluster, shop, command):
    rows, journal = shop.rows(2), shop.output.with_name("out.jsonl.journal")
    submitter = cluster.batch(rows)
    assert "has no worker yet" in submitter.stderr.readline()
    wait_until(lambda: journal.exists() and journal.read_text().count('"sent"') == 2)
    submitter.send_signal(signal.SIGINT)
    assert submitter.wait() == 130
    here = [command, "batch", shop.flow, "--input", rows, "--output", shop.output]
    refused = subprocess.run(here, capture_output=True, text=True)
    assert (refused.returncode, "2 rows are with workers" in refused.stderr) == (2, True)
    cluster.worker()
    cluster.batch(rows).communicate()
    assert shop.statuses(2) == {"succeeded": 2}


def test_history_is_small_and_shows_no_row_answer_or_secret(cluster, shop, temporal, tmp_path):
    secret, rows = {"full_name": "hunter2-Zq9"}, tmp_path / "codes.csv"
    rows.write_text("code\nplum-1\nplum-2\nhunter2-Zq9\n")
    shop.on_order = lambda code: f"Order {code} placed for hunter2-Zq9"
    cluster.worker("--secret=full_name", SHOP_ALONE, **secret)
    cluster.batch(rows, "--secret=full_name", "--var=desk=plum-3", **secret).communicate()
    assert sorted(shop.orders) == [("plum-1", "hunter2-Zq9"), ("plum-2", "hunter2-Zq9")]
    assert [each["status"] for each in shop.results] == ["succeeded", "succeeded", "failed"]
    found = list(histories(temporal, shop))
    assert "placed for" in shop.results[0]["answer"]
    assert ['"sealed"' in text for _, text in found] == [True] * 2
    assert_absent(["plum-", "placed for", "hunter2", shop.url], [text for _, text in found])
    assert max(len(events) for events, _ in found) < 25
    rows.unlink()
    assert_absent(["hunter2-Zq9"], tmp_path)


def test_a_worker_without_the_secret_stops_the_batch_and_costs_no_row(cluster, shop, tmp_path):
    (rows := tmp_path / "codes.csv").write_text("code\n1\n")
    cluster.worker()
    submitter = cluster.batch(rows, "--secret=full_name", full_name="hunter2-Zq9")
    assert "{{full_name}} has no value" in submitter.communicate()[1]
    assert (submitter.returncode, shop.results, shop.orders) == (2, [], [])


def test_a_worker_runs_no_row_from_someone_without_its_key(cluster, shop):
    cluster.worker()
    submitter = cluster.batch(shop.rows(1), WEBTILLER_QUEUE_KEY=OTHER_KEY)
    assert "does not open with this WEBTILLER_QUEUE_KEY" in submitter.communicate()[1]
    assert (submitter.returncode, shop.results, shop.site.requests) == (2, [], [])


def test_a_workers_agent_solves_the_first_row_for_the_others(cluster, shop, providers):
    fills = [
        {"type": "fill", "selector": f"[name={field}]", "value": value}
        for field, value in [("code", "{{code}}"), ("name", "{{full_name}}")]
    ]
    order = [*fills, {"type": "click", "selector": "button"}]
    providers.enable("openai")
    providers.script = [{"action": order}, {"action": [done("Ordered")]}, {"verdict": True}]
    cluster.worker()
    task = "Order {{code}} for {{full_name}} at " + shop.url
    submitter = cluster.batch(shop.rows(4), "--model=openai/gpt-4o", job=task, OPENAI_API_KEY="")
    assert "4 succeeded" in submitter.communicate()[0]
    assert (shop.statuses(4), len(providers.calls)) == ({"succeeded": 4}, 3)


@pytest.mark.parametrize(
    ("arguments", "key", "message"),
    [
        (["worker"], KEY, "cannot be reached (Connection refused"),
        (["worker"], "", "WEBTILLER_QUEUE_KEY must hold"),
        (["worker", "--secret=PATH"], KEY, "--allow-domain"),
        (["worker", "--vault=main"], KEY, "--allow-domain"),
        (["batch", "x", "--input=a", "--output=b", "--headed"], KEY, "cannot be used with"),
    ],
)
def test_bad_set_up_is_named(command, closed_port, monkeypatch, arguments, key, message):
    monkeypatch.setenv("WEBTILLER_QUEUE_KEY", key)
    ended = subprocess.run(
        [command, *arguments, f"--temporal=127.0.0.1:{closed_port}"], capture_output=True, text=True
    )
    assert (ended.returncode, message in ended.stderr) == (2, True)


def test_a_rate_keeps_rows_from_piling_up_in_the_queue(cluster, shop):
    journal = shop.output.with_name("out.jsonl.journal")
    submitter = cluster.batch(shop.rows(3), "--rate=100")
    wait_until(lambda: journal.exists() and '"sent"' in journal.read_text())
    # The turns of all three rows pass.
    time.sleep(2)
    assert journal.read_text().count('"sent"') == 1
    cluster.worker()
    submitter.communicate()
    assert shop.statuses(3) == {"succeeded": 3}


def test_workers_run_a_job_and_send_back_what_they_resolved(cluster, shop, tmp_path):
    with contextlib.ExitStack() as stack:
        site = Site()
        stack.callback(site.stop)
        crm, rows = Crm(site), tmp_path / "contacts.csv"
        rows.write_text("email,phone,news\nc1@x.example,1,no\na@x.example,2,yes\nc2@x.example,x,no")
        cluster.worker()
        assert cluster.batch(rows, job=crm.job(tmp_path)).wait() == 1
    results = [json.loads(line) for line in shop.output.read_text().splitlines()]
    assert [it.get("values") for it in results] == [{"number": "101"}, {"number": "113"}, None]
    assert (results[2]["status"], "picture" in results[2]) == ("failed", True)
    assert "POST" in (tmp_path / "job.steps.lock").read_text()
