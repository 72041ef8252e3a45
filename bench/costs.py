"""Measures a long run, a replay and the server, each beside its plain counterpart."""

import itertools
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pages
import psutil
from run import SAMPLES, milliseconds

import webtiller

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.django_admin import running_admin
from support.model import Model, done, on
from support.server import Server
from support.site import Site

STEPS, REPLAYS, SESSIONS = 500, 7, 30
PASSWORD = "plum-Harbour-4821"
ADD_GROUP = [
    {"type": "fill", "selector": "#id_username", "value": "ada"},
    {"type": "fill", "selector": "#id_password", "value": "{{password}}"},
    {"type": "click", "selector": "[type=submit]"},
    {"type": "click", "selector": ".model-group th a"},
    {"type": "click", "selector": ".object-tools .addlink"},
    {"type": "fill", "selector": "#id_name", "value": "{{group}}"},
    {"type": "click", "selector": "[name=_save]"},
]


def long_run(url: str) -> str:
    times, sizes = [], []

    def reply(_request: object) -> object:
        model.requests.clear()
        times.append(time.perf_counter())
        sizes.append(psutil.Process().memory_info().rss >> 20)
        return on("click", "Count") if len(times) < STEPS else done()

    model = Model(reply)
    agent = webtiller.Agent(f"Count at {url}", model, use_vision=False, message_compaction=False)
    if not agent.run_sync(max_steps=STEPS).success:
        raise SystemExit("the long run failed")
    steps = [(after - before) * 1000 for before, after in itertools.pairwise(times)]
    early, late = statistics.median(steps[:20]), statistics.median(steps[-20:])
    return f"{early:.0f} ms a step at first and {late:.0f} at last; {sizes[10]} to {sizes[-1]} MiB"


def replay(folder: Path) -> str:
    def script(session: webtiller.Session, variables: dict[str, str]) -> None:
        session.execute(type="goto", url=admin.url)
        for action in ADD_GROUP:
            session.execute(action, variables=variables)

    def timed(group: str, replays: bool) -> float:
        with webtiller.Session(sensitive_data={"password": PASSWORD}) as session:
            if replays:
                return milliseconds(lambda: session.run_flow(flow, variables={"group": group}))
            elapsed = milliseconds(lambda: script(session, {"group": group}))
            session.save_flow(flow)
            return elapsed

    flow = folder / "flow.json"
    with running_admin(folder, "ada", PASSWORD) as admin:
        pairs = [(timed(f"Script {n}", False), timed(f"Flow {n}", True)) for n in range(REPLAYS)]
        if len(admin.query("select name from auth_group")) != 2 * REPLAYS:
            raise SystemExit("a group was not added")
    scripted, replayed = map(statistics.median, zip(*pairs, strict=True))
    return f"{replayed / scripted:.2f} times the script's {scripted:.0f} ms"


def remote_observation(server: Server, url: str) -> str:
    remote = server.session(viewport_width=1280, viewport_height=720)
    server.execute(remote, type="goto", url=url)
    with webtiller.Session() as local:
        local.execute(type="goto", url=url)
        calls = [
            lambda: server.call("POST", f"{remote}/page/observe", {}),
            lambda: local.observe(screenshot=True),
        ]
        there, here = (
            statistics.median(milliseconds(call) for _ in range(SAMPLES)) for call in calls
        )
    return f"{there:.0f} ms, against {here:.0f} in the process"


def many_sessions(server: Server, url: str) -> str:
    process = psutil.Process(server.process.pid)

    def browsers() -> int:
        return sum(each.memory_full_info().pss for each in process.children(recursive=True))

    before = browsers()
    for _ in range(SESSIONS):
        server.execute(server.session(), type="goto", url=url)
    each = (browsers() - before) // SESSIONS
    return f"{process.memory_info().rss >> 20} MiB, and {each >> 20} of Chromium for each"


def main() -> None:
    site = Site()
    form, shop = site.page(pages.form()), site.page(pages.shop())
    print(f"A run of {STEPS} steps:", long_run(form))
    with tempfile.TemporaryDirectory() as folder:
        print("A replay:", replay(Path(folder)))
    server = Server(Path(sys.executable).with_name("webtiller"))
    try:
        print("Observing with a screenshot over HTTP:", remote_observation(server, shop))
        print(f"A server with {SESSIONS} sessions:", many_sessions(server, form))
    finally:
        server.kill()


if __name__ == "__main__":
    main()
