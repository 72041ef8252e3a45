"""Calibre-Web, with a library of invented books."""

import contextlib
import sqlite3
import subprocess
from pathlib import Path

from application import pip

LOGIN = [
    {"type": "goto", "url": "/login"},
    {"type": "fill", "selector": "#username", "value": "admin"},
    {"type": "fill", "selector": "#password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[name=submit]"},
]
KEEPS_DATA_IN_MEMORY = True
SEED = """
import pathlib, sys, uuid
from datetime import datetime
import calibreweb
sys.path.insert(0, calibreweb.__path__[0])
from cps import config_sql, constants, db, ub
from sqlalchemy import REAL, create_engine
from sqlalchemy.orm import Session
from werkzeug.security import generate_password_hash

library = pathlib.Path("data/library").resolve()
library.mkdir()
engine = create_engine(f"sqlite:///{library}/metadata.db")
engine = engine.execution_options(schema_translate_map={"calibre": None})
db.Books.__table__.c.series_index.type = REAL()
db.Base.metadata.create_all(engine)
with Session(engine) as session, session.begin():
    session.add(db.Library_Id(uuid=str(uuid.uuid4())))
    authors, tags, english = {}, {}, db.Languages("eng")
    for at, (title, author, tag) in enumerate([
        ("Salt Roads North", "Mira Holt", "Travel"), ("Salt Roads South", "Mira Holt", "Travel"),
        ("Winter Orchard", "Tomas Reyes", "Fiction"), ("Winter Orchard", "Edith Kwan", "Poetry"),
        ("Bread at Home", "Mira Holton", "Cooking"), ("Bread at Sea", "Jon Abara", "Cooking"),
        ("Quiet Engines", "Jon Abara", "Fiction"), ("Harbour Lights", "Edith Kwan", "Fiction"),
    ], 1):
        by, day = ", ".join(author.split()[::-1]), datetime(2020, 1, at)
        path = f"{author}/{title} ({at})"
        book = db.Books(title, title, by, day, day, 1.0, day, path, None, [], [])
        book.uuid, book.languages = str(uuid.uuid4()), [english]
        book.authors = [authors.setdefault(author, db.Authors(author, by))]
        book.tags = [tags.setdefault(tag, db.Tags(tag))]
        book.data = [db.Data(at, "TXT", len(title), f"{title} - {author}")]
        session.add(book)
        (library / path).mkdir(parents=True)
        (library / path / f"{title} - {author}.txt").write_text(title)

ub.init_db("data/app.db")
config_sql.load_configuration(ub.session, config_sql.get_encryption_key("data")[0])
settings = ub.session.query(config_sql._Settings).one()
settings.config_calibre_dir, settings.config_ratelimiter = str(library), False
password = generate_password_hash("Tiller-2031", "pbkdf2:sha256:1")
admin = ub.session.get(ub.User, 1)
admin.password = password
admin.sidebar_view &= ~(constants.DETAIL_RANDOM | constants.SIDEBAR_RANDOM)
for name in ["jbaker", "jbarker", "rosa"]:
    ub.session.add(ub.User(name=name, email=f"{name}@example.com", password=password, role=2))
for name, books in [("Book club", [3, 7]), ("Book club 2025", [1]), ("Holiday", [2])]:
    shelf = ub.Shelf(name=name, is_public=0, user_id=1)
    for order, book in enumerate(books):
        ub.session.add(ub.BookShelf(book_id=book, order=order, ub_shelf=shelf))
    ub.session.add(shelf)
ub.session.commit()
"""


def _environment(data: Path) -> list[str]:
    return ["env", f"CALIBRE_DBPATH={data}", f"CACHE_DIR={data}/cache"]


def install(folder: Path, data: Path) -> None:
    pip(folder, "calibreweb==0.6.27")
    seed = [*_environment(data), "venv/bin/python", "-c", SEED]
    subprocess.run(seed, cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    # It reads its port from its settings.
    with contextlib.closing(sqlite3.connect(data / "app.db")) as connection, connection:
        connection.execute("update settings set config_port = ?", [port])
    return [*_environment(data), "venv/bin/cps", "-i", "127.0.0.1"]


def holds(data: Path, check: str) -> bool:
    with contextlib.closing(sqlite3.connect(data / "app.db")) as connection:
        connection.execute("attach ? as library", [str(data / "library/metadata.db")])
        return connection.execute(check).fetchone() is not None
