"""The labelled cases, and the third-party pages that they are about. `README.md` has the format."""

import contextlib
import functools
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import webtiller

CASES = Path(__file__).parent / "cases"
PACKAGES = Path(__file__).parent.parent / "target" / "training" / "packages"
# Pages ask other hosts for fonts and scripts. Without them a page looks the same everywhere.
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SCROLL = "(document.scrollingElement.scrollTo({top: %d, behavior: 'instant'}), true)"


@dataclass(frozen=True)
class Case:
    kind: str
    text: str
    targets: list[str]
    """The XPath of each right element. For a question, the right answer and then the wrong ones."""
    value: str


@dataclass(frozen=True)
class View:
    """One page at one scroll position."""

    source: str
    page: str
    scroll: int
    cases: list[Case]


def read(path: Path) -> list[View]:
    views: list[View] = []
    for line in path.read_text().splitlines():
        match line.split("\t"):
            case ["@", source, page, scroll]:
                views.append(View(source, page, int(scroll), []))
            case [kind, text, targets, value]:
                views[-1].cases.append(
                    Case(kind, text, targets.split("|") if targets else [], value)
                )
    return views


def unpacked(source: str) -> Path:
    """The files of `npm:name@version`, `pypi:name==version` or `deb:name`. None is run."""
    folder = PACKAGES / source.replace("/", "_").replace(":", "_")
    if folder.exists():
        return folder
    registry, name = source.split(":", 1)
    download = {
        "npm": ["npm", "pack", "--silent", "--ignore-scripts", name],
        "pypi": [
            sys.executable,
            "-m",
            "pip",
            "download",
            "-q",
            "--no-deps",
            "--only-binary=:all:",
            name,
        ],
        "deb": ["apt-get", "download", "-qq", name],
    }[registry]
    PACKAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PACKAGES) as scratch:
        subprocess.run(download, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        [archive], files = Path(scratch).iterdir(), Path(scratch, "files")
        if registry == "deb":
            subprocess.run(["dpkg-deb", "--extract", archive, files], check=True)
        else:
            shutil.unpack_archive(archive, files, "zip" if registry == "pypi" else "gztar")
        files.rename(folder)
    return folder


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def opened(view: View) -> Iterator[webtiller.Session]:
    """A new session on the view, so that its ids are the same every time."""
    root, _, page = view.page.rpartition("//")
    handler = functools.partial(_Quiet, directory=str(unpacked(view.source) / root))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        with webtiller.Session(
            chrome_args=OFFLINE, viewport_width=1280, viewport_height=720
        ) as session:
            session.execute(type="goto", url=f"http://127.0.0.1:{server.server_port}/{page}")
            session.execute(type="evaluate_js", code=SCROLL % view.scroll)
            yield session
        server.shutdown()
