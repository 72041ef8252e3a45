"""An address book on Flask-AppBuilder's generated lists and forms."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/login/"},
    {"type": "fill", "selector": "#username", "value": "admin"},
    {"type": "fill", "selector": "#password", "value": "Tiller-2031", "press_enter": True},
]
# A tooltip shows if a button comes to lie under the pointer.
VOLATILE = r"(Show|Edit|Delete|Add a new) record"
APP = """
from pathlib import Path
from flask import Flask, redirect
from flask_appbuilder import AppBuilder, Model, ModelView, action
from flask_appbuilder.models.sqla.base import SQLA
from flask_appbuilder.models.sqla.interface import SQLAInterface
from sqlalchemy import Boolean, Column, Date, ForeignKey, Integer, NullPool, String, Text
from sqlalchemy.orm import relationship

class Circle(Model):
    __tablename__ = "circle"
    id = Column(Integer, primary_key=True)
    name = Column(String(60), unique=True, nullable=False)
    def __repr__(self):
        return self.name

class Contact(Model):
    __tablename__ = "contact"
    id = Column(Integer, primary_key=True)
    name = Column(String(100), nullable=False)
    company = Column(String(100))
    work_phone = Column(String(30))
    mobile_phone = Column(String(30))
    birthday = Column(Date)
    newsletter = Column(Boolean, default=False)
    notes = Column(Text)
    group_id = Column(ForeignKey("circle.id"), nullable=False)
    contact_group = relationship(Circle)
    def __repr__(self):
        return self.name

class Contacts(ModelView):
    datamodel = SQLAInterface(Contact)
    base_order = ("name", "asc")
    list_columns = ["name", "company", "mobile_phone", "contact_group"]
    add_columns = edit_columns = show_columns = [
        "name", "company", "contact_group", "work_phone", "mobile_phone", "birthday",
        "newsletter", "notes",
    ]
    @action("remove", "Delete", "Delete the selected contacts?", "fa-trash", single=False)
    def remove(self, contacts):
        self.datamodel.delete_all(contacts)
        self.update_redirect()
        return redirect(self.get_redirect())

class Circles(ModelView):
    datamodel = SQLAInterface(Circle)
    list_title, add_title = "List Groups", "Add Group"
    edit_title, show_title = "Edit Group", "Show Group"
    related_views = [Contacts]

app = Flask(__name__)
app.config.update(
    APP_NAME="Address Book",
    SECRET_KEY="only for tests on loopback",
    FAB_PASSWORD_HASH_METHOD="pbkdf2:sha256:1",
    SQLALCHEMY_DATABASE_URI=f"sqlite:///{Path.cwd()}/data/db.sqlite3",
    SQLALCHEMY_ENGINE_OPTIONS={"poolclass": NullPool},
)
db = SQLA(app)
with app.app_context():
    builder = AppBuilder(app, db.session)
    builder.add_view(Contacts, "List Contacts", icon="fa-address-card", category="Contacts")
    builder.add_view(Circles, "Contact Groups", icon="fa-folder", category="Contacts")
"""
SEED = """
from book import *
app.app_context().push()
Model.metadata.create_all(db.engine)
for login, first, last, role in [
    ("admin", "Alex", "Morgan", "Admin"), ("tnovak", "Tom", "Novak", "Public"),
    ("tnovakova", "Tereza", "Novakova", "Public"), ("rking", "Ruth", "King", "Admin"),
]:
    role = builder.sm.find_role(role)
    builder.sm.add_user(login, first, last, f"{login}@example.com", role, "Tiller-2031")
names = ["Customers", "Former customers", "Suppliers", "Press", "Trade fair 2023"]
groups = [Circle(name=name) for name in [*names, "Trade fair 2024"]]
db.session.add_all(groups)
for at, (name, company, group) in enumerate([
    ("Anna Weber", "Northwind Timber", 2), ("Anna Webber", "Bluefin Media", 3),
    ("Carlos Mendes", "Mendes & Filhos", 0), ("Chloe Martin", "Atelier Sud", 0),
    ("David Kim", "Orbit Freight", 2), ("David Kim", "Pinecrest Dental", 0),
    ("Elif Kaya", "Kaya Textiles", 1), ("Frank Osei", "Orbit Freight", 2),
    ("Hana Sato", "Daily Courier", 3), ("Liam Byrne", "Byrne Joinery", 1),
    ("Sofia Rossi", "Rossi Ceramics", 0), ("Sofia Russo", "Russo Catering", 0),
]):
    phones = {"work_phone": f"555-01{at + 10}", "mobile_phone": f"555-01{at + 50}"}
    db.session.add(Contact(name=name, company=company, contact_group=groups[group], **phones))
db.session.commit()
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "flask-appbuilder==5.3.1", "flask==3.1.3", "sqlalchemy==2.1.10")
    (folder / "book.py").write_text(APP)
    subprocess.run([folder / "venv/bin/python", "-c", SEED], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [f"{folder}/venv/bin/flask", "--app=book", "run", "--host=127.0.0.1", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
