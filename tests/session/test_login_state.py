import json
import stat

import pytest

import webtiller
from webtiller import FileError, InvalidArgumentError

pytestmark = pytest.mark.usefixtures("warm_browser")

LOG_IN = "document.cookie = 'user=ada; max-age=9999'; localStorage.token = 'key 𠮷'"
WHO = "[document.cookie, localStorage.token ?? null]"
COOKIE = {"name": "user", "value": "ada", "domain": "127.0.0.1", "path": "/", "httpOnly": False}


def visit(url, script, **options):
    with webtiller.Session(**options) as session:
        session.execute(type="goto", url=url)
        return session.evaluate_js(script)


def test_sessions_share_nothing(page, site):
    page.open("")
    page.js(LOG_IN)
    assert visit(site.page(""), WHO) == ["", None]


def test_storage_state_restores_every_visited_site_without_a_request(page, session, site, tmp_path):
    urls = [site.page(""), site.page("", other_site=True)]
    for url in urls:
        session.execute(type="goto", url=url)
        page.js(LOG_IN)
    path = tmp_path / "state" / "login.json"
    session.save_storage_state(path)

    assert [tab.url for tab in session.observe().tabs] == urls[1:]
    assert [visit(url, WHO, storage_state=path) for url in urls] == [["user=ada", "key 𠮷"]] * 2
    assert site.requests_to("/") == []
    assert json.loads(path.read_text())["version"] == 1
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_cookie_file_is_written_at_stop_and_read_at_start(site, tmp_path):
    url, path = site.page(""), tmp_path / "cookies.json"
    visit(url, LOG_IN, cookie_file=path)
    assert visit(url, WHO, cookie_file=path) == ["user=ada", None]


def test_a_profile_lasts(site, tmp_path):
    url = site.page("")
    visit(url, LOG_IN, user_data_dir=tmp_path)
    assert visit(url, WHO, user_data_dir=tmp_path) == ["user=ada", "key 𠮷"]


def test_a_profile_in_use_is_refused(tmp_path):
    with (
        webtiller.Session(user_data_dir=tmp_path),
        pytest.raises(webtiller.BrowserLaunchError, match="close any"),
    ):
        webtiller.Session(user_data_dir=tmp_path).start()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"sameSite": "no_restriction", "expirationDate": 4e9, "storeId": "0"},
        {"sameSite": None, "expires": -1},
    ],
)
def test_cookie_files_of_other_tools_are_read(site, tmp_path, encoding, extra):
    path = tmp_path / "cookies.json"
    path.write_text(json.dumps([COOKIE | extra]), encoding=encoding)
    assert visit(site.page(""), "document.cookie", cookie_file=path) == "user=ada"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Netscape HTTP Cookie File", "not a JSON list"),
        ('[{"value": "x"}]', "missing field `name`"),
        (
            '[{"name": "a", "value": "x", "expires": "soon"}]',
            r"cookies\[0\].expires has the wrong type",
        ),
        ('{"version": 2, "cookies": []}', "newer"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_kept(tmp_path, content, cause):
    path = tmp_path / "cookies.json"
    path.write_text(content)
    with pytest.raises(FileError, match=cause):
        webtiller.Session(cookie_file=path).start()
    assert path.read_text() == content


def test_cookies_are_set_and_read(page, session):
    session.set_cookies([COOKIE])
    page.open("")
    assert page.js("document.cookie") == "user=ada"
    assert [(each["name"], each["value"]) for each in session.get_cookies()] == [("user", "ada")]
    with pytest.raises(InvalidArgumentError, match="lost"):
        session.set_cookies([{"name": "lost", "value": "1"}])
