"""Django's admin site, with its users and groups."""

import subprocess
import sys
from pathlib import Path

from application import finds_a_row

LOGIN = [
    {"type": "goto", "url": "/admin/login/"},
    {"type": "fill", "selector": "#id_username", "value": "admin"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
# When a user joined, the start of a password's salt and hash, and the dates in a history.
VOLATILE = r"date_joined_\d=.*|\w+\*{6,}|\d+ (de )?\w+ (de )?20\d\d"
SETTINGS = """
DATABASES["default"]["NAME"] = BASE_DIR / "data/db.sqlite3"
MIDDLEWARE.insert(2, "django.middleware.locale.LocaleMiddleware")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""
SEED = """
from django.contrib.auth.models import Group, User
User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
for name in ["Bob Stone", "Bob Stoner", "Ann Lee", "Ann Leeds", "Carl Diaz", "Dina Roy"]:
    first, last = name.split()
    login = (first[0] + last).lower()
    User.objects.create_user(login, f"{login}@example.com", first_name=first, last_name=last)
for name in ["Editors", "Editors in chief", "Support"]:
    Group.objects.create(name=name)
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True)

    run("-m", "django", "startproject", "stock", ".")
    with (folder / "stock/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--verbosity=0", "--command", SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [sys.executable, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
