"""Wagtail's admin, on the site that `wagtail start` makes, filled as a garden centre's."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/admin/login/?next=/admin/redirects/"},
    {"type": "fill", "selector": "#id_username", "value": "admin"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031", "press_enter": True},
]
SETTLES_IN_MS = 500
# Relative dates, and a warning that comes some time after the first edit.
VOLATILE = (
    r"[Jj]ust now|\d+\s(minute|year|month)s?(, \d+\s\w+)?( ago)?"
    r"|You have unsaved edits|Save (your )?changes before leaving"
)
SETTINGS = """
DATABASES["default"]["NAME"] = BASE_DIR / "data/db.sqlite3"
MEDIA_ROOT = BASE_DIR / "data/media"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WAGTAIL_SITE_NAME = "Greenfield Gardens"
WAGTAIL_ENABLE_UPDATE_CHECK = WAGTAIL_ENABLE_WHATS_NEW_BANNER = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
# A save on a timer would make the page's state depend on the speed of the run.
WAGTAIL_AUTOSAVE_INTERVAL = 0
"""
SEED = """
from datetime import UTC, datetime
from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from home.models import HomePage
from wagtail.contrib.redirects.models import Redirect
from wagtail.documents.models import Document
from wagtail.models import Collection, Page, PageLogEntry, Revision

User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
for name in ["Maria Costa", "Mario Costa", "Sam Okafor", "Sam Oakley", "Lena Vogt"]:
    first, last = name.split()
    login = f"{first}.{last}".lower()
    user = User.objects.create_user(login, f"{login}@example.com", first_name=first, last_name=last)
    user.groups.add(Group.objects.get(name="Editors"))
home = HomePage.objects.get()
for title in ["About us", "Opening hours", "Holiday opening hours", "Spring sale 2024",
              "Spring sale 2025", "Delivery", "Careers"]:
    page = home.add_child(instance=HomePage(title=title, live=False))
    revision = page.save_revision()
    if title != "Careers":
        revision.publish()
for old, new in [("/offers", "spring-sale-2024"), ("/offers-2025", "spring-sale-2025"),
                 ("/shipping", "delivery"), ("/contact", "about-us")]:
    Redirect.add_redirect(old, Page.objects.get(slug=new))
for name in ["Brochures", "Price lists"]:
    Collection.get_first_root_node().add_child(name=name)
for title in ["Price list 2024", "Price list 2025", "Trade price list 2025", "Planting guide"]:
    file = ContentFile(title.encode(), title.lower().replace(" ", "-") + ".txt")
    Document.objects.create(title=title, file=file)
then = datetime(2025, 3, 3, 9, tzinfo=UTC)
Page.objects.update(latest_revision_created_at=then)
Page.objects.live().update(first_published_at=then, last_published_at=then)
PageLogEntry.objects.update(timestamp=then)
Revision.objects.update(created_at=then)
Document.objects.update(created_at=then)
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "wagtail==8.1.1", "django==5.2.20")
    if not (folder / "manage.py").exists():
        run("venv/bin/wagtail", "start", "garden", ".")
    with (folder / "garden/settings/dev.py").open("a") as settings:
        settings.write(SETTINGS)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--verbosity=0", "--command", SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    serve = ["manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
    return [str(folder / "venv/bin/python"), *serve]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
