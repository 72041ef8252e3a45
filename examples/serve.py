"""Serves the example site for docs/tutorial.md, and keeps its bookings until it is stopped."""

import argparse
import calendar
import contextlib
import html
import json
from datetime import date
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FORM = Path(__file__).resolve().parent / "site" / "index.html"
COLUMNS = {"person": "Name", "email": "Email", "boat": "Boat", "date": "Date", "place": "Place"}

bookings: list[dict[str, str]] = []


def parse_booking(body: bytes) -> dict[str, str]:
    """Raises a `ValueError` whose message the page shows to the customer."""
    fields = json.loads(body)
    if not isinstance(fields, dict) or not all(fields.get(name) for name in COLUMNS):
        raise ValueError("Add a boat and fill in every field.")
    booking = {name: str(fields[name]) for name in COLUMNS}
    if date.fromisoformat(booking["date"]).weekday() == calendar.MONDAY:
        raise ValueError("We are closed on Mondays.")
    return booking


def bookings_page() -> str:
    header = "".join(f"<th>{title}" for title in COLUMNS.values())
    rows = "".join(
        "<tr>" + "".join(f"<td>{html.escape(cell)}" for cell in booking.values())
        for booking in bookings
    )
    return f"<!doctype html><title>Bookings</title><table><tr>{header}{rows}</table>"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/":
            self.reply(HTTPStatus.OK, FORM.read_text(encoding="utf-8"), "text/html")
        elif self.path == "/bookings":
            self.reply(HTTPStatus.OK, bookings_page(), "text/html")
        else:
            self.reply(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if self.path != "/bookings":
            self.reply(HTTPStatus.NOT_FOUND, "There is no such page.")
            return
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            bookings.append(parse_booking(body))
        except ValueError as error:
            self.reply(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))
        else:
            self.reply(HTTPStatus.CREATED, "Reserved.")

    def reply(self, status: HTTPStatus, text: str, media_type: str = "text/plain") -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free port")
    with ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), Handler) as server:
        print(f"Harbour Kayak Hire is at http://127.0.0.1:{server.server_port}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    main()
