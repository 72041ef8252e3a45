"""Work that is repeated leaves nothing behind, in this process or in Chromium."""

import contextlib
import gc
import json
import sys
from http.client import HTTPConnection

import psutil
import pytest
from websockets.sync.client import connect

import webtiller
from support.driver import wait_until
from support.ports import free_port

FORM = "<input aria-label=Name><button onclick='this.title++'>Count</button><iframe srcdoc='<a href=#>In</a>'></iframe>"
KIB = 1024


def usage(site):
    """Counts the heap's live bytes, since a leak can hide in the resident size's free space."""
    site.requests.clear()
    gc.collect()
    process, heap = psutil.Process(), psutil.heap_info()
    return {
        "handles": process.num_fds(),
        "threads": process.num_threads(),
        "bytes": heap.heap_used + heap.mmap_used,
        "objects": sys.getallocatedblocks(),
    }


def assert_growth_within(work, measure, **allowed):
    """A leak shows in every round of the work, and a cache that a thread fills only in one."""
    # The test server's own connections come and go.
    allowed, excess, before = {"handles": 4, "threads": 4} | allowed, {}, {}

    def is_within():
        nonlocal excess
        growth = {name: value - before[name] for name, value in measure().items()}
        excess = {name: grown for name, grown in growth.items() if grown > allowed.get(name, 0)}
        return not excess

    for _ in range(3):
        before = measure()
        work()
        # What was closed is freed in the background.
        with contextlib.suppress(AssertionError):
            wait_until(is_within)
            return
    pytest.fail(f"these grew: {excess}")


class Chromium:
    """A browser of the test's own, which it can ask for its counters."""

    def __init__(self):
        self.port = free_port()

    def session(self):
        return webtiller.Session(chrome_args=[f"--remote-debugging-port={self.port}"])

    def get(self, path):
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", path)
            return json.load(connection.getresponse())

    def ask(self, target, *methods):
        results = {}
        with connect(target["webSocketDebuggerUrl"], proxy=None) as socket:
            for method in methods:
                socket.send(json.dumps({"id": 1, "method": method}))
                results |= json.loads(socket.recv())["result"]
        return results

    def page_usage(self, url):
        [page] = [each for each in self.get("/json/list") if each["url"] == url]
        said = self.ask(
            page, "HeapProfiler.collectGarbage", "Memory.getDOMCounters", "Runtime.getHeapUsage"
        )
        counters = {name: said[name] for name in ("documents", "nodes", "jsEventListeners")}
        return counters | {"script_bytes": said["usedSize"]}

    def browser_usage(self):
        said = self.ask(self.get("/json/version"), "Target.getBrowserContexts", "Target.getTargets")
        return {"contexts": len(said["browserContextIds"]), "targets": len(said["targetInfos"])}


@pytest.mark.timeout(300)
def test_actions_and_navigations_leave_only_a_trajectory(site):
    url, chromium = site.page(FORM), Chromium()

    def work(navigations):
        for _ in range(navigations):
            session.execute(type="goto", url=url)
            field, button, _ = session.observe().elements
            for number in range(5):
                session.execute(type="fill", id=field.id, value=number)
                session.execute(type="click", id=button.id)
        # The trajectory grows by design, until it is reset.
        assert session.offset() == navigations * 11
        session.reset()

    def measure():
        return chromium.page_usage(url) | usage(site)

    with chromium.session() as session:
        work(5)
        # Bounded buffers are still filling, and take about half of the bytes.
        assert_growth_within(
            lambda: work(30), measure, bytes=256 * KIB, objects=200, script_bytes=16 * KIB
        )


@pytest.mark.timeout(300)
def test_twenty_sessions_leave_nothing(site):
    url, chromium = site.page(FORM), Chromium()

    def work(count):
        sessions = [chromium.session() for _ in range(count)]
        for session in sessions:
            session.start()
            session.execute(type="goto", url=url)
        for session in sessions:
            assert len(session.observe().elements) == 3
            session.stop()

    def measure():
        return chromium.browser_usage() | usage(site)

    with chromium.session():
        work(2)
        assert_growth_within(lambda: work(20), measure, bytes=160 * KIB, objects=200)
