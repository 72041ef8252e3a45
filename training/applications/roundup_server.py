"""Roundup's classic issue tracker, served by its WSGI handler."""

import re
import shutil
import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/"},
    {"type": "fill", "selector": "[name=__login_name]", "value": "admin"},
    {"type": "fill", "selector": "[name=__login_password]", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit][value=Login]"},
]
VOLATILE = (
    r"(?<=[?&])(@|%40)(csrf|ok_message)=[^&]*"
    r"|just now|yesterday|(an?|\d+)[\d/ ]* (minute|hour|day|week|month|year)s? ago"
)
SEED = """
from roundup import date, instance, password
db = instance.open("tracker").open("admin")
for name, company in [
    ("Maria Kovacs", "Accounts"), ("Mario Kovac", "Warehouse"), ("Tom Becker", "IT"),
    ("Tom Beckett", "Sales"), ("Lena Ortiz", "IT"),
]:
    login = name.lower().replace(" ", ".")
    db.user.create(
        username=login, realname=name, organisation=company, address=f"{login}@example.com",
        roles="User", password=password.Password("Harbour-77", config=db.config),
    )
for name in ["billing", "hardware", "network", "website"]:
    db.keyword.create(name=name)
for title, priority, status, owner, keyword, note in [
    ("Invoice export drops the VAT column", "urgent", "in-progress", "tom.becker", "billing",
     "The March export has no VAT column."),
    ("Invoice export is slow", "bug", "chatting", "lena.ortiz", "billing", "It takes an hour."),
    ("VPN drops every hour", "critical", "in-progress", "lena.ortiz", "network",
     "Everyone at home is affected."),
    ("VPN guide is out of date", "wish", "unread", None, "network", "It shows the old client."),
    ("Label printer jams", "bug", "unread", None, "hardware", "It happens with wide labels."),
    ("Label printer needs a new driver", "feature", "deferred", "tom.becker", "hardware",
     "The driver is from 2019."),
    ("Contact form sends twice", "bug", "testing", "tom.beckett", "website",
     "Customers get two receipts."),
]:
    db.issue.create(
        title=title, priority=priority, status=status, assignedto=owner, keyword=[keyword],
        messages=[db.msg.create(content=note, author="1", date=date.Date("."))],
    )
db.commit()
"""
SERVE = """
import socketserver, sys
from wsgiref.simple_server import WSGIServer, make_server
from roundup.cgi.wsgi_handler import RequestDispatcher
class Server(socketserver.ThreadingMixIn, WSGIServer): pass
make_server("127.0.0.1", int(sys.argv[1]), RequestDispatcher("tracker"), Server).serve_forever()
"""


def configure(folder: Path, **options: object) -> None:
    path = folder / "tracker/config.ini"
    text = path.read_text()
    for name, value in options.items():
        text = re.sub(rf"(?m)^#?{name} =.*", f"{name} = {value}", text, count=1)
    path.write_text(text)


def install(folder: Path, data: Path) -> None:
    def run(program: str, *arguments: str) -> None:
        subprocess.run([folder / "venv/bin" / program, *arguments], cwd=folder, check=True)

    pip(folder, "roundup==2.4.0")
    shutil.rmtree(folder / "tracker", ignore_errors=True)
    # With `mail_debug`, mail goes to that file and is never sent.
    options = f"mail_debug={folder}/mail.log,mail_domain=example.com,mail_host=127.0.0.1"
    run("roundup-admin", "-i", "tracker", "install", "classic", "sqlite", options)
    configure(folder, web="http://127.0.0.1/", database=data, password_pbkdf2_default_rounds=1000)
    run("roundup-admin", "-i", "tracker", "initialise", "Tiller-2031")
    run("python", "-c", SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    configure(folder, web=f"http://127.0.0.1:{port}/")
    return [str(folder / "venv/bin/python"), "-c", SERVE, str(port)]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db", check)
