"""The Spirit forum of a gardening club, seen by its administrator."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/user/login/"},
    {"type": "fill", "selector": "#id_username", "value": "admin"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031"},
    {"type": "click", "selector": "form:has(#id_password) [type=submit]"},
]
# A comment's age, and the time of day.
VOLATILE = r"\bnow\b|\b\d+[smh]\b|\d+:\d\d( ?[apAP]\.?[mM]\.?)?"
SETTINGS = """
from .dev import *
DATABASES["default"]["NAME"] = "data/db.sqlite3"
HAYSTACK_CONNECTIONS["default"]["PATH"] = "data/search"
ST_RATELIMIT_ENABLE = False
"""
SEED = """
import datetime
from django.contrib.auth.models import User
from spirit.category.models import Category
from spirit.comment.models import Comment
from spirit.topic.models import Topic
User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
for name in ["rosa", "rosalind", "henrik", "seedking", "seedking2"]:
    User.objects.create_user(name, f"{name}@example.com")
for title in ["Vegetables", "Flowers", "Swaps", "Swaps archive"]:
    Category.objects.create(title=title)
for day, (category, title, *comments) in enumerate([
    ("Swaps", "Seed swap 2024", "rosa: The list for last spring."),
    ("Swaps", "Seed swap 2025", "rosa: Bring labelled packets to the hall."),
    ("Flowers", "Pruning roses", "rosalind: How hard should I cut back in March?"),
    ("Flowers", "Pruning rosemary", "henrik: Mine has gone woody at the base."),
    ("Flowers", "Leeks are bolting", "henrik: Half of the row has flowered already."),
    ("Vegetables", "Tomato blight", "rosa: Brown patches appeared after the rain.",
     "henrik: Remove the lower leaves and water at the roots.",
     "seedking: Cheap watches for sale, message me today.",
     "rosalind: Copper spray helped in my greenhouse.",
     "henrik: Also burn the cuttings rather than composting them."),
], 3):
    date = datetime.datetime(2025, 3, day, 9, tzinfo=datetime.UTC)
    posts = [each.split(": ") for each in comments]
    topic = Topic.objects.create(
        user=User.objects.get(username=posts[0][0]), category=Category.objects.get(title=category),
        title=title, date=date, last_active=date, comment_count=len(posts))
    for at, (name, text) in enumerate(posts):
        Comment.objects.create(
            user=User.objects.get(username=name), topic=topic, comment=text,
            comment_html=f"<p>{text}</p>", date=date + datetime.timedelta(hours=at))
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "django-spirit==0.14.3", "django==5.2.20")
    [template] = folder.glob("venv/lib/*/site-packages/spirit/extra/project_template")
    run("-m", "django", "startproject", f"--template={template}", "club", ".")
    (folder / "club/settings/local.py").write_text(SETTINGS)
    for task in [["migrate"], ["shell", "--command", SEED], ["rebuild_index", "--noinput"]]:
        run("manage.py", *task, "--verbosity=0", "--settings=club.settings.local")


def command(folder: Path, data: Path, port: int) -> list[str]:
    serve = ["runserver", "--noreload", "--settings=club.settings.local", f"127.0.0.1:{port}"]
    return [str(folder / "venv/bin/python"), "manage.py", *serve]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
