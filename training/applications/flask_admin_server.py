"""A bookshop's back office in Flask-Admin, with its Bootstrap 4 theme."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/login"},
    {"type": "fill", "selector": "#username", "value": "admin"},
    {"type": "fill", "selector": "#password", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
SETTLES_IN_MS = 200
PACKAGES = "flask-admin==2.2.1 flask-sqlalchemy==3.1.1 sqlalchemy==2.0.36 wtforms==3.2.1"
SITE = '''
from pathlib import Path
from flask import Flask, redirect, render_template_string, request, session
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_admin.menu import MenuLink
from flask_admin.theme import Bootstrap4Theme
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.pool import NullPool

app = Flask(__name__)
app.secret_key = "only for tests"
app.config["SQLALCHEMY_DATABASE_URI"] = f"sqlite:///{Path('data/db.sqlite3').resolve()}"
db = SQLAlchemy(app, engine_options={"poolclass": NullPool})
Column = db.Column

class Named:
    id = Column(db.Integer, primary_key=True)
    name = Column(db.String(80), nullable=False)
    def __str__(self):
        return self.name

class Author(Named, db.Model):
    country = Column(db.String(40))
    email = Column(db.String(80))

class Genre(Named, db.Model):
    pass

class Customer(Named, db.Model):
    email = Column(db.String(80))
    city = Column(db.String(40))
    newsletter = Column(db.Boolean)

book_genre = db.Table("book_genre", Column("book_id", db.ForeignKey("book.id")),
                      Column("genre_id", db.ForeignKey("genre.id")))

class Book(db.Model):
    id = Column(db.Integer, primary_key=True)
    title = Column(db.String(80), nullable=False)
    author_id = Column(db.ForeignKey("author.id"))
    author = db.relationship(Author)
    genres = db.relationship(Genre, secondary=book_genre)
    format = Column(db.Enum("Hardback", "Paperback", "Audio"))
    price = Column(db.Float)
    stock = Column(db.Integer)
    on_sale = Column(db.Boolean)
    blurb = Column(db.Text)
    def __str__(self):
        return self.title

class Purchase(db.Model):
    id = Column(db.Integer, primary_key=True)
    reference = Column(db.String(20), nullable=False)
    customer_id = Column(db.ForeignKey("customer.id"))
    customer = db.relationship(Customer)
    book_id = Column(db.ForeignKey("book.id"))
    book = db.relationship(Book)
    quantity = Column(db.Integer)
    status = Column(db.Enum("New", "Paid", "Shipped", "Cancelled"))

def add(model, name, category=None, **options):
    view = type("View", (ModelView,), {"column_default_sort": "id", **options})
    admin.add_view(view(model, db, name=name, category=category))

admin = Admin(app, name="Harbour Books", theme=Bootstrap4Theme())
add(Book, "Books", "Catalogue", column_searchable_list=["title"], can_view_details=True,
    column_list=["title", "author", "format", "price", "stock", "on_sale"], can_export=True,
    form_columns=["title", "author", "genres", "format", "price", "stock", "on_sale", "blurb"],
    column_filters=["title", "format", "stock"], column_editable_list=["stock"])
add(Author, "Authors", "Catalogue", create_modal=True, edit_modal=True,
    column_list=["name", "country", "email"], form_columns=["name", "country", "email"])
add(Genre, "Genres", "Catalogue")
add(Customer, "Customers", column_searchable_list=["name", "email"], column_filters=["city"],
    column_list=["name", "email", "city", "newsletter"],
    form_columns=["name", "email", "city", "newsletter"])
add(Purchase, "Orders", column_filters=["status", "quantity"], can_export=True,
    column_list=["reference", "customer", "book", "quantity", "status"])
admin.add_link(MenuLink("Log out", url="/logout"))

FORM = """<!doctype html><title>Log in</title>
<link rel="stylesheet" href="/admin/static/bootstrap/bootstrap4/css/bootstrap.min.css">
<form method="post" class="container mt-5 w-25"><h1>Harbour Books</h1>
{% if request.form %}<p class="alert alert-danger">Wrong username or password.</p>{% endif %}
<label for="username">Username</label><input class="form-control" id="username" name="username">
<label for="password">Password</label>
<input class="form-control" id="password" name="password" type="password">
<button class="btn btn-primary mt-3" type="submit">Log in</button></form>"""

@app.route("/login", methods=["GET", "POST"])
def login():
    if request.form.to_dict() != {"username": "admin", "password": "Tiller-2031"}:
        return render_template_string(FORM)
    session["user"] = "admin"
    return redirect("/admin/")

@app.route("/logout")
def logout():
    session.clear()
    return redirect("/login")

@app.before_request
def guard():
    if "user" not in session and request.endpoint not in ("login", "admin.static"):
        return redirect("/login")
'''
SEED = """
from shop import app, db
app.app_context().push()
db.create_all()
connection = db.engine.raw_connection()
connection.executescript('''
insert into author (name, country, email) values
  ('Mara Quill', 'Ireland', 'mara@example.com'), ('Mara Quillan', 'Canada', 'mq@example.org'),
  ('Tomas Berg', 'Sweden', 'berg@example.com'), ('Ife Okafor', 'Nigeria', 'ife@example.com');
insert into genre (name) values ('Crime'), ('True crime'), ('Travel'), ('Cookery'), ('Poetry');
insert into book (title, author_id, format, price, stock, on_sale) values
  ('The Salt Road', 1, 'Hardback', 24.5, 12, 0), ('The Salt Road', 1, 'Paperback', 9.99, 40, 1),
  ('The Salt Road Home', 2, 'Paperback', 11.5, 7, 0), ('Winter Ferry', 3, 'Hardback', 22, 0, 0),
  ('Winter Ferries', 3, 'Audio', 15, 3, 0), ('Pepper and Smoke', 4, 'Hardback', 30, 18, 1),
  ('Night Market', 4, 'Paperback', 8.75, 25, 0);
insert into book_genre values (1, 3), (2, 3), (3, 3), (4, 1), (5, 2), (6, 4), (7, 5);
insert into customer (name, email, city, newsletter) values
  ('Helen Marsh', 'helen@example.com', 'Leeds', 1),
  ('Helen Marshall', 'hmarshall@example.com', 'York', 1),
  ('Omar Haddad', 'omar@example.com', 'Bristol', 0),
  ('Omar Haddad', 'o.haddad@example.org', 'Cardiff', 1),
  ('Priya Nair', 'priya@example.com', 'Leeds', 0), ('Sam Cole', 'sam@example.com', 'Bath', 1);
insert into purchase (reference, customer_id, book_id, quantity, status) values
  ('HB-1041', 1, 1, 1, 'Shipped'), ('HB-1042', 2, 4, 2, 'Paid'), ('HB-1043', 3, 6, 1, 'Cancelled'),
  ('HB-1044', 1, 7, 3, 'Paid'), ('HB-1045', 5, 3, 1, 'New'), ('HB-1046', 5, 5, 4, 'Cancelled');
''')
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, *PACKAGES.split())
    (folder / "shop.py").write_text(SITE)
    subprocess.run([folder / "venv/bin/python", "-c", SEED], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [str(folder / "venv/bin/flask"), "--app=shop", "run", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "db.sqlite3", check)
