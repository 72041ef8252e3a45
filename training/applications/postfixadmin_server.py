"""PostfixAdmin on SQLite, with the domains, mailboxes and aliases of a small firm."""

import contextlib
import hashlib
import shutil
import sqlite3
import subprocess
from pathlib import Path

from application import finds_a_row
from corpus import unpacked

LOGIN = [
    {"type": "goto", "url": "/login.php"},
    {"type": "fill", "selector": "#fUsername", "value": "admin@alder.example"},
    {"type": "fill", "selector": "#fPassword", "value": "Tiller-2031"},
    {"type": "click", "selector": "[type=submit]"},
]
VOLATILE = r"token=\w+|\d+:\d\d(:\d\d)?( ?[apAP][mM])?"
SETTINGS = """<?php
$CONF['database_type'] = 'sqlite';
$CONF['database_name'] = __DIR__ . '/../data/mail.db';
$CONF['default_language'] = file_get_contents(__DIR__ . '/../data/language');
$CONF['encrypt'] = 'md5';
$CONF['emailcheck_resolve_domain'] = $CONF['show_footer_text'] = 'NO';
$CONF['quota'] = $CONF['vacation'] = 'YES';
$CONF['vacation_domain'] = 'autoreply.alder.example';
$CONF['page_size'] = '30';
$CONF['default_aliases'] = ['postmaster' => 'admin@alder.example'];
$CONF['mailbox_struct_hook'] = 'without_welcome';
function without_welcome($fields) {
    $fields['welcome_mail']['default'] = 0;
    return $fields;
}
"""
DOMAINS = {
    "alder.example": "Head office",
    "alder-shop.example": "Web shop",
    "alder-shops.example": "Retail branches",
    "birch.example": "Birch Logistics",
    "oldbirch.example": "Former brand",
}
MAILBOXES = {
    "alder.example": ["Ann Lee", "Ann Leeds", "Bob Stone", "Bob Stoner", "Carl Diaz", "Dina Roy"],
    "alder-shop.example": ["Eva Marsh", "Eva Marshall"],
    "birch.example": ["Carl Diaz", "Omar Haddad"],
}
ALIASES = {
    "billing@alder.example": "dina.roy@alder.example",
    "sales@alder.example": "bob.stone@alder.example",
    "sales-eu@alder.example": "ann.leeds@alder.example",
    "support@alder.example": "carl.diaz@alder.example",
    "orders@alder-shop.example": "eva.marsh@alder-shop.example",
    "promo2029@alder-shop.example": "eva.marsh@alder-shop.example",
    "promo2030@alder-shop.example": "eva.marshall@alder-shop.example",
    "support@birch.example": "omar.haddad@birch.example",
}
ADMINS = {
    "admin@alder.example": "ALL",
    "it@birch.example": "birch.example",
    "it-temp@birch.example": "birch.example",
}
MEGABYTE = 1_024_000


def seed(connection: sqlite3.Connection) -> None:
    def add(table: str, **row: object) -> None:
        row = {"created": "2025-03-04 09:00:00", "active": 1} | row
        if table != "domain_admins":
            row["modified"] = row["created"]
        marks = ", ".join("?" * len(row))
        connection.execute(
            f"insert into {table} ({', '.join(row)}) values ({marks})", [*row.values()]
        )

    password = hashlib.md5(b"Tiller-2031").hexdigest()
    limits = {"aliases": 20, "mailboxes": 20, "maxquota": 2000, "quota": 20000}
    for domain, description in DOMAINS.items():
        add("domain", domain=domain, description=description, transport="virtual", **limits)
    for domain, names in MAILBOXES.items():
        for name in names:
            local = name.lower().replace(" ", ".")
            address = f"{local}@{domain}"
            place = {"domain": domain, "local_part": local, "maildir": f"{domain}/{local}/"}
            add(
                "mailbox",
                username=address,
                password=password,
                name=name,
                quota=500 * MEGABYTE,
                **place,
            )
            add("alias", address=address, goto=address, domain=domain)
    for address, goto in ALIASES.items():
        add("alias", address=address, goto=goto, domain=address.split("@")[1])
    for address, domain in ADMINS.items():
        add("admin", username=address, password=password, superadmin=domain == "ALL")
        add("domain_admins", username=address, domain=domain)
    connection.execute("update mailbox set active = 0 where name = 'Bob Stoner'")
    connection.commit()


def install(folder: Path, data: Path) -> None:
    package, site = unpacked("deb:postfixadmin=3.3.13-1+deb12u1"), folder / "site"
    shutil.rmtree(site, ignore_errors=True)
    links = shutil.ignore_patterns("config.*.php", "templates_c")
    shutil.copytree(package / "usr/share/postfixadmin", site, symlinks=True, ignore=links)
    shutil.copy(package / "etc/postfixadmin/config.inc.php", site)
    (site / "templates_c").mkdir()
    (site / "dbconfig.inc.php").write_text(
        "<?php $dbtype = $dbserver = $dbuser = $dbpass = $dbname = '';"
    )
    (site / "config.local.php").write_text(SETTINGS)
    set_language(data, "en")
    (data / "mail.db").touch()
    subprocess.run(["php", "upgrade.php"], cwd=site / "public", check=True, capture_output=True)
    with contextlib.closing(sqlite3.connect(data / "mail.db")) as connection:
        seed(connection)


def set_language(data: Path, language: str) -> None:
    code = {"pt": "pt-br", "zh": "cn"}.get(language[:2], language[:2])
    (data / "language").write_text(code)


def command(folder: Path, data: Path, port: int) -> list[str]:
    # Without `fsockopen` it cannot hand mail to a server.
    options = ["-d", "disable_functions=fsockopen", "-d", f"session.save_path={data}"]
    return ["php", *options, "-S", f"127.0.0.1:{port}", "-t", "site/public"]


def holds(data: Path, check: str) -> bool:
    return finds_a_row(data / "mail.db", check)
