"""sqlite-web, a browser for SQLite databases, on a bicycle workshop's records."""

import contextlib
import sqlite3
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/login/"},
    {"type": "fill", "selector": "[name=password]", "value": "Tiller-2031", "press_enter": True},
]
# When the file was made and changed.
VOLATILE = r"\w+ \w+ \d+, 20\d\d( at)?|\d+:\d\d(:\d\d)? ?[apAP][mM]"
SEED = """
create table customers (id integer primary key, name text not null, phone text, town text);
insert into customers (name, phone, town) values
  ('Erin Fox', '555-0101', 'Derby'), ('Erin Foxley', '555-0102', 'Belper'),
  ('Marco Rossi', '555-0103', 'Derby'), ('Marco Rossi', '555-0104', 'Matlock'),
  ('Yuki Sato', '555-0105', 'Ripley'), ('Test Customer', '555-0100', 'Derby');
create table parts (
  id integer primary key, sku text not null, description text, price real, stock integer,
  old_code text);
insert into parts (sku, description, price, stock, old_code) values
  ('CH-09', 'Chain, 9 speed', 18.5, 14, 'A1'), ('CH-11', 'Chain, 11 speed', 27, 6, 'A2'),
  ('TB-26', 'Inner tube 26 inch', 5.5, 40, 'B1'), ('TB-29', 'Inner tube 29 inch', 6.5, 0, 'B2'),
  ('BP-01', 'Brake pads', 12, 22, 'C1');
create unique index parts_sku on parts (sku);
create index parts_price on parts (price);
create table repairs (
  id integer primary key, customer_id integer references customers, work text, status text);
insert into repairs (customer_id, work, status) values
  (1, 'True rear wheel', 'open'), (2, 'True front wheel', 'open'), (3, 'Full service', 'done'),
  (5, 'Replace chain', 'waiting');
create table repairs_2022 as select * from repairs;
create table repairs_2023 as select * from repairs;
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "sqlite-web==0.8.2")
    with contextlib.closing(sqlite3.connect(data / "workshop.db")) as connection:
        connection.executescript(SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    serve = [str(folder / "venv/bin/sqlite_web"), "--no-browser", "--password", f"--port={port}"]
    return ["env", "SQLITE_WEB_PASSWORD=Tiller-2031", *serve, str(data / "workshop.db")]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "workshop.db", check)
