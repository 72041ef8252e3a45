"""A target that the page hides is found by opening only what changes no data."""

import pytest

import webtiller
from support.markup import buttons

TOGGLE = (
    "this.ariaExpanded = this.ariaExpanded != 'true';"
    "this.nextElementSibling.hidden = this.ariaExpanded != 'true'"
)


def menu(name, *items):
    opener = f'<button aria-haspopup=menu aria-expanded=false onclick="{TOGGLE}">{name}</button>'
    return f"<div>{opener}<div role=menu hidden>{buttons(*items)}</div></div>"


def lazy_menu(name, *items):
    """Its items do not exist until it is opened."""
    build = f"this.nextElementSibling.innerHTML = this.dataset.items; {TOGGLE}"
    return (
        f'<div><button aria-haspopup=menu aria-expanded=false data-items="{buttons(*items)}"'
        f' onclick="{build}">{name}</button><div role=menu hidden></div></div>'
    )


@pytest.mark.parametrize("make", [menu, lazy_menu])
def test_an_item_of_a_closed_menu_is_found_and_replayed(page, session, make, tmp_path):
    page.open(make("View", "Zoom") + make("File", "Print", "Export as PDF"))
    session.act_until_done("click Export as PDF")
    assert page.heard == ["Export as PDF"]

    session.save_flow(tmp_path / "export.json")
    assert session.run_flow(tmp_path / "export.json").healed == []
    assert page.heard == ["Export as PDF"]


def test_a_field_of_a_closed_section_is_filled(page, session):
    page.open("<details><summary>Advanced</summary><label>Port <input></label></details>")
    session.act_until_done("set Port to 8080")
    assert page.js("$('input').value") == "8080"


def test_a_fruitless_search_presses_nothing_else_and_shuts_what_it_opened(page, session):
    page.open(lazy_menu("File", "Print") + buttons("Delete", "Save"))
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("click Export as PDF")
    assert page.heard == []
    assert page.js("$('[role=menu]').hidden")


def test_a_dry_run_opens_nothing(page, session):
    page.open(menu("File", "Export as PDF"))
    assert session.act("click Export as PDF", dry_run=True).element.name == "File"
    assert page.js("$('[role=menu]').hidden")


def test_a_tie_between_the_items_of_closed_menus_is_declined(page, session):
    page.open(menu("Photos", "Delete") + menu("Videos", "Delete"))
    with pytest.raises(webtiller.NoActionFoundError):
        session.act_until_done("click Delete in the menu")
    assert page.heard == []


def test_a_path_through_menus_is_followed(page, session):
    page.open(menu("Reports", "Users") + menu("Settings", "Users", "Groups"))
    session.act_until_done("go to Settings > Users")
    assert page.js("[...document.querySelectorAll('[role=menu]')].map(it => it.hidden)") == [
        True,
        False,
    ]
    assert page.heard == ["Users"]
