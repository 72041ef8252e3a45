"""Starlette-Admin over the customers, technicians and repairs of a bicycle workshop."""

import subprocess
from pathlib import Path

from application import finds_a_row, pip

LOGIN = [
    {"type": "goto", "url": "/admin/login"},
    {"type": "fill", "selector": "[name=username]", "value": "admin"},
    {"type": "fill", "selector": "[name=password]", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
VOLATILE = r"127\.0\.0\.1(:|%3A)\d+|\d+:\d\d(:\d\d)?( ?[apAP][mM])?"
SETTLES_IN_MS = 500
SITE = """
import datetime, enum
from sqlalchemy import Column, Date, Enum, ForeignKey, Integer, String, Text, Boolean, Float
from sqlalchemy import NullPool, create_engine
from sqlalchemy.orm import Session, declarative_base, relationship
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette_admin import action
from starlette_admin.auth import AdminUser, AuthProvider
from starlette_admin.contrib.sqla import Admin, ModelView
from starlette_admin.exceptions import LoginFailed

engine = create_engine("sqlite:///data/workshop.db", poolclass=NullPool)
Base = declarative_base()
Status = enum.Enum("Status", {s: s for s in ["Booked", "Started", "Ready", "Collected"]}, type=str)

class Named:
    id = Column(Integer, primary_key=True)
    async def __admin_repr__(self, request):
        return self.name
    async def __admin_select2_repr__(self, request):
        return f"<span>{self.name}</span>"

class Customer(Named, Base):
    __tablename__ = "customer"
    name = Column(String(80), nullable=False)
    email = Column(String(80), nullable=False)
    phone = Column(String(30))
    city = Column(String(40))
    newsletter = Column(Boolean, default=False)

class Technician(Named, Base):
    __tablename__ = "technician"
    name = Column(String(80), nullable=False)
    hourly_rate = Column(Integer)
    available = Column(Boolean, default=True)

class Repair(Base):
    __tablename__ = "repair"
    id = Column(Integer, primary_key=True)
    title = Column(String(80), nullable=False)
    customer_id = Column(ForeignKey("customer.id"))
    customer = relationship(Customer)
    technician_id = Column(ForeignKey("technician.id"))
    technician = relationship(Technician)
    status = Column(Enum(Status))
    due_date = Column(Date)
    price = Column(Float)
    notes = Column(Text)

class Repairs(ModelView):
    fields = ["id", "title", "customer", "technician", "status", "due_date", "price", "notes"]
    exclude_fields_from_list = ["notes"]
    actions = ["ready", "delete"]

    @action(name="ready", text="Mark as ready", confirmation="Mark these repairs as ready?",
            submit_btn_text="Yes, proceed")
    async def ready(self, request, pks):
        for repair in await self.find_by_pks(request, pks):
            repair.status = Status.Ready
        request.state.session.commit()
        return f"{len(pks)} repairs are ready"

class Staff(AuthProvider):
    async def login(self, username, password, remember_me, request, response):
        if (username, password) != ("admin", "Tiller-2031"):
            raise LoginFailed("Wrong username or password")
        request.session["user"] = username
        return response
    async def is_authenticated(self, request):
        return "user" in request.session
    def get_admin_user(self, request):
        return AdminUser(username="admin")
    async def logout(self, request, response):
        request.session.clear()
        return response

app = Starlette()
sessions = Middleware(SessionMiddleware, secret_key="workshop")
admin = Admin(engine, title="Spoke & Chain", auth_provider=Staff(), middlewares=[sessions])
admin.add_view(ModelView(Customer, icon="fa fa-users"))
admin.add_view(Repairs(Repair, icon="fa fa-wrench"))
admin.add_view(ModelView(Technician, icon="fa fa-user-gear"))
admin.mount_to(app)

if __name__ == "__main__":
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        for at, row in enumerate([
            "Nora Berg,Leeds", "Nora Bergman,York", "Tom Walsh,Leeds", "Tom Walsh,Hull",
            "Imran Sheikh,Bradford", "Grace Obi,York", "Paul Winter,Hull", "Paula Winters,Leeds",
        ], 1):
            name, city = row.split(",")
            email = f"{name.split()[1].lower()}{at}@mail.example"
            session.add(Customer(name=name, city=city, email=email, phone=f"0113 496 010{at}",
                                 newsletter=at % 2 == 0))
        for name, rate in [("Mia Kovac", 42), ("Mika Kovacs", 38), ("Leo Park", 45)]:
            session.add(Technician(name=name, hourly_rate=rate))
        for day, (title, customer, technician, status, price) in enumerate([
            ("Brake service", 1, 1, "Started", 55), ("Brake service", 2, 2, "Booked", 55),
            ("Replace chain", 3, 3, "Started", 32), ("Replace chainring", 5, 1, "Booked", 68),
            ("True rear wheel", 6, 2, "Ready", 25), ("Fork overhaul", 4, 3, "Started", 140),
            ("Puncture", 6, 1, "Collected", 12),
        ], 10):
            session.add(Repair(title=title, customer_id=customer, technician_id=technician,
                               status=status, price=price, due_date=datetime.date(2031, 3, day)))
        session.commit()
"""


def install(folder: Path, data: Path) -> None:
    server = ["starlette==0.47.3", "uvicorn==0.35.0", "itsdangerous==2.2.0"]
    pip(folder, "starlette-admin==0.15.1", "sqlalchemy==2.0.43", *server)
    (folder / "workshop.py").write_text(SITE)
    subprocess.run([folder / "venv/bin/python", "workshop.py"], cwd=folder, check=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    return [str(folder / "venv/bin/uvicorn"), "workshop:app", "--host=127.0.0.1", f"--port={port}"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "workshop.db", check)
