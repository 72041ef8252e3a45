"""The admin site of Mezzanine, a content management system, with pages, a blog and comments."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/admin/login/?next=/admin/"},
    {"type": "fill", "selector": "#id_username", "value": "admin"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
# Times of day, the time of publication, and how long ago a comment was written.
VOLATILE = r"\d+:\d\d ?[ap]\.?m\.?|publish_date_\d=.*|\d+\s(minute|hour|day|week|month|year)s?"
SETTLES_IN_MS = 300
SETTINGS = """
DEBUG = True
SECRET_KEY = NEVERCACHE_KEY = "only for tests"
ALLOWED_HOSTS = ["127.0.0.1"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "data/db.sqlite3"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
TIME_ZONE = "UTC"
"""
SEED = """
from datetime import datetime, timezone
from django.contrib.auth.models import User
from mezzanine.blog.models import BlogCategory, BlogPost
from mezzanine.generic.models import ThreadedComment
from mezzanine.pages.models import RichTextPage
admin = User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
for name in ["Jo Park", "Jo Parker", "Luis Vega"]:
    first, last = name.split()
    login = (first[0] + last).lower()
    User.objects.create_user(login, f"{login}@example.com", first_name=first, last_name=last)
def on(day):
    return datetime(2024, 3, day, 9, 30, tzinfo=timezone.utc)
for title in ["About us", "Opening hours", "Opening hours (winter)", "Volunteer", "Plot prices"]:
    RichTextPage.objects.create(title=title, content=f"<p>{title}.</p>", publish_date=on(1))
for title in ["Events", "Past events", "Growing tips"]:
    BlogCategory.objects.create(title=title)
posts = [
    BlogPost.objects.create(title=title, status=status, user=admin, publish_date=on(day),
                            content=f"<p>News from the garden: {title}.</p>")
    for day, (title, status) in enumerate([
        ("Seed swap 2023", 2), ("Seed swap 2024", 2), ("Compost basics", 2),
        ("Compost basics, part 2", 1), ("New water butts", 1), ("Slug patrol", 2)], 2)
]
for day, (post, name, text) in enumerate([
    (1, "Rita Lowe", "Can I bring tomato seedlings?"), (2, "Rita Lowell", "Very clear, thanks."),
    (2, "Deals4U", "Cheap watches, visit my shop"), (5, "Ben Ash", "Copper tape worked for me."),
], 10):
    ThreadedComment.objects.create(
        content_object=posts[post], user_name=name, comment=text, submit_date=on(day), site_id=1,
        user_email=f"{name.split()[-1].lower()}@example.com")
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "mezzanine==6.1.1", "django==4.2.16", "setuptools==75.8.0")
    if not (folder / "manage.py").exists():
        run("venv/bin/mezzanine-project", "garden", ".")
    (folder / "garden/local_settings.py").write_text(SETTINGS)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--command", f"exec({SEED!r}, {{}})")


def command(folder: Path, data: Path, port: int) -> list[str]:
    python = str(folder / "venv/bin/python")
    return [python, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
