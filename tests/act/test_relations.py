"""Relations are settled by the page's structure and geometry, and questions by its tables."""

import pytest

import webtiller
from support.markup import buttons

ROW = "<tr><td>{0}<td>{1}<td><input id={0}-shares><td><input id={0}-fee>"
TABLE = (
    "<table><tr><th>Name<th>Town<th>Shares<th>Fee"
    + "".join(ROW.format(*row) for row in [("Alder", "Oslo"), ("Birch", "Bath"), ("Cedar", "Bath")])
    + "</table>"
)
CONTACT = "<p><label>Email<br><input id=email></label><p><label>Password<br><input id=pw></label>"
SHARES = "<fieldset><label>Surname <input value={0}></label><label>Shares <input id={0}></label></fieldset>"
GRID = "<div role=grid><div role=row><b role=columnheader>Part</b> <b role=columnheader>Stock</b></div>{}</div>"
CELL = "<div role=gridcell tabindex=-1>{}</div>"
FILLED = (
    "[...document.querySelectorAll('input')].filter(it => it.value).map(it => [it.id, it.value])"
)


@pytest.mark.parametrize(
    ("html", "instruction", "field"),
    [
        (TABLE, "Set Shares for Birch to 60", "Birch-shares"),
        (TABLE, "type 60 in the Fee column of the Oslo row", "Alder-fee"),
        (TABLE, "type 60 in the Fee field of the third row", "Cedar-fee"),
        (CONTACT, "Enter 60 in the text field under Email", "email"),
    ],
)
def test_a_field_is_found_by_its_place(page, session, html, instruction, field):
    page.open(html)
    session.act_until_done(instruction)
    assert page.js(FILLED) == [[field, "60"]]


def test_a_cell_that_two_rows_have_names_neither(page, session):
    page.open(TABLE)
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("Set Shares for Bath to 60")
    assert page.js(FILLED) == []


def test_a_row_is_known_by_what_its_fields_hold(page, session):
    page.open("".join(SHARES.format(name) for name in ("Alder", "Birch", "Cedar")))
    session.act_until_done("Set Shares for Birch to 60")
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("Set Shares for Damson to 70")
    assert page.js("[Alder.value, Birch.value, Cedar.value]") == ["", "60", ""]


def test_a_cell_of_a_grid_is_known_by_its_column_and_row(page, session):
    rows = [("Nuts", 30), ("Bolts", 12), ("Washers", 75)]
    page.open(GRID.format("".join(f"<div role=row>{(CELL * 2).format(*it)}</div>" for it in rows)))
    proposal = session.act("Set the Stock of Bolts to 40", dry_run=True)
    assert (proposal.element.name, proposal.value) == ("12", "40")
    for unclear in ("Set the Stock to 40", "Set the Stock of Screws to 40"):
        with pytest.raises(webtiller.NoActionFoundError):
            session.act(unclear, dry_run=True)


def test_a_menu_is_not_taken_for_an_item_under_it(page, session):
    link = "<li><a href=# onclick=hear(this.text)>{}</a>".format
    page.open(f"<ul>{link('Home')}{link('Guides')}<ul>{link('Winter notes')}{link('Summer notes')}")
    session.act("Open the winter guide")
    assert page.heard == ["Winter notes"]


@pytest.mark.parametrize(
    "instruction",
    ["Enter 60, starting in the first box", "Type the code 60, beginning in the first field"],
)
def test_words_that_say_where_to_begin_are_not_typed(page, session, instruction):
    page.open("<input id=one aria-label='Part 1'> <input aria-label='Part 2'>")
    session.act(instruction)
    assert page.js(FILLED) == [["one", "60"]]


def test_a_side_and_a_dialog_tell_namesakes_apart(page, session):
    button = "<button style='position:fixed;{0}:0' onclick=hear('{0}')>Help</button>"
    page.open(button.format("top") + button.format("bottom"))
    session.act_until_done("click Help at the bottom")
    assert page.heard == ["bottom"]

    page.open(f"<button>Close</button><dialog open>{buttons('Close')}</dialog>")
    session.act_until_done("click Close in the dialog")
    assert page.heard == ["Close"]


def test_the_very_option_outranks_one_that_has_its_name_in_it(page, session):
    page.open(
        "<label>Topics <select><option>News<option>Past events<option>Events</select></label>"
    )
    session.act_until_done("In the Topics list, highlight Events.")
    assert page.js("$('select').value") == "Events"


def test_a_question_is_answered_from_a_row_and_a_column(page, session):
    page.open(TABLE)
    assert session.choose("What is the town of Alder?", ["Bath", "Oslo"]).choice == "Oslo"
    assert session.check("Is Birch listed?") > 0.5
    assert session.check("Is Hazel listed?") < 0.5
