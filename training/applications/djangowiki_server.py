"""django-wiki, with a company's handbook."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/_accounts/login/"},
    {"type": "fill", "selector": "#id_username", "value": "admin"},
    {"type": "fill", "selector": "#id_password", "value": "Tiller-2031", "press_enter": True},
]
VOLATILE = r"\b[ap]\.m\.|\b(noon|midnight|now|ago|an?|(second|minute|hour|day|week|month)s?)\b"
SETTINGS = """
from pathlib import Path
BASE = Path(__file__).parent
SECRET_KEY, DEBUG, SITE_ID, USE_TZ = "for-tests", True, 1, True
ROOT_URLCONF, STATIC_URL, MEDIA_URL, MEDIA_ROOT = "urls", "/static/", "/media/", BASE / "data/media"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [
    *(f"django.contrib.{name}" for name in
      "admin auth contenttypes sessions messages staticfiles sites humanize".split()),
    "django_nyt", "mptt", "sekizai", "sorl.thumbnail", "wiki",
    *(f"wiki.plugins.{name}" for name in "attachments notifications images macros help".split()),
]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE / "data/db.sqlite3"}}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"debug": False, "context_processors": [
        "django.contrib.auth.context_processors.auth",
        "django.template.context_processors.request",
        "django.template.context_processors.i18n",
        "django.contrib.messages.context_processors.messages",
        "sekizai.context_processors.sekizai",
    ]},
}]
CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
LOGIN_REDIRECT_URL = "/"
WIKI_REVISIONS_PER_MINUTES = WIKI_REVISIONS_PER_HOUR = 1000
"""
URLS = """
from django.contrib import admin
from django.urls import include, path
urlpatterns = [
    path("admin/", admin.site.urls),
    path("notifications/", include("django_nyt.urls")),
    path("", include("wiki.urls")),
]
"""
SEED = """
from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from wiki.models import ArticleRevision, URLPath
from wiki.plugins.attachments.models import Attachment, AttachmentRevision
admin = User.objects.create_superuser("admin", "admin@example.com", "Tiller-2031")
for name in ["Finance", "Finance interns", "Facilities"]:
    Group.objects.create(name=name)
root = URLPath.create_root(title="Staff handbook", content="How we work. [article_list depth:2]")
pages = {}
for title, text in [
    ("Expenses", "Hand in receipts within 30 days."),
    ("Expenses 2021", "Hand in receipts on paper."),
    ("Parking", "Spaces 1 to 12 are ours."),
    ("Parking for visitors", "Visitors get a permit at reception."),
    ("Onboarding", "New staff start on a Monday."),
    ("Onboarding draft", "Notes for a new welcome week."),
]:
    slug = title.lower().replace(" ", "-")
    pages[title] = URLPath.create_urlpath(root, slug, title=title, content=text, user=admin).article
expenses = pages["Expenses"]
for days, why in [(45, "Longer deadline"), (60, "Deadline for the summer")]:
    revision = ArticleRevision()
    revision.inherit_predecessor(expenses)
    revision.content, revision.user_message = f"Hand in receipts within {days} days.", why
    revision.user = admin
    expenses.add_revision(revision)
for name, about in [
    ("claim-form.txt", "Current claim form"), ("claim-form-2021.txt", "Old claim form"),
    ("mileage-rates.txt", "Rates per mile"),
]:
    attachment = Attachment.objects.create(article=expenses, original_filename=name)
    attachment.articles.add(expenses)
    AttachmentRevision.objects.create(
        attachment=attachment, file=ContentFile(about, name), description=about, user=admin)
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "wiki==0.11.2", "django==4.2.20")
    for name, text in {"settings": SETTINGS, "urls": URLS, "handbook": SEED}.items():
        (folder / f"{name}.py").write_text(text)
    for arguments in [["migrate", "--verbosity=0"], ["shell", "--command", "import handbook"]]:
        subprocess.run(django(folder, *arguments), cwd=folder, check=True)


def django(folder: Path, *arguments: str) -> list[str]:
    return [str(folder / "venv/bin/python"), "-m", "django", *arguments, "--settings=settings"]


def command(folder: Path, data: Path, port: int) -> list[str]:
    return django(folder, "runserver", "--noreload", f"127.0.0.1:{port}")


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
