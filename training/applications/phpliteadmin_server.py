"""phpLiteAdmin from Debian, with the databases of a sports club."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from application import finds_a_row
from corpus import unpacked

LOGIN = [
    {"type": "goto", "url": "/phpliteadmin.php"},
    {"type": "fill", "selector": "[name=password]", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
VOLATILE = r"(?<=\d)\s?[ap]m|[?&](message|search|token)=\w+"
CONFIG = "<?php $password = 'Tiller-2031'; $directory = '../data';"
SEED = """
create table members (id integer primary key, name text, email text, team text, fee integer);
insert into members (name, email, team, fee) values
  ('Nora Quinn', 'nora@example.com', 'Seniors', 120),
  ('Nora Quinlan', 'nquinlan@example.com', 'Juniors', 60),
  ('Sam Adeyemi', 'sam@example.com', 'Seniors', 120),
  ('Sam Adeyemi', 'sam.jr@example.com', 'Juniors', 60),
  ('Ivo Marek', 'ivo@example.com', 'Veterans', 90),
  ('Iva Marek', 'iva@example.com', 'Seniors', 120),
  ('Lucy Tran', 'lucy@example.com', 'Veterans', 90);
create table members_2024 as select * from members where id < 5;
create table members_2025 as select * from members where id < 7;
create table courts (id integer primary key, label text, surface text);
insert into courts (label, surface) values ('Court 1', 'clay'), ('Court 2', 'grass');
create table bookings (id integer primary key, court text, day text, booked_by text);
insert into bookings (court, day, booked_by) values
  ('Court 1', '2026-05-04', 'Nora Quinn'), ('Court 2', '2026-05-04', 'Ivo Marek'),
  ('Court 1', '2026-05-05', 'Iva Marek'), ('Court 2', '2026-05-06', 'Ivo Marek'),
  ('Court 1', '2026-05-07', 'Lucy Tran');
create table bookings_import as select * from bookings where id < 4;
"""


def install(folder: Path, data: Path) -> None:
    site = folder / "site"
    editor = unpacked("deb:libjs-codemirror") / "usr/share/javascript"
    shutil.copytree(editor, site / "javascript", dirs_exist_ok=True, ignore_dangling_symlinks=True)
    shutil.copy(unpacked("deb:phpliteadmin") / "usr/share/phpliteadmin/phpliteadmin.php", site)
    (site / "phpliteadmin.config.php").write_text(CONFIG)
    for name in ("club.db", "club_test.db"):
        with contextlib.closing(sqlite3.connect(data / name)) as connection:
            connection.executescript(SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return ["php", "-d", f"session.save_path={data}", "-S", f"127.0.0.1:{port}", "-t", "site"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "club.db", check)
