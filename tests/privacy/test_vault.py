import base64
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pyotp
import pytest

import webtiller
from support.canaries import assert_absent
from support.driver import wait_until
from support.processes import running
from support.snapshots import FORMATS
from webtiller import InvalidArgumentError, Vault, VaultError

SEED = "JBSWY3DPEHPK3PXP"
CARD = {
    "card_holder_name": "A Byron",
    "card_number": "4000056655665556",
    "card_cvv": "737",
    "card_full_expiration": "12/31",
}


@pytest.fixture
def vault():
    vault = Vault("main", create=True)
    vault.add_credentials("https://login.example.co.uk/a", username="ada", password="plum-4821")
    return vault


def test_an_entry_serves_its_whole_site_and_no_other(vault):
    vault.add_credentials("ada.github.io", email="a@b.test", password="p")
    assert Vault("main").get_credentials("shop.example.co.uk") == {
        "username": "ada",
        "password": "plum-4821",
    }
    assert not vault.has_credential("other.co.uk")
    assert not vault.has_credential("bob.github.io")
    assert [(entry.email, entry.username) for entry in vault.list_credentials()] == [
        ("a@b.test", None),
        (None, "ada"),
    ]
    vault.delete_credentials("example.co.uk")
    assert not vault.has_credential("example.co.uk")


def test_the_totp_code_is_given_in_place_of_its_secret(vault):
    vault.add_credentials(
        "site.test", username="ada", password="p", mfa_secret="jbsw y3dp ehpk 3pxp"
    )
    assert pyotp.TOTP(SEED).verify(vault.get_credentials("site.test")["mfa_secret"], valid_window=1)


@pytest.mark.parametrize(
    "fields",
    [{}, {"email": "a@b.test", "username": "a"}, {"username": "a", "mfa_secret": "not base 32!"}],
)
def test_malformed_credentials_are_refused(vault, fields):
    with pytest.raises(InvalidArgumentError):
        vault.add_credentials("site.test", password="p", **fields)


def test_credentials_come_from_the_environment(vault, monkeypatch):
    with pytest.raises(InvalidArgumentError, match="MY_SITE_TEST_PASSWORD"):
        vault.add_credentials_from_env("https://www.my-site.test")
    monkeypatch.setenv("MY_SITE_TEST_EMAIL", "a@b.test")
    monkeypatch.setenv("MY_SITE_TEST_PASSWORD", "p")
    vault.add_credentials_from_env("https://www.my-site.test")
    assert vault.get_credentials("my-site.test") == {"email": "a@b.test", "password": "p"}


def test_a_card_is_kept(vault):
    vault.set_credit_card(**CARD)
    assert vault.get_credit_card() == CARD
    vault.delete_credit_card()
    with pytest.raises(webtiller.NoCredentialsFoundError):
        vault.get_credit_card()


def test_generated_passwords_differ_and_have_the_length(vault):
    assert len({vault.generate_password() for _ in range(5)}) == 5
    assert len(plain := vault.generate_password(12, include_special_chars=False)) == 12
    assert plain.isalnum()


@pytest.fixture
def key_file(vault, tmp_path):
    [path] = (tmp_path / "config/webtiller/keys").iterdir()
    return path


def test_files_are_private_versioned_and_encrypted(home, key_file):
    for path in [key_file, home / "vaults" / "main.json"]:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert json.loads((home / "vaults" / "main.json").read_text())["version"] == 1
    assert_absent(["plum-4821", "example.co.uk", key_file.read_text().strip()], home)


def test_leaving_a_block_deletes_only_a_vault_that_it_made(vault):
    with Vault("main"), Vault("main", create=True), Vault(name="main"), Vault() as temporary:
        pass
    assert Vault("main").has_credential("example.co.uk")
    with pytest.raises(webtiller.NotStoredError, match="create=True"):
        Vault(temporary.vault_id)


@pytest.mark.parametrize("name", ["../main", "", "a b", "x" * 65])
def test_an_id_is_no_path(name):
    with pytest.raises(InvalidArgumentError):
        Vault(name, create=True)


def flipped(text):
    record = json.loads(text)
    return json.dumps(record | {"data": record["data"][4:8] + record["data"][4:]})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (flipped, "damaged"),
        (lambda text: text[:40], "damaged"),
        (lambda _: "", "damaged"),
        (lambda _: '{"version": 2}', "newer"),
        (None, "this key"),
    ],
)
def test_a_vault_that_does_not_open_is_never_overwritten(vault, home, monkeypatch, spoil, cause):
    path = home / "vaults" / "main.json"
    if spoil:
        path.write_text(spoil(path.read_text()))
    else:
        monkeypatch.setenv("WEBTILLER_VAULT_KEY", base64.b64encode(bytes(32)).decode())
    before = path.read_bytes()
    for attempt in [
        lambda: Vault("main", create=True),
        lambda: vault.set_credit_card(**CARD),
        vault.delete,
    ]:
        with pytest.raises(VaultError, match=cause):
            attempt()
    assert path.read_bytes() == before


@pytest.mark.parametrize("can_move", [True, False])
def test_a_key_beside_the_vaults_moves_away_and_is_never_lost(tmp_path, monkeypatch, can_move):
    if not can_move:
        (tmp_path / "config").touch()
    homes = [tmp_path / "first", tmp_path / "second"]
    for number, home in enumerate(homes):
        home.mkdir()
        (home / "vault.key").touch(0o600)
        (home / "vault.key").write_bytes(base64.b64encode(bytes([number] * 32)) + b"\n")
        monkeypatch.setenv("WEBTILLER_HOME", str(home))
        with monkeypatch.context() as patch:
            patch.setenv("WEBTILLER_VAULT_KEY_FILE", str(home / "vault.key"))
            Vault("old", create=True).set_credit_card(**CARD)
        assert (Vault("old").get_credit_card(), (home / "vault.key").exists()) == (
            CARD,
            not can_move,
        )
    for home in homes:
        monkeypatch.setenv("WEBTILLER_HOME", str(home.rename(home.with_suffix(".restored"))))
        assert Vault("old").get_credit_card() == CARD


def test_a_lost_key_is_not_replaced(vault, home, key_file, monkeypatch):
    key = key_file.rename(home / "elsewhere")
    with pytest.raises(VaultError, match="was not found"):
        Vault("other", create=True)
    monkeypatch.setenv("WEBTILLER_VAULT_KEY_FILE", str(key))
    assert vault.has_credential("example.co.uk")
    key.chmod(0o644)
    with pytest.raises(VaultError, match="chmod 600"):
        Vault("main")


def test_a_vault_of_format_1_opens(home, monkeypatch):
    monkeypatch.setenv("WEBTILLER_VAULT_KEY", base64.b64encode(bytes(32)).decode())
    (home / "vaults").mkdir(parents=True)
    (home / "vaults" / "old.json").write_bytes((FORMATS / "vault-1.json").read_bytes())
    assert Vault("old").get_credentials("site.test")["password"] == "plum-4821"
    assert Vault("old").get_credit_card() == CARD


WRITER = """
    import itertools, os
    vault = webtiller.Vault("shared", create=True)
    for number in itertools.islice(itertools.count(), {count}):
        vault.add_credentials(f"s{{os.getpid()}}-{{number}}.test", username="u", password="p")
        print(number)
"""


def test_two_writers_lose_nothing():
    with running(WRITER.format(count=40)) as first, running(WRITER.format(count=40)) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert len(Vault("shared").list_credentials()) == 80


def test_a_kill_during_writing_loses_nothing():
    confirmed = 0
    for _ in range(5):
        with running(WRITER.format(count=None)) as writer:
            wait_until(lambda: int(writer.stdout.readline()) >= 5)
            writer.kill()
            confirmed += 6 + len(writer.stdout.readlines())
        assert len(Vault("shared").list_credentials()) >= confirmed


def command(*arguments, typed=""):
    program = Path(sys.executable).with_name("webtiller")
    return subprocess.run(
        [program, *arguments], input=typed, env=os.environ, capture_output=True, text=True
    )


def test_the_command_reads_secrets_from_stdin():
    added = command(
        "vault",
        "add",
        "site.test",
        "--username",
        "ada",
        "--totp",
        "--id",
        "work",
        "--create",
        typed=f"plum 4821 \r\n{SEED}\n",
    )
    assert (added.returncode, added.stdout) == (0, "")
    assert Vault("work").get_credentials("site.test")["password"] == "plum 4821 "
    assert command("vault", "list", "--id", "work").stdout == "site.test ada\n"
    assert pyotp.TOTP(SEED).verify(
        command("vault", "code", "site.test", "--id", "work").stdout.strip(), valid_window=1
    )
    assert command("vault", "list", "--id", "absent").returncode == 2
    assert command("vault", "add", "site.test", "--username", "ada").returncode == 2


def test_the_command_logs_in_with_a_vault(site):
    url = site.page(
        "<form action=/in><input name=u aria-label=Username><input name=p type=password aria-label=Password><button>Log in</button></form>"
    )
    command("vault", "add", url, "--username", "ada", typed="plum-4821\n")
    result = command(
        "act", url, "enter my username", "enter my password", "click Log in", "--vault", "default"
    )
    assert site.requests_to("/in")[0].query == {"u": ["ada"], "p": ["plum-4821"]}
    assert_absent(["plum-4821"], result.stdout, result.stderr)


def test_nottes_client_opens_the_same_vault(vault):
    assert webtiller.NotteClient().Vault(vault_id="main").has_credential("example.co.uk")
