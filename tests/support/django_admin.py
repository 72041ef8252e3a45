"""Django's admin site, exactly as `django-admin startproject` makes it."""

import contextlib
import importlib.util
import os
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .driver import wait_until
from .ports import free_port, is_listening


@dataclass(frozen=True)
class Admin:
    url: str
    database: Path

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            return connection.execute(sql).fetchall()


@contextlib.contextmanager
def running_admin(folder, username, password):
    """Makes a project with one superuser in `folder`, and serves it on loopback."""
    assert importlib.util.find_spec("django"), "Django is not installed: run `make test`"
    # The developer's own DJANGO_SETTINGS_MODULE would point these commands at another project.
    env = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}

    def run(*arguments, **variables):
        subprocess.run([sys.executable, *arguments], cwd=folder, env=env | variables, check=True)

    run("-m", "django", "startproject", "stock", ".")
    run("manage.py", "migrate", "--verbosity=0")
    account = [f"--username={username}", "--email=admin@example.com"]
    run("manage.py", "createsuperuser", "--noinput", *account, DJANGO_SUPERUSER_PASSWORD=password)

    port = free_port()
    # Without the reloader the server is a single process, so ending it leaves nothing behind.
    command = [sys.executable, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as server,
    ):
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port), seconds=60)
            assert server.poll() is None, f"Django's server did not start: see {log.name}"
            yield Admin(f"http://127.0.0.1:{port}/admin/", folder / "db.sqlite3")
        finally:
            server.kill()
