"""A session's downloads and a run's files outlast the session and the server, within limits."""

import hashlib

import pytest
import requests

from support.model import done
from support.site import Reply

MIB = 1 << 20


@pytest.fixture
def download(site):
    """Returns the path of a new session, which has downloaded `content` as `Q1 é.html`."""

    def in_new_session(server, content):
        site.route("/report", Reply(content))
        session = server.session()
        link = site.page("<a href=/report download='Q1 é.html'>Report</a>")
        server.execute(session, type="goto", url=link)
        assert server.execute(session, type="download_file", selector="a")["success"]
        return session

    return in_new_session


def files(server, owner, query=""):
    return server.call("GET", f"{owner}/files{query}")["files"]


def test_files_are_fetched_after_the_session_and_the_server(serve, download, providers):
    server, content = serve(), b"<script>figures</script>" * 9000
    session = download(server, content)
    write = {"type": "write_file", "file_name": "notes/sum.csv", "content": "total\n3"}
    providers.script = [{"action": [write]}, {"action": [done()]}, {"verdict": True}]
    run = server.start(session, use_vision=True)
    assert server.outcome(run)["success"]
    server.call("DELETE", f"{session}/stop")
    server.kill()

    server = serve()
    [report], [notes] = files(server, session), files(server, run, "?source=agent_file")
    assert (report["filename"], report["mime_type"], report["checksum"]) == (
        "Q1 é.html",
        "text/html",
        hashlib.sha256(content).hexdigest(),
    )
    fetched = server.request("GET", f"{session}/files/{report['id']}")
    assert (fetched.content, fetched.headers["content-type"]) == (
        content,
        "application/octet-stream",
    )
    assert notes["filename"] == "notes/sum.csv"
    assert server.request("GET", f"{run}/files/{notes['id']}").text.split() == ["total", "3"]
    assert files(server, run, "?source=agent_screenshot")
    for wrong in (notes["id"], "..%2F..%2F..%2Fstate.sqlite3"):
        assert server.request("GET", f"{session}/files/{wrong}").status_code == 404
    server.call("DELETE", f"{session}/files/{report['id']}")
    assert files(server, session) == []


def test_a_link_opens_its_file_and_nothing_else(server, download):
    session = download(server, "Figures")
    storage = session.replace("sessions", "storage") + "/downloads"
    [listed] = server.call("GET", storage)["files"]
    url = server.call("GET", f"{storage}/{listed['name']}")["url"]
    assert requests.get(url).text == "Figures"
    other = url.replace("/files/", "/files/0")
    assert [requests.get(other).status_code, requests.delete(url).status_code] == [401, 401]


def test_the_oldest_files_go_first_and_all_go_in_time(serve, download):
    server = serve()
    older, newer = (download(server, b"x" * (MIB * 2 // 3)) for _ in range(2))
    server.call("DELETE", f"{older}/stop")
    for flag, counts in [("--max-kept-size=1", [0, 1]), ("--keep-files=0", [0, 0])]:
        server.kill()
        server = serve(flag)
        assert [len(files(server, session)) for session in (older, newer)] == counts
