"""Times observing and acting, beside an empty script call on the same page in the same run.

Visible text is changed before every sample and must show in it, so no cache can serve a reading.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pages

import webtiller

SAMPLES = 21


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def observation_time(session: webtiller.Session, stamp: str, screenshot: bool = False) -> float:
    # Reading the height lays the page out, which is the change's cost and not the observation's.
    session.evaluate_js(f"stamp.textContent = '{stamp}'; document.body.offsetHeight")
    session.evaluate_js("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    started = time.perf_counter()
    page = session.observe(screenshot=screenshot)
    elapsed = (time.perf_counter() - started) * 1000
    if stamp not in page.text:
        raise SystemExit(f"the observation missed the change to {stamp!r}")
    return elapsed


def empty_call(session: webtiller.Session) -> float:
    return statistics.median(milliseconds(lambda: session.evaluate_js("0")) for _ in range(SAMPLES))


def open_page(session: webtiller.Session, folder: str, html: str) -> None:
    path = Path(folder, "page.html")
    path.write_text(html)
    session.execute(type="goto", url=path.as_uri(), wait_until="load")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, webtiller.Session(timeout_ms=120_000) as session:
        print("| Page | First look, ms | Text, ms | With screenshot, ms | Text ÷ empty call |")
        print("|---|--:|--:|--:|--:|")
        for name, html in pages.PAGES.items():
            open_page(session, folder, html)
            first = observation_time(session, "first")
            text = statistics.median(observation_time(session, f"t{n}") for n in range(SAMPLES))
            shot = statistics.median(observation_time(session, f"s{n}", True) for n in range(5))
            ratio = text / empty_call(session)
            print(f"| {name} | {first:.0f} | {text:.1f} | {shot:.0f} | {ratio:.0f} |")

        open_page(session, folder, pages.form())
        field, button = session.observe().elements
        print("\n| Action | ms | ÷ empty call |\n|---|--:|--:|")
        for action in [
            {"type": "fill", "id": field.id, "value": "Ada Lovelace"},
            {"type": "click", "id": button.id},
        ]:
            samples = [milliseconds(lambda a=action: session.execute(a)) for _ in range(SAMPLES)]
            median = statistics.median(samples)
            print(f"| {action['type']} | {median:.1f} | {median / empty_call(session):.0f} |")
        if session.evaluate_js("stamp.textContent") != str(SAMPLES):
            raise SystemExit("a click was lost")


if __name__ == "__main__":
    main()
