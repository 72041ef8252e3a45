"""SQLAdmin on Starlette, as the back office of a firm that hires out equipment."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/admin/login"},
    {"type": "fill", "selector": "[name=username]", "value": "office"},
    {"type": "fill", "selector": "[name=password]", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
APP = """
from datetime import date
from sqladmin import Admin, ModelView, action
from sqladmin.authentication import AuthenticationBackend
from sqladmin.filters import BooleanFilter, ForeignKeyFilter, StaticValuesFilter
from sqlalchemy import Enum, ForeignKey, NullPool, Text, create_engine, update
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
from starlette.applications import Starlette
from starlette.responses import RedirectResponse

engine = create_engine("sqlite:///data/hire.db", poolclass=NullPool)
STATUSES = ["Reserved", "Out", "Returned", "Cancelled"]

class Base(DeclarativeBase):
    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    def __str__(self): return self.name

class Depot(Base):
    __tablename__ = "depot"
    name: Mapped[str]
    phone: Mapped[str | None]

class Customer(Base):
    __tablename__ = "customer"
    name: Mapped[str]
    email: Mapped[str]
    city: Mapped[str | None]
    credit_limit: Mapped[int | None]
    on_hold: Mapped[bool] = mapped_column(default=False)
    notes: Mapped[str | None] = mapped_column(Text)

class Machine(Base):
    __tablename__ = "machine"
    name: Mapped[str]
    serial_number: Mapped[str]
    daily_rate: Mapped[int]
    in_service: Mapped[bool] = mapped_column(default=False)
    depot_id: Mapped[int] = mapped_column(ForeignKey("depot.id"))
    depot: Mapped[Depot] = relationship()

class Rental(Base):
    __tablename__ = "rental"
    reference: Mapped[str]
    starts_on: Mapped[date]
    days: Mapped[int]
    status: Mapped[str] = mapped_column(Enum(*STATUSES))
    paid: Mapped[bool] = mapped_column(default=False)
    customer_id: Mapped[int] = mapped_column(ForeignKey("customer.id"))
    machine_id: Mapped[int] = mapped_column(ForeignKey("machine.id"))
    customer: Mapped[Customer] = relationship()
    machine: Mapped[Machine] = relationship()
    def __str__(self): return self.reference

class Customers(ModelView, model=Customer):
    icon = "fa-solid fa-user"
    column_list = ["name", "email", "city", "credit_limit", "on_hold"]
    column_searchable_list = column_sortable_list = ["name", "city"]

class Rentals(ModelView, model=Rental):
    icon = "fa-solid fa-calendar"
    column_list = ["reference", "customer", "status", "paid"]
    column_filters = [StaticValuesFilter(Rental.status, [(it, it) for it in STATUSES])]
    form_ajax_refs = {"customer": {"fields": ["name"], "order_by": "name"}}

    @action("paid", "Mark as paid", "Record payment for the selected rentals?")
    async def mark_as_paid(self, request):
        ids = request.query_params["pks"].split(",")
        with engine.begin() as connection:
            connection.execute(update(Rental).where(Rental.id.in_(ids)).values(paid=True))
        return RedirectResponse("/admin/rental/list")

class Machines(ModelView, model=Machine):
    category = "Fleet"
    column_list = ["name", "depot", "daily_rate", "in_service"]
    column_filters = [
        ForeignKeyFilter(Machine.depot_id, Depot.name, title="Depot"),
        BooleanFilter(Machine.in_service),
    ]

class Depots(ModelView, model=Depot):
    category = "Fleet"
    column_list = ["name", "phone"]

class Password(AuthenticationBackend):
    async def login(self, request):
        form = await request.form()
        request.session["in"] = (form["username"], form["password"]) == ("office", "Tiller-2031")
        return request.session["in"]
    async def logout(self, request):
        request.session.clear()
        return True
    async def authenticate(self, request):
        return request.session.get("in", False)

app = Starlette()
admin = Admin(app, engine, title="Hire desk", authentication_backend=Password("loopback"))
for view in (Customers, Rentals, Machines, Depots):
    admin.add_view(view)
"""
SEED = """
from hire import *
Base.metadata.create_all(engine)
rows = [Depot(name=it) for it in ["Leeds North", "Leeds South", "York"]]
for at, line in enumerate('''Harlow Builders,Leeds;Harlow Builders Ltd,York;Okafor Roofing,Hull;
Okafor & Sons,Leeds;Greenway Gardens,Ripon;Greenaway Garages,Selby;Petrov Paving,York;
Marsh Events,Leeds;Marsh Events,Whitby;Lindqvist Joinery,Otley;Tanaka Drainage,Hull;
Tanaka Drains,Goole;Bell Scaffolding,York'''.split(";")):
    name, city = line.strip().split(",")
    email = f"{city}@{name.split()[0]}.example".lower()
    limit = 1000 + at * 250
    rows += [Customer(name=name, city=city, email=email, credit_limit=limit, on_hold=at == 6)]
for at, (name, rate, depot) in enumerate([
    ("Mini digger 1.5t", 95, 1), ("Mini digger 3t", 140, 1), ("Mini digger 1.5t", 95, 2),
    ("Mini digger 3t", 140, 2), ("Plate compactor", 32, 2), ("Cement mixer", 18, 3),
    ("Scissor lift 8m", 110, 3), ("Scissor lift 12m", 165, 3),
]):
    rows += [Machine(
        name=name, serial_number=f"SN-{4410 + at}", daily_rate=rate, depot_id=depot,
        in_service=at != 5,
    )]
for at, (customer, machine, status, paid) in enumerate([
    (1, 1, 2, 1), (2, 2, 2, 0), (3, 7, 1, 0), (4, 5, 2, 0), (5, 3, 3, 0), (3, 8, 2, 0),
    (7, 5, 0, 0), (11, 4, 1, 1),
]):
    rows += [Rental(
        reference=f"R-{1041 + at}", customer_id=customer, machine_id=machine, days=2 + at,
        status=STATUSES[status], paid=bool(paid), starts_on=date(2026, 3, 2 + at),
    )]
with Session(engine) as session, session.begin():
    session.add_all(rows)
"""


def install(folder: Path, data: Path) -> None:
    pip(folder, "sqladmin[full]==0.32.0", "sqlalchemy[asyncio]==2.1.10", "uvicorn==0.58.0")
    (folder / "hire.py").write_text(APP)
    subprocess.run([folder / "venv/bin/python", "-c", SEED], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [f"{folder}/venv/bin/uvicorn", "hire:app", "--host=127.0.0.1", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "hire.db", check)
