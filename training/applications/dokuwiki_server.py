"""DokuWiki from Debian, as a small company's handbook."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from corpus import unpacked

LOGIN = [
    {"type": "goto", "url": "/doku.php?do=login"},
    {"type": "fill", "selector": "#dw__login [name=u]", "value": "admin"},
    {"type": "fill", "selector": "#dw__login [name=p]", "value": "Tiller-2031"},
    {"type": "click", "selector": "#dw__login [type=submit]"},
]
VOLATILE = r"sectok=\w+|\d{10}|\d+ (second|minute)s? ago"
PACKAGES = "dokuwiki libjs-jquery libjs-jquery-cookie libjs-jquery-ui php-phpseclib"
SETTINGS = """<?php
$conf['title'] = 'Harbour Handbook';
$conf['license'] = '';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['passcrypt'] = 'md5';
$conf['autopasswd'] = 0;
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
"""
USERS = {
    "admin": ("Alex Morgan", "admin,user"),
    "jberg": ("Jonas Berg", "user,sales"),
    "jberger": ("Jonas Berger", "user,warehouse"),
    "mokafor": ("Mary Okafor", "user,finance"),
    "mokada": ("Mari Okada", "user,sales"),
    "temp1": ("Summer Temp", "user,interns"),
    "temp2": ("Winter Temp", "user,interns"),
}
RULES = "*\t@ALL\t1\n*\t@user\t8\nfinance:*\t@finance\t16\nfinance:*\t@interns\t0\n"
PAGES = {
    "start": "Welcome\n  * [[office:parking|Parking]]\n  * [[office:parking_2019|Parking 2019]]\n"
    "  * [[office:printers|Printers]]\n  * [[office:visitors|Visitors]]\n"
    "  * [[finance:expenses|Expenses]]",
    "office/parking": "Parking\nStaff park on level 2. Permits cost 30 euros a month.",
    "office/parking_2019": "Parking 2019\nStaff park in the yard. Permits are free.",
    "office/printers": "Printers\nOrder toner from reception.",
    "office/printers_warehouse": "Warehouse printers\nOrder toner and labels from the depot.",
    "finance/expenses": "Expenses\nHand in receipts within 30 days.",
}
MEDIA = ["price-list.pdf", "price-list-old.pdf", "floor-plan.pdf"]
SEEDED_AT = 1_700_000_000


def links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).is_symlink()]


def install(folder: Path, data: Path) -> None:
    root = folder / "root"
    shutil.rmtree(root, ignore_errors=True)
    for package in PACKAGES.split():
        shutil.copytree(unpacked(f"deb:{package}"), root, ignore=links, dirs_exist_ok=True)
    wiki, variable = root / "usr/share/dokuwiki", root / "var/lib/dokuwiki"
    for name in ("tpl", "plugins"):
        (variable / "lib" / name).rename(wiki / "lib" / name)
    (root / "etc/dokuwiki").rename(data / "conf")
    (variable / "data").rename(data / "wiki")
    # Debian's files name each other by absolute paths.
    for script in wiki.rglob("*.php"):
        if b"'/usr/share/" in (text := script.read_bytes()):
            script.write_bytes(text.replace(b"'/usr/share/", f"'{root}/usr/share/".encode()))
    (wiki / "inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{data}/conf/');")

    password = hashlib.md5(b"Tiller-2031").hexdigest()
    (data / "conf/local.php").write_text(f"{SETTINGS}$conf['savedir'] = '{data}/wiki';\n")
    (data / "conf/acl.auth.php").write_text(RULES)
    (data / "conf/users.auth.php").write_text(
        "".join(f"{u}:{password}:{name}:{u}@example.com:{g}\n" for u, (name, g) in USERS.items())
    )
    texts = {f"pages/{at}.txt": "====== " + PAGES[at].replace("\n", " ======\n", 1) for at in PAGES}
    for name, text in (texts | {f"media/{name}": "%PDF-1.4\n" for name in MEDIA}).items():
        path = data / "wiki" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        os.utime(path, (SEEDED_AT, SEEDED_AT))
    subprocess.run(["php", wiki / "bin/indexer.php", "--quiet"], check=True, capture_output=True)


def command(folder: Path, data: Path, port: int) -> list[str]:
    options = ["-d", "sendmail_path=true", "-d", "opcache.revalidate_freq=0"]
    return ["php", *options, "-S", f"127.0.0.1:{port}", "-t", f"{folder}/root/usr/share/dokuwiki"]


def holds(data: Path, check: str) -> bool:
    """Each line is `FILE has PATTERN` or `FILE lacks PATTERN`. A missing file is empty."""
    for line in check.strip().splitlines():
        name, verb, pattern = line.split(maxsplit=2)
        text = (data / name).read_text() if (data / name).exists() else ""
        if bool(re.search(pattern, text, re.MULTILINE)) != (verb == "has"):
            return False
    return True
