"""Drives an Agent, an extraction and a decider through a real server: `local_model.py BASE_URL`."""

import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import BaseModel

import webtiller

PAGE = """<title>Boats</title><h1>Boats for hire</h1><p>Kayak: 20 euros</p><p>Canoe: 30 euros</p>
<label>Name <input id=who></label> <label><input type=checkbox> Life jacket</label>
<button onclick="result.textContent = 'Booked for ' + who.value">Book</button>
<p id=result role=status></p>"""
INSTRUCTIONS = ["click Book", 'type "Ada" in Name', "tick Life jacket"]


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.encode())

    def log_message(self, *_: object) -> None:
        pass


class Boat(BaseModel):
    name: str
    euros: int


class Fleet(BaseModel):
    boats: list[Boat]


def report(session: webtiller.Session, label: str, work: Callable[[], object]) -> None:
    start, before = time.monotonic(), session.usage()
    try:
        outcome = work()
    except webtiller.WebtillerError as error:
        outcome = repr(error)
    after = session.usage()
    calls, tokens = after.calls - before.calls, after.total_tokens - before.total_tokens
    print(f"{label}: {time.monotonic() - start:.0f} s, {calls} calls, {tokens} tokens\n  {outcome}")


def main(base_url: str) -> None:
    model = webtiller.Chat(
        "compatible/local", base_url=base_url, temperature=0.3, top_p=0.9, seed=1, max_tokens=400
    )
    decider = webtiller.LlmDecider(model)
    site = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with webtiller.Session() as session:
        session.execute(type="goto", url=f"http://127.0.0.1:{site.server_port}")

        def act(instruction: str) -> object:
            return session.act(instruction, decider=decider, dry_run=True).action

        def run_agent() -> object:
            task = "Fill the Name field with Ada, then click Book."
            agent = webtiller.Agent(
                task, model, browser=session, flash_mode=True, llm_timeout=300, step_timeout=400
            )
            history = agent.run_sync(max_steps=3)
            return history.model_actions(), history.errors(), history.success

        report(session, "extraction", lambda: session.scrape(response_format=Fleet, model=model))
        report(session, "check", lambda: session.check("Is there a kayak?", decider=decider))
        for instruction in INSTRUCTIONS:
            report(session, instruction, lambda: act(instruction))  # noqa: B023
        report(session, "agent", run_agent)


if __name__ == "__main__":
    main(sys.argv[1])
