"""Shaarli, with a team's bookmarks. A check is a query on `link`, and on `setting` as JSON."""

import contextlib
import hashlib
import json
import shutil
import sqlite3
import subprocess
from pathlib import Path

from corpus import unpacked

LOGIN = [
    {"type": "goto", "url": "/login"},
    {"type": "fill", "selector": "#login-form [name=login]", "value": "robin"},
    {"type": "fill", "selector": "#login-form [name=password]", "value": "Tiller-2031"},
    {"type": "press_key", "key": "Enter"},
]
VOLATILE = r"token=\w+|\w+ \d+, \d{4} at [\d:]+ \w+"
DEBIAN = """shaarli fonts-fork-awesome php-text-template php-arthurhoaro-web-thumbnailer
php-gettext-languages php-psr-log php-klogger php-malkusch-lock php-netscape-bookmark-parser
php-nikic-fast-route php-oscarotero-gettext php-parsedown php-parsedown-extra php-psr-container
php-pimple php-psr-http-message php-pubsubhubbub-publisher php-slim"""
SETTINGS = {
    "credentials": {
        "login": "robin",
        "salt": "salt",
        "hash": hashlib.sha1(b"Tiller-2031robinsalt").hexdigest(),
    },
    "general": {"title": "Team links", "timezone": "Europe/London", "header_link": "/"},
    "updates": {"check_updates": False},
    "thumbnails": {"mode": "none"},
    "api": {"enabled": False, "secret": "training"},
}
LINKS = [
    ("Sourdough starter guide", "recipes baking", False, "Feed it twice a day."),
    ("Expense policy 2024", "hr policy", True, "Replaced in January."),
    ("Python style guide", "python dev", False, "What reviewers will ask for."),
    ("Python packaging guide", "python dev todo", False, "Wheels and versions."),
    ("Postgres backup checklist", "database ops", True, "Run before each upgrade."),
    ("Postgres tuning notes", "databases ops todo", False, "Memory settings first."),
    ("Lunch places near the office", "food todo-later", False, "All within ten minutes."),
    ("Expense policy 2025", "hr policy", False, "Receipts are due within 30 days."),
]
ROUTER = """<?php
$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if (is_file($_SERVER['DOCUMENT_ROOT'] . $path)) return false;
// It would fetch a new bookmark's page for its title.
if ($path === '/admin/metadata') { header('Content-Type: application/json'); exit('{}'); }
$_SERVER['SCRIPT_NAME'] = '/index.php';
chdir($_SERVER['DOCUMENT_ROOT']);
require 'index.php';
"""
SEED = r"""
require 'autoload.php'; require 'application/Utils.php';
require 'application/bookmark/LinkUtils.php'; require 'application/http/UrlUtils.php';
$links = new Shaarli\Bookmark\BookmarkArray();
foreach (json_decode($argv[1]) as $id => [$title, $tags, $private, $text]) {
    $link = (new Shaarli\Bookmark\Bookmark())->setCreated(new DateTime('2025-03-1' . $id));
    $link->setId($id)->setTitle($title)->setTagsString($tags)->setPrivate($private);
    $link->setUrl('https://example.com/' . strtr(strtolower($title), ' ', '-'));
    $links[$id] = $link->setDescription($text);
}
$links->reorder();
echo '<?php /* ' . base64_encode(gzdeflate(serialize($links))) . ' */ ?>';
"""
READ = """
require 'autoload.php'; require 'application/bookmark/LinkUtils.php';
$stored = substr(file_get_contents($argv[1]), 9, -6);
foreach (unserialize(gzinflate(base64_decode($stored))) as $it) {
    $rows[] = [$it->getId(), $it->getTitle(), $it->getUrl(), $it->getDescription(),
               $it->getTagsString(), $it->isPrivate(), $it->isSticky()];
}
echo json_encode($rows);
"""


def php(folder: Path) -> list[str]:
    options = [
        f"include_path=.:{folder}/root/usr/share/php",
        f"session.save_path={folder}/data",
        "allow_url_fopen=0",
        "disable_functions=curl_exec",
        "display_errors=0",
    ]
    return ["php", *(f"-d{option}" for option in options)]


def run(folder: Path, code: str, argument: str) -> str:
    site = folder / "root/usr/share/shaarli"
    return subprocess.check_output([*php(folder), "-r", code, argument], cwd=site, text=True)


def install(folder: Path, data: Path) -> None:
    root = folder / "root"
    shutil.rmtree(root, ignore_errors=True)
    for name in DEBIAN.split():
        shutil.copytree(unpacked(f"deb:{name}"), root, symlinks=True, dirs_exist_ok=True)
    for file in root.rglob("*.php"):
        text = file.read_bytes().replace(b"'/usr/share/", f"'{root}/usr/share/".encode())
        text = text.replace(b"/var/lib/shaarli/data", bytes(data))
        file.write_bytes(text.replace(b"'/var/cache/", f"'{root}/var/cache/".encode()))
    (folder / "router.php").write_text(ROUTER)
    (data / "config.json.php").write_text(f"<?php /*\n{json.dumps(SETTINGS)}\n*/ ?>")
    (data / "datastore.php").write_text(run(folder, SEED, json.dumps(LINKS)))


def command(folder: Path, data: Path, port: int) -> list[str]:
    site = f"{folder}/root/usr/share/shaarli"
    return [*php(folder), "-S", f"127.0.0.1:{port}", "-t", site, f"{folder}/router.php"]


def holds(data: Path, check: str) -> bool:
    links = json.loads(run(data.parent, READ, str(data / "datastore.php")))
    settings = (data / "config.json.php").read_text()
    settings = settings[settings.index("{") : settings.rindex("}") + 1]
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table link (id, title, url, description, tags, private, sticky)")
        database.executemany("insert into link values (?, ?, ?, ?, ?, ?, ?)", links)
        database.execute("create table setting as select ? as json", [settings])
        return database.execute(check).fetchone() is not None
