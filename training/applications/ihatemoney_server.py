"""I Hate Money, with the shared bills of a house."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/authenticate"},
    {"type": "fill", "selector": "#id", "value": "elm-street"},
    {"type": "fill", "selector": "#password", "value": "Tiller-2031", "press_enter": True},
]
# The form for a bill opens with today's date.
VOLATILE = r"(?<=^date=)(?!2025)[\d-]+"
APP = """
from pathlib import Path
from ihatemoney.currency_convertor import CurrencyConverter
from ihatemoney.run import create_app
from sqlalchemy.pool import NullPool

class Settings:
    SQLALCHEMY_DATABASE_URI = f"sqlite:///{Path('data/db.sqlite3').resolve()}"
    SQLALCHEMY_ENGINE_OPTIONS = {"poolclass": NullPool}
    SECRET_KEY = "training"
    SESSION_COOKIE_SECURE = RATELIMIT_ENABLED = False
    MAIL_SUPPRESS_SEND = True
    PASSWORD_HASH_METHOD = "pbkdf2:sha256:1"

# It would ask a public service for the rates.
CurrencyConverter.get_rates = lambda self: {"XXX": 1.0, "USD": 1.0, "EUR": 0.9, "GBP": 0.8}
app = create_app(Settings)
"""
SEED = """
from datetime import date
from app import app
from ihatemoney.models import Bill, Person, Project, db
from ihatemoney.utils import generate_password_hash

with app.test_request_context():
    for key, name in [("elm-street", "Elm Street house"), ("elm-street-trip", "Lisbon trip")]:
        db.session.add(Project(id=key, name=name, password=generate_password_hash("Tiller-2031"),
                               contact_email="house@example.com", default_currency="XXX"))
    names = ["Anna", "Annabel", "Jon", "Jonas", "Priya", "Tomasz"]
    people = [Person(name=name, project_id="elm-street") for name in names]
    db.session.add_all(people)
    db.session.commit()
    for month, day, payer, what, amount, owers in [
        (2, 3, 0, "Electricity January", 96.4, "01234"),
        (2, 14, 2, "Groceries", 58.2, "01234"),
        (2, 20, 4, "Internet", 39.99, "01234"),
        (3, 3, 0, "Electricity February", 88.1, "01234"),
        (3, 8, 3, "Groceries", 73.45, "01234"),
        (3, 12, 1, "Taxi to airport", 42, "14"),
        (3, 15, 2, "Pizza night", 36, "023"),
        (3, 19, 4, "Taxi from airport", 47, "14"),
        (3, 22, 1, "Groceries", 24.9, "01234"),
        (3, 28, 3, "Plumber", 180, "012345"),
    ]:
        db.session.add(Bill(amount, date(2025, month, day), "", "XXX",
                            [people[int(each)] for each in owers], people[payer].id, "XXX", what))
        db.session.commit()
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "ihatemoney==7.2.1")
    (folder / "app.py").write_text(APP)
    subprocess.run([folder / "venv/bin/python", "-c", SEED], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [str(folder / "venv/bin/flask"), "run", "--host=127.0.0.1", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
