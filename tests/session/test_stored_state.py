"""Profiles, cookie files, downloads and uploads: nothing is lost, and nothing is left open."""

import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest

import webtiller
from support.site import Reply


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cookies_in(profile, site, login=None):
    with webtiller.Session(user_data_dir=profile) as session:
        session.execute(type="goto", url=site.page("Hello"))
        if login:
            session.evaluate_js(f"document.cookie = '{login}; max-age=9999'")
        return session.evaluate_js("document.cookie")


def test_a_profile_that_we_did_not_make_is_never_changed(site, home, tmp_path):
    theirs = tmp_path / "theirs"
    mark = theirs / "webtiller-profile"
    cookies_in(theirs, site, "a=1")
    assert theirs.stat().st_mode & 0o077 == 0
    mark.unlink()
    before = contents(theirs)
    assert cookies_in(theirs, site, "b=2") == "a=1; b=2"
    assert (cookies_in(theirs, site), contents(theirs)) == ("a=1; b=2", before)

    # Its owner logs in anew.
    mark.touch()
    cookies_in(theirs, site, "c=3")
    mark.unlink()
    assert cookies_in(theirs, site) == "a=1; c=3"
    with pytest.raises(webtiller.WebtillerError, match="the folder above"):
        cookies_in(theirs / "Default", site)


def test_a_cookie_file_that_is_a_list_stays_one(site, warm_browser, tmp_path):
    jar = tmp_path / "jar.json"
    jar.write_text(json.dumps([{"name": "a", "value": "1", "domain": "127.0.0.1", "path": "/"}]))
    with webtiller.Session(cookie_file=jar) as session:
        session.execute(type="goto", url=site.page("<script>document.cookie = 'b=2'</script>"))
    assert sorted(each["name"] for each in json.loads(jar.read_text())) == ["a", "b"]


DATABASE = """<script>
  const ask = request => new Promise(end => request.onsuccess = () => end(request.result));
  const opened = () => ask(Object.assign(indexedDB.open('app', 3), {onupgradeneeded() {
    this.result.createObjectStore('users', {keyPath: 'id'}).createIndex('by name', 'name');
    this.result.createObjectStore('loose');
  }}));
  const store = async name => (await opened()).transaction(name, 'readwrite').objectStore(name);
</script>"""


def test_a_login_in_indexed_db_is_saved(page, session, site, tmp_path):
    page.open(DATABASE, path="/app")
    page.js("""
      const user = {id: 7, name: 'Ada', v: null, since: new Date(5), bytes: new Uint8Array([1, 255]),
        roles: new Map([['a', new Set([1n])]]), photo: new File(['hi'], 'a.txt'), last: new Error('x'),
        long: 'é'.repeat(3e6), deep: Array(60).fill().reduce(inner => ({inner}), 0)};
      user.self = user;
      await ask((await store('users')).put(user));
      const key = await crypto.subtle.generateKey({name: 'AES-GCM', length: 128}, false, ['encrypt']);
      await ask((await store('loose')).put(key, 'sealed'));
      await ask((await store('loose')).put('token', [1, 'b']))""")
    session.save_storage_state(tmp_path / "login.json")
    with webtiller.Session(storage_state=tmp_path / "login.json") as second:
        second.execute(type="goto", url=f"{site.url}/app")
        assert second.evaluate_js("""
          const it = await ask((await store('users')).index('by name').get('Ada'));
          const token = await ask((await store('loose')).get([1, 'b']));
          [it.self.id, it.v, +it.since, [...it.bytes], it.roles.get('a').has(1n), await it.photo.text(), token,
            it.last.message, it.long.length, JSON.stringify(it.deep).split('inner').length]
        """) == [7, None, 5, [1, 255], True, "hi", "token", "x", 3e6, 61]


def test_a_download_is_private_and_its_name_has_no_secret(site, home, warm_browser):
    named = {"Content-Disposition": "attachment; filename=key-Zq7vK2mX.txt"}
    site.route("/file", Reply("text", headers=named))
    with webtiller.Session(sensitive_data={"key": "Zq7vK2mX"}) as session:
        session.execute(type="goto", url=site.page("<a href=/file>File</a>"))
        [path] = map(Path, session.execute(type="download_file", selector="a").downloads)
    assert (path.name, path.read_text()) == ("key-{{key}}.txt", "text")
    assert [each.stat().st_mode & 0o077 for each in (path, path.parent)] == [0, 0]


def test_a_file_that_the_browser_cannot_read_is_not_uploaded_empty(page, session, tmp_path):
    page.open("<input type=file onchange=hear(files[0].size)>")
    (tmp_path / "full").write_text("text")
    (tmp_path / "empty").touch()
    # This path means another file in each process, as any path may on another machine.
    with (tmp_path / "full").open() as file:
        descriptor = os.dup2(file.fileno(), 900)
    with pytest.raises(webtiller.WebtillerError, match="the browser cannot read"):
        session.execute(type="upload_file", selector="input", file_path=f"/dev/fd/{descriptor}")
    os.close(descriptor)
    session.execute(type="upload_file", selector="input", file_path=tmp_path / "empty")
    assert page.heard == [0]


def test_a_batch_leaves_no_profile(site, command, tmp_path):
    steps = [{"action": {"type": "goto", "url": site.page("Hello") + "?q={{name}}"}}]
    (tmp_path / "flow.json").write_text(json.dumps({"version": 1, "steps": steps}))
    (tmp_path / "rows.csv").write_text("name\nAda\n")
    (tmp_path / "temp").mkdir()
    batch = [command, "batch", "flow.json", "--input=rows.csv", "--output=out.csv"]
    subprocess.run(
        batch, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path / "temp")}, check=True
    )
    assert list((tmp_path / "temp").iterdir()) == []


def test_the_browser_has_its_sandbox_and_both_lists_of_features(site):
    mark = f"--disable-features=Mark{site.port}"
    with webtiller.Session(chrome_args=[mark]):
        lines = [
            each.cmdline() for each in psutil.Process().children() if each.status() != "zombie"
        ]
    [line] = [each for each in lines if mark in each]
    assert {"--disable-features=Translate", f"Mark{site.port}"} <= set(line[-1].split(","))
    nested = ["unshare", "--map-user=1000", "--map-group=1000", "unshare", "-rn", "true"]
    assert ("--no-sandbox" in line) == (os.geteuid() == 0 and subprocess.call(nested) != 0)


def test_a_socks_proxy_with_a_password_is_refused():
    with pytest.raises(webtiller.InvalidArgumentError, match="SOCKS"):
        webtiller.Session(proxies="socks5://ada:pw@127.0.0.1:1080").start()
