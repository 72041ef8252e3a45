"""Piccolo Admin's demo, with its movies, directors, studios and tickets."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/#/login"},
    {"type": "fill", "selector": "[name=username]", "value": "piccolo"},
    {"type": "fill", "selector": "[name=password]", "value": "piccolo123", "press_enter": True},
]
SETTLES_IN_MS = 300
# A message that goes away on a timer.
VOLATILE = r"Successfully .*"
APP = """
from datetime import date, time
from unittest.mock import Mock
from piccolo.engine.sqlite import SQLiteEngine
from piccolo_admin.example import tables
from piccolo_admin.example.app import APP
from piccolo_admin.example.forms import email
from piccolo_api.rate_limiting.middleware import InMemoryLimitProvider

email.smtplib.SMTP = Mock()  # The booking form would send mail.
InMemoryLimitProvider.increment = Mock()  # A run logs in more often than the demo allows.
tables.Ticket.start_date.default, tables.Ticket.start_time.default = date(2025, 6, 1), time(12)
tables.User._pbkdf2_iteration_count = 1
engine = SQLiteEngine(path="data/db.sqlite3")
for table in tables.TABLE_CLASSES:
    table._meta._db = engine
"""
SEED = """
from datetime import UTC, date, datetime, time
from app import tables
from piccolo_admin.example.tables import Director, Ticket

tables.create_schema()
tables.populate_data()
Director.insert(*[Director(name=name, gender=gender) for name, gender in [
    ("Ron Howell", "m"), ("Petra Jackson", "f"), ("Mira Solano", "f")]]).run_sync()
Ticket.delete(force=True).run_sync()
for name, movie, day, hour in [
    ("Dana White", 1, 6, 18), ("Dana Whitely", 1, 6, 18), ("Omar Haddad", 2, 7, 20),
    ("Omar Haddad", 3, 14, 17), ("Li Wen", 2, 7, 20), ("Grace Adeyemi", 3, 8, 15),
]:
    Ticket(booked_by=name, movie=movie, start_date=date(2025, 6, day), start_time=time(hour),
           booked_on=datetime(2025, 5, 20, 9, tzinfo=UTC), vip=False).save().run_sync()
"""


def install(folder: Path, data: Path) -> None:
    versions = ["piccolo-admin==1.14.0", "piccolo[sqlite]==1.40.0", "piccolo-api[pynacl]==1.11.0"]
    pip(folder, *versions, "uvicorn==0.58.0")
    (folder / "app.py").write_text(APP)
    subprocess.run([folder / "venv/bin/python", "-c", SEED], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [str(folder / "venv/bin/uvicorn"), "app:APP", "--host=127.0.0.1", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
