"""Adminer, on the SQLite database of a small shop."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from application import finds_a_row
from corpus import unpacked

LOGIN = [
    {"type": "goto", "url": "/?sqlite=&username=admin&db=shop.db"},
    {"type": "fill", "selector": "[name='auth[password]']", "value": "Tiller-2031"},
    {"type": "click", "selector": "#content [type=submit]"},
]
# Adminer refuses a database that has no password, unless it is given one of its own.
INDEX = """<?php
function adminer_object() {
    class Shop extends Adminer {
        function credentials() { return ["", "", ""]; }
        function login($name, $password) { return $name == "admin" && $password == "Tiller-2031"; }
    }
    return new Shop;
}
chdir(__DIR__ . "/../data");
require __DIR__ . "/../adminer.php";
"""
SEED = """
create table customers (id integer primary key, name text not null, city text, email text);
insert into customers (name, city, email) values
  ('Marta Silva', 'Porto', 'marta@example.com'), ('Marta Silveira', 'Recife', 'ms@example.com'),
  ('Jonas Weber', 'Bremen', 'jonas@example.com'), ('Jonas Webber', 'Leeds', 'jw@example.com'),
  ('Yuki Mori', 'Osaka', 'yuki@example.com'), ('Chen Wei', 'Suzhou', 'chen@example.com');
create table products (id integer primary key, title text not null, price real, stock integer);
insert into products (title, price, stock) values
  ('Desk lamp', 39, 12), ('Desk lamp XL', 59, 4), ('Notebook A4', 6, 80), ('Notebook A5', 4, 0);
create table orders (id integer primary key, reference text, customer text, status text);
insert into orders (reference, customer, status) values
  ('A-1041', 'Marta Silva', 'paid'), ('A-1042', 'Jonas Weber', 'cancelled'),
  ('A-1043', 'Yuki Mori', 'open'), ('A-1044', 'Chen Wei', 'cancelled'),
  ('A-1045', 'Jonas Webber', 'open');
create table orders_2019 as select * from orders limit 2;
create table orders_2020 as select * from orders limit 3;
"""


def install(folder: Path, data: Path) -> None:
    shutil.copy(unpacked("deb:adminer") / "usr/share/adminer/adminer.php", folder)
    (folder / "public").mkdir(exist_ok=True)
    (folder / "public/index.php").write_text(INDEX)
    with contextlib.closing(sqlite3.connect(data / "shop.db")) as connection:
        connection.executescript(SEED)


def command(folder: Path, data: Path, port: int) -> list[str]:
    settings = [f"-dsession.save_path={data}", f"-dsys_temp_dir={data}", "-dopcache.enable_cli=1"]
    return ["php", *settings, "-S", f"127.0.0.1:{port}", "-t", "public"]


def holds(data: Path, check: str) -> bool:
    try:
        return finds_a_row(data / "shop.db", check)
    except sqlite3.OperationalError as error:
        # A job may be the one that creates the table or the column that its check reads.
        if "no such" in str(error):
            return False
        raise
