"""When the decider cannot tell which element is meant, a person is asked, once."""

import json
import shutil

import pytest

import webtiller
from support.driver import Driver
from support.snapshots import FORMATS

ROW = "<tr><td>Di Ross<td>{0}<td><button onclick=\"hear('{0}')\">Delete</button>"
TWINS = f"<table>{ROW.format('Oslo')}{ROW.format('Bath')}</table>"


@pytest.fixture
def asked():
    return []


@pytest.fixture
def page(warm_browser, site, home, asked):
    def pick(instruction, candidates):
        asked.append(instruction)
        return next((it for it in candidates if "Bath" in it.context), None)

    with webtiller.Session(when_unsure=pick) as session:
        yield Driver(session, site)


def test_an_answer_is_carried_out_and_not_asked_for_again(page, asked, home):
    for _ in range(2):
        page.open(TWINS)
        page.session.act_until_done("delete Di Ross")
        assert page.heard == ["Bath"]
    assert asked == ["delete Di Ross"]
    assert json.loads((home / "answers.json").read_text())["version"] == 1


def test_an_answer_holds_only_for_its_own_row(page, asked):
    page.open(TWINS)
    page.session.act_until_done("delete Di Ross")
    page.open(TWINS.replace("Bath", "Rome"))
    with pytest.raises(webtiller.NoActionFoundError):
        page.session.act_until_done("delete Di Ross")
    assert (page.heard, len(asked)) == ([], 2)


def test_an_answer_about_a_variable_is_not_kept(page, home):
    page.open(TWINS)
    page.session.act_until_done("delete {{name}}", variables={"name": "Di Ross"})
    assert page.heard == ["Bath"]
    assert not (home / "answers.json").exists()


def test_a_stored_file_is_read(page, asked, home, site):
    home.mkdir(exist_ok=True)
    stored = (FORMATS / "answers-1.json").read_text().replace("https://crm.example", site.url)
    (home / "answers.json").write_text(stored)
    page.open(TWINS)
    page.session.act_until_done("delete Di Ross")
    assert (page.heard, asked) == (["Oslo"], [])


def test_a_damaged_file_is_named(page, home):
    home.mkdir(exist_ok=True)
    shutil.copy(FORMATS / "flow-1.json", home / "answers.json")
    page.open(TWINS)
    with pytest.raises(webtiller.WebtillerError, match=r"answers\.json cannot be used"):
        page.session.act_until_done("delete Di Ross")


def test_nobody_is_asked_about_the_rows_of_others(page, asked):
    page.open(TWINS)
    with pytest.raises(webtiller.NoActionFoundError):
        page.session.act_until_done("delete Bob Stone")
    assert asked == []


def test_a_row_that_shows_a_variable_is_not_kept(page, home):
    page.open(TWINS)
    page.session.act_until_done("delete Di Ross", variables={"town": "Bath"})
    assert page.heard == ["Bath"]
    assert not (home / "answers.json").exists()
