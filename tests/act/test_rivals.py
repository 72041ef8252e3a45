"""What is out of view counts against a choice that is in view."""

import pytest

import webtiller

GUESTS = [f"Guest {number}" for number in range(40)]


def table(*names):
    row = "<tr><td>{0}<td><input aria-label=Shares><td><button onclick=\"hear('{0}')\">Delete</button>"
    return f"<table>{''.join(map(row.format, names))}</table>"


def test_the_whole_name_below_outranks_a_part_of_it_in_view(page, session):
    page.open(table("Bob Stoner", *GUESTS, "Bob Stone"))
    session.act_until_done("delete Bob Stone")
    assert page.heard == ["Bob Stone"]


def test_a_namesake_below_is_a_tie(page, session):
    page.open(table("Bob Stone", *GUESTS, "Bob Stone"))
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("delete Bob Stone")
    assert page.heard == []


def test_a_row_or_its_namesake_is_found_at_the_end_of_a_long_list(page, session):
    page.open(
        table("Bob Stone", *(f"Guest number {n}" for n in range(2500)), "Bob Stone", "Cy Young")
    )
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("delete Bob Stone")
    session.act_until_done("delete Cy Young")
    assert page.heard == ["Cy Young"]


def test_nothing_is_deleted_on_a_page_too_long_to_read(page, session):
    page.open(table("Ann Lee", "Bob Stone") + "<p style=height:3000000px></p>" + table("Bob Stone"))
    with pytest.raises(webtiller.NoActionFoundError, match="too long"):
        session.act_until_done("delete Bob Stone")
    assert page.heard == []


def test_the_last_is_the_last_of_the_page(page, session):
    page.open(table(*GUESTS))
    session.act_until_done("Type 60 in the last Shares field")
    assert page.js("[...document.querySelectorAll('input')].findIndex(it => it.value)") == 39


@pytest.mark.parametrize("label", ["Create Repository", '"Create Repository"'])
def test_the_very_label_below_outranks_a_likeness_in_view(page, session, label):
    box = "<label><input type=checkbox onclick=hear('box')>Initialize Repository</label>"
    page.open(
        f"{box}<p style=height:2000px></p><button onclick=hear('made')>Create Repository</button>"
    )
    session.act_until_done(f"Click {label}")
    assert page.heard == ["made"]


def test_a_menus_item_outranks_its_namesakes_when_the_step_says_menu(page, session):
    rows = "".join(
        f"<tr><td>{it}<td><button onclick=hear('row')>Delete</button>" for it in ("Al", "Bo")
    )
    page.open(
        f"<div role=menu><a href=# onclick=hear('menu')>Delete</a></div><table>{rows}</table>"
    )
    session.act('choose "Delete" from the open menu')
    assert page.heard == ["menu"]


@pytest.mark.parametrize("steps", [["type Ada in Name"], []], ids=["in use", "untouched"])
def test_the_form_to_submit_is_not_the_search_box(page, session, steps):
    form = "<form onsubmit=\"hear('{}');return false\">{}</form>".format
    search = form("search", "<input aria-label=Search><button type=submit>Go</button>")
    fields = "<input aria-label=Name><p style=height:2000px></p><button>Submit Ticket</button>"
    page.open(f"<nav>{search}</nav>{form('ticket', fields)}")
    for step in [*steps, "I submit the form"]:
        session.act_until_done(step)
    assert page.heard == ["ticket"]


def test_a_row_is_named_by_what_it_contains(page, session):
    page.open(table("Ann Lee", "Bob Stone", "Cy Young"))
    session.act_until_done('I click "Delete" in the row containing "Bob Stone"')
    assert page.heard == ["Bob Stone"]
