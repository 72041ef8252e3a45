"""django-todo, shared task lists, in the smallest site that it needs."""

import subprocess
from pathlib import Path

from application import finds_a_row, npm, pip

LOGIN = [
    {"type": "goto", "url": "/accounts/login/"},
    {"type": "fill", "selector": "#id_username", "value": "nadia"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031"},
    {"type": "click", "selector": "main [type=submit]"},
]
# When a comment was written or a task completed.
VOLATILE = r"\w+\.? \d+,? 20\d\d|\d+(:\d\d)? [ap]\.?m\.?|noon|midnight"
SETTINGS = """
DATABASES["default"]["NAME"] = BASE_DIR / "data/db.sqlite3"
INSTALLED_APPS += ["django.contrib.sites", "dal", "dal_select2", "todo"]
TEMPLATES[0]["DIRS"] = [BASE_DIR]
STATICFILES_DIRS = [BASE_DIR / "node_modules"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
MEDIA_ROOT = BASE_DIR / "data/media"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/todo/"
SITE_ID = 1
USE_TZ = False
"""
URLS = """
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
urlpatterns = [
    path("accounts/login/", LoginView.as_view(template_name="login.html"), name="login"),
    path("accounts/logout/", LogoutView.as_view(), name="logout"),
    path("todo/", include("todo.urls", namespace="todo")),
]
"""
BASE = """<!doctype html><html lang="en"><title>{% block title %}Log in{% endblock %}</title>
<link rel="stylesheet" href="/static/bootstrap/dist/css/bootstrap.min.css">
<script src="/static/jquery/dist/jquery.min.js"></script>
<script src="/static/bootstrap/dist/js/bootstrap.bundle.min.js"></script>
{% block extrahead %}{% endblock %}
{% if user.is_authenticated %}<nav class="navbar navbar-expand bg-light px-3 gap-3">
<a class="nav-link" href="/todo/">Todo Lists</a><a class="nav-link" href="/todo/mine/">My Tasks</a>
<form class="d-flex ms-auto" action="/todo/search/">
<input class="form-control" name="q" placeholder="Search tasks">
<button class="btn btn-outline-success">Search</button></form>
<form method="post" action="/accounts/logout/">{% csrf_token %}
<button class="btn">Log out {{ user }}</button></form></nav>{% endif %}
<main class="container py-3">
{% for message in messages %}<div class="alert alert-info">{{ message }}</div>{% endfor %}
{% block content %}{% endblock %}</main>{% block extra_js %}{% endblock %}</html>
"""
LOGIN_PAGE = """{% extends "base.html" %}{% block content %}<h1>Log in</h1><form method="post">
{% csrf_token %}{{ form.as_p }}<button class="btn btn-primary" type="submit">Log in</button>
</form>{% endblock %}
"""
SEED = """
from django.contrib.auth.models import Group, User
from django.utils.text import slugify
from todo.models import Comment, Task, TaskList
groups = [Group.objects.create(name=name) for name in ["Facilities", "Marketing"]]
users = {}
for name in ["Nadia Rahman", "Dan Webb", "Dana Webber", "Kofi Mensah"]:
    first, last = name.split()
    user = users[first] = User.objects.create_user(
        first.lower(), f"{first}@example.com", "Tiller-2031", first_name=first, last_name=last,
        is_staff=True)
    user.groups.set(groups)
lists = [
    TaskList.objects.create(name=name, slug=slugify(name), group=groups[group])
    for name, group in [("Office move", 0), ("Office move 2022", 0), ("Repairs", 0),
                        ("Newsletter", 1), ("Trade show", 1)]
]
for priority, (at, title, who, due, done) in enumerate([
    (0, "Book the removal van", "Dan", "2040-05-02", False),
    (0, "Order packing boxes", "Nadia", "2040-04-10", False),
    (0, "Order packing tape", "Dana", "2040-04-12", False),
    (0, "Label the desks", "", None, False),
    (0, "Cancel the old phone line", "Kofi", "2040-06-01", False),
    (0, "Sign the lease", "Nadia", "2024-02-01", True),
    (1, "Return the keys", "Dan", "2022-09-30", True),
    (2, "Fix printer on floor 2", "Kofi", "2040-03-15", False),
    (2, "Fix printer on floor 3", "Nadia", "2040-03-18", False),
    (2, "Replace kitchen tap", "Dan", "2024-01-20", True),
    (2, "Replace kitchen bulb", "Dan", "2024-01-22", True),
    (3, "Draft the spring issue", "Nadia", "2040-03-01", False),
    (4, "Print the banners", "Dana", "2040-07-07", False),
]):
    task = Task.objects.create(
        task_list=lists[at], title=title, due_date=due, completed=done, priority=priority,
        created_by=users["Nadia"], created_date="2024-01-08")
    task.assigned_to.set([users[who]] if who else [])
Task.objects.filter(id=1).update(note="We need a van with a tail lift.")
Comment.objects.create(task_id=1, author=users["Dan"], body="Two quotes so far.", date="2024-01-09")
"""


def install(folder: Path, data: Path) -> None:
    def run(*arguments: str) -> None:
        subprocess.run([folder / "venv/bin/python", *arguments], cwd=folder, check=True)

    pip(folder, "django-todo==2.7.0", "django==5.2.20")
    npm(folder, "bootstrap@5.3.3", "jquery@3.7.1")
    if not (folder / "manage.py").exists():
        run("-m", "django", "startproject", "office", ".")
        with (folder / "office/settings.py").open("a") as settings:
            settings.write(SETTINGS)
    for name, text in {"office/urls.py": URLS, "base.html": BASE, "login.html": LOGIN_PAGE}.items():
        (folder / name).write_text(text)
    run("manage.py", "migrate", "--verbosity=0")
    run("manage.py", "shell", "--verbosity=0", "--command", SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    python = str(folder / "venv/bin/python")
    return [python, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
