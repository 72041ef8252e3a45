"""django-helpdesk, as an office's ticket tracker."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/login/"},
    {"type": "fill", "selector": "[name=username]", "value": "admin"},
    {"type": "fill", "selector": "[name=password]", "value": "Tiller-2031", "press_enter": True},
]
VOLATILE = (
    r"\b(now|ago|an?|[ap]\.m|noon|midnight|(second|minute|hour|day|week|month|year)s?)\b"
    r"|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d+|[0-9a-f-]{36}"
)
SETTINGS = """
DATABASES["default"]["NAME"] = BASE_DIR / "data/db.sqlite3"
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "rest_framework", "helpdesk"]
MIDDLEWARE.insert(2, "django.middleware.locale.LocaleMiddleware")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
SITE_ID = 1
LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/dashboard/"
HELPDESK_TEAMS_MODE_ENABLED = False
HELPDESK_USE_CDN = False
"""
URLS = """
from django.urls import include
urlpatterns.append(path("", include("helpdesk.urls")))
"""
SEED = """
from django.contrib.auth.models import User
from helpdesk.models import IgnoreEmail, Queue, Ticket, TicketCC
users = {"admin": User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")}
for name in ["dpatel", "dpatterson", "lwong"]:
    users[name] = User.objects.create_user(name, f"{name}@example.com", is_staff=True)
queues = {
    slug: Queue.objects.create(title=title, slug=slug)
    for slug, title in [("it", "IT Support"), ("buy", "IT Purchasing"), ("fac", "Facilities")]
}
for title, queue, submitter, owner, priority, status, description in [
    ("Printer jams on floor 2", "it", "nina.holt", "dpatel", 3, 1, "Tray 2 jams on every job."),
    ("Printer jams on floor 3", "it", "omar.said", None, 3, 1, "It jams on double-sided jobs."),
    ("VPN drops every hour", "it", "greta.lind", "admin", 2, 1, "It began after the update."),
    ("VPN access for contractor", "it", "paul.reyes", None, 4, 1, "She starts next month."),
    ("Broken chair in room 12", "fac", "nina.holt", "lwong", 4, 1, "One wheel is missing."),
    ("Broken blind in room 12", "fac", "omar.said", None, 5, 1, "It does not come down."),
    ("New laptop for Greta", "buy", "greta.lind", "admin", 3, 3, "Hers is six years old."),
    ("Test ticket", "it", "dpatel", None, 5, 1, "Please ignore."),
    ("Test ticket printer at gate", "fac", "paul.reyes", None, 3, 1, "Its yearly test is due."),
]:
    Ticket.objects.create(
        title=title, queue=queues[queue], submitter_email=f"{submitter}@example.com",
        assigned_to=users.get(owner), priority=priority, status=status, description=description,
    )
for name in ["ivan.petrov", "ivana.petrova"]:
    TicketCC.objects.create(ticket_id=3, email=f"{name}@example.com", can_view=True)
for name, address in [
    ("Newsletter", "news@shop.example"), ("Newsletter (partners)", "news@partner.example"),
    ("Bounces", "postmaster@example.com"), ("Backup reports", "backup@example.com"),
]:
    IgnoreEmail.objects.create(name=name, email_address=address, keep_in_mailbox=name == "Bounces")
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "django-helpdesk==2.6.1", "django==5.2.20")
    run("-m", "django", "startproject", "office", ".")
    for name, text in [("settings", SETTINGS), ("urls", URLS)]:
        with (folder / f"office/{name}.py").open("a") as file:
            file.write(text)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--verbosity=0", "--command", SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    python = str(folder / "venv/bin/python")
    return [python, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
