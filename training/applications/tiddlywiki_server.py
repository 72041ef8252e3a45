"""TiddlyWiki's Node.js server, with an office's notebook. It has no login page."""

import contextlib
import json
import sqlite3
import time
from pathlib import Path

from application import npm

KEEPS_DATA_IN_MEMORY = True
SETTLES_IN_MS = 600
VOLATILE = r"(?<=\d)[ap]m|\d+(st|nd|rd|th) [A-Z][a-z]+ \d{4}"
NOTES = [
    ("Office handbook", "", "See [[Travel policy]], [[Fire drill]] and [[Printer setup]]."),
    ("Travel policy", "Policy", "Take the train for trips under five hours. Hotels: 140 euros."),
    ("Travel policy 2022", "Policy Outdated", "Flights need approval. Hotels: 110 euros."),
    ("Fire drill", "Safety", "Meet at the north car park. The warden is Priya Nair."),
    ("Fire drill checklist", "Safety", "Close the windows, leave your bag and take the stairs."),
    ("Printer setup", "Equipment", "The printer on the second floor takes A3 paper."),
    ("Printer setup (old)", "Equipment Outdated", "The basement printer needs a cable."),
    ("Supplier Norden Paper", "Supplier", "Delivers on Tuesdays. Ask for Lars Holm."),
    ("Supplier Norden Print", "Supplier", "Prints our brochures. Ask for Eva Berg."),
]
SETTINGS = {
    "$:/SiteTitle": "Harbour Office",
    "$:/SiteSubtitle": "the team notebook",
    "$:/DefaultTiddlers": "[[Office handbook]]",
}


def install(folder: Path, data: Path) -> None:
    npm(folder, "tiddlywiki@5.3.6")
    info = {
        "plugins": ["tiddlywiki/tiddlyweb", "tiddlywiki/filesystem"],
        "themes": ["tiddlywiki/vanilla", "tiddlywiki/snowwhite"],
    }
    (data / "tiddlywiki.info").write_text(json.dumps(info))
    (data / "tiddlers").mkdir()
    settings = [(title, "", text) for title, text in SETTINGS.items()]
    for at, (title, tags, text) in enumerate(NOTES + settings):
        day = f"202403{at + 10}120000000"
        fields = f"title: {title}\ntags: {tags}\ncreated: {day}\nmodified: {day}"
        (data / f"tiddlers/note{at}.tid").write_text(f"{fields}\n\n{text}")


def command(folder: Path, data: Path, port: int) -> list[str]:
    program = str(folder / "node_modules/tiddlywiki/tiddlywiki.js")
    return ["node", program, str(data), "--listen", "host=127.0.0.1", f"port={port}"]


def holds(data: Path, check: str) -> bool:
    """`check` is a query of the saved tiddlers, as the table `tiddler(title, tags, text, rest)`."""
    time.sleep(2.5)  # The page, and then the server, save a moment after a change.
    with contextlib.closing(sqlite3.connect(":memory:")) as tiddlers:
        tiddlers.execute("create table tiddler(title, tags, text, rest)")
        for path in (data / "tiddlers").glob("*.tid"):
            head, _, text = path.read_text().partition("\n\n")
            fields = dict(line.partition(": ")[::2] for line in head.splitlines())
            row = fields["title"], fields.get("tags", ""), text, json.dumps(fields)
            tiddlers.execute("insert into tiddler values (?, ?, ?, ?)", row)
        return tiddlers.execute(check).fetchone() is not None
