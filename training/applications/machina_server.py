"""django-machina, as the forum of an allotment society."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/admin/login/?next=/"},
    {"type": "fill", "selector": "#id_username", "value": "warden"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
VOLATILE = r"\b[ap]\.m\.|\b(noon|midnight)\b"
SETTINGS = """
import machina
APPS = '''forum forum_conversation forum_conversation.forum_attachments forum_feeds forum_member
forum_conversation.forum_polls forum_moderation forum_search forum_tracking forum_permission'''
INSTALLED_APPS += ["mptt", "haystack", "widget_tweaks", "machina"]
INSTALLED_APPS += [f"machina.apps.{it}" for it in APPS.split()]
MIDDLEWARE += ["machina.apps.forum_permission.middleware.ForumPermissionMiddleware"]
TEMPLATES[0]["DIRS"] = [machina.MACHINA_MAIN_TEMPLATE_DIR]
TEMPLATES[0]["OPTIONS"]["context_processors"] += ["machina.core.context_processors.metadata"]
STATICFILES_DIRS = [machina.MACHINA_MAIN_STATIC_DIR]
MEMORY = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {"default": MEMORY, "machina_attachments": MEMORY}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
DATABASES["default"]["NAME"] = BASE_DIR / "data/db.sqlite3"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGIN_URL = "/admin/login/"
MACHINA_FORUM_NAME = "Mill Lane Allotments"
"""
URLS = """
from django.urls import include
urlpatterns += [path("", include("machina.urls"))]
"""
SEED = """
from django.contrib.auth.models import User
from machina.apps.forum.models import Forum
from machina.apps.forum_conversation.models import Post, Topic
User.objects.create_superuser("warden", "warden@example.com", "Tiller-2031")
for name in ["Growing", "Swaps", "Swaps archive", "Site notices"]:
    Forum.objects.create(name=name, type=Forum.FORUM_POST, description=f"{name} at Mill Lane")

def write(forum, subject, *posts, approved=True):
    topic = None
    for name, text in posts:
        user = User.objects.get_or_create(username=name)[0]
        title = f"Re: {subject}" if topic else subject
        topic = topic or Topic.objects.create(
            forum_id=forum, subject=subject, poster=user, type=0, status=0, approved=approved
        )
        Post.objects.create(
            topic=topic, subject=title, poster=user, content=text, approved=approved
        )

write(1, "Tomato blight", ("hilda", "Brown patches on my leaves since the rain."),
    ("marco", "Cut off the bad leaves and burn them."),
    ("marcos", "Cheap watches for sale, message me."),
    ("marco", "Also water at the roots only."))
write(1, "Potato blight", ("owen", "My earlies have it too."))
write(1, "Tomato blight last year", ("priya", "Which varieties survived?"))
write(2, "Spare seed trays", ("hilda", "Ten trays, free."), ("owen", "Collected, thanks."))
write(2, "Spare seed potatoes", ("priya", "Half a sack left over."))
write(4, "Water off on Friday", ("warden", "The mains are being repaired."))
write(4, "Water rates 2026", ("warden", "They are unchanged."))
write(2, "Wheelbarrow wanted", ("priya", "Any condition will do."), approved=False)
write(2, "Wheelbarrows wholesale", ("marcos", "Best prices, order today."), approved=False)
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "django-machina==1.3.1", "django==4.2.30", "django-haystack==3.4.0")
    run("-m", "django", "startproject", "board", ".")
    for name, addition in [("settings", SETTINGS), ("urls", URLS)]:
        with (folder / f"board/{name}.py").open("a") as module:
            module.write(addition)
    (folder / "seeding.py").write_text(SEED)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--command", "import seeding")


def command(folder: Path, data: Path, port: int) -> list[str]:
    python = f"{folder}/venv/bin/python"
    return [python, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
