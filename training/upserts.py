"""Runs the jobs of `upserts/` twice over 50 rows, half of which exist: `upserts.py NAME...`.

It checks each returned id, and every record, against the application's own database.
"""

import contextlib
import csv
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from application import Application

import webtiller

ROWS = [(f"p{n:02}@example.net", f"Person {n}", n % 3 == 0) for n in range(50)]
# How to add a record, and how to list them all.
QUERIES = {
    "flask_admin": (
        "insert into customer (email, name, newsletter) values (?, 'Old', 1)",
        "select id, email, name, newsletter from customer",
    ),
    "django_admin": (
        "insert into auth_user (username, last_name, is_staff, password, is_superuser, email,"
        " first_name, is_active, date_joined) values (?, 'Old', 1, '!', 0, '', '', 1, date())",
        "select id, username, last_name, is_staff from auth_user",
    ),
}


def run_twice(application: Application, database: sqlite3.Connection, folder: Path) -> None:
    insert, select = QUERIES[application.name]
    others = set(database.execute(select))
    with database:
        database.executemany(insert, [(email,) for email, _, _ in ROWS[::2]])
    job = shutil.copy(Path(__file__).parent / f"upserts/{application.name}.steps", folder)
    with (folder / "rows.csv").open("w") as file:
        csv.writer(file).writerows([("Email", "Name", "Flag"), *ROWS])
    for run in ("first", "second"):
        summary = webtiller.run_batch(
            job,
            folder / "rows.csv",
            folder / f"{run}.csv",
            variables={"site": f"http://127.0.0.1:{application.port}"},
            sensitive_data={"PASSWORD": "Tiller-2031"},
            concurrency=2,
        )
        with (folder / f"{run}.csv").open(encoding="utf-8-sig") as file:
            results = {row["Email"]: row for row in csv.DictReader(file)}
        wanted = {(int(results[row[0]]["id"] or 0), *row) for row in ROWS}
        agrees = set(database.execute(select)) == others | wanted
        print(f"{application.name}, {run} run: {summary.succeeded} succeeded, data agrees {agrees}")
        print(*sorted({row["error"] for row in results.values()})[:4], sep="\n")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        application = Application(name)
        with contextlib.ExitStack() as stack:
            stack.callback(application.stop)
            stack.enter_context(application.opened({"start": "/admin/"}))
            database = sqlite3.connect(application.data / "db.sqlite3")
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            run_twice(application, database, Path(folder))
