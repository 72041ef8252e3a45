"""The component libraries of business applications, driven by name and context.

A test's parameter names a bundle in `widgets/` and one of its pages. Each page shows the
application's own state as JSON in an output element.

| Bundle  | Library    | Pages                                              |
|---------|------------|----------------------------------------------------|
| ag-grid | AG Grid    | grid, wide-grid                                    |
| mui     | MUI        | grid, wide-grid, date-picker, date-field, controls |
| antd    | Ant Design | wide-grid, date-picker, controls, form, tree       |
"""

import contextlib
import functools
import json
import subprocess
from pathlib import Path

import pytest

from support.driver import wait_until
from support.site import Reply
from webtiller import ActionExecutionError

SOURCES = Path(__file__).parent / "widgets"
ESBUILD = Path(__file__).parents[2] / "node_modules" / ".bin" / "esbuild"


def on(*pages):
    return pytest.mark.parametrize("app", pages, indirect=True)


each_grid = on("ag-grid/grid", "mui/grid")
each_date_in_segments = on("mui/date-picker", "mui/date-field")
each_set_of_controls = on("mui/controls", "antd/controls")


@functools.cache
def bundle(library):
    assert ESBUILD.exists(), "the npm packages are not installed: run `make test`"
    (source,) = SOURCES.glob(f"{library}.js*")
    options = ["--bundle", "--minify", "--jsx=automatic"]
    built = subprocess.run([ESBUILD, source, *options], capture_output=True)
    assert built.returncode == 0, (
        f"if a package is missing, run `make test`:\n{built.stderr.decode()}"
    )
    return built.stdout


@pytest.fixture
def app(request, page, site):
    """The driver, on the page that the test's parameter names."""
    library, name = request.param.split("/")
    site.route("/app.js", Reply(bundle(library), headers={"Content-Type": "text/javascript"}))
    page.open(
        f'<main data-page="{name}" style="display: grid; grid-template-columns: 800px; gap: 16px; padding: 16px"></main>'
        '<footer style="overflow-wrap: anywhere"><output></output></footer>'
        '<script src="/app.js"></script>'
    )
    wait_until(lambda: state(page))
    return page


def state(app):
    return json.loads(app.js("$('output').value") or "{}")


def assert_holds(app, **expected):
    """Waits for the state, and shows the difference if it never comes."""

    def held():
        now = state(app)
        return {field: now.get(field) for field in expected}

    with contextlib.suppress(AssertionError):
        wait_until(lambda: held() == expected)
    assert held() == expected


def only(app, matches):
    """The one offered element that `matches`."""
    seen = app.session.observe()
    found = [element for element in seen.elements if matches(element)]
    assert len(found) == 1, f"{len(found)} elements match in:\n{seen.text}"
    return found[0]


@each_grid
def test_a_cell_is_offered_with_its_row_and_its_column(app):
    order = state(app)["orders"]["Borealis"]
    city = app.find(order["city"], "Borealis")
    assert "City" in city.context
    assert "Quantity" not in city.context
    assert "Quantity" in app.find(str(order["quantity"]), "Borealis").context


@each_grid
@pytest.mark.parametrize(("field", "new"), [("city", "Den Haag"), ("quantity", 75)])
def test_a_cell_is_edited_and_committed(app, field, new):
    orders = state(app)["orders"]
    app.do("fill", str(orders["Borealis"][field]), "Borealis", value=str(new))
    orders["Borealis"][field] = new
    assert_holds(app, orders=orders)


@each_grid
def test_a_cell_that_is_not_editable_fails_and_changes_nothing(app):
    before = state(app)
    with pytest.raises(ActionExecutionError):
        app.do("fill", "Borealis", value="Zenith", timeout=2000)
    assert state(app) == before
    assert "Zenith" not in app.text


@on("ag-grid/wide-grid", "mui/wide-grid", "antd/wide-grid")
def test_scrolling_down_goes_on_sideways_to_a_button_in_the_last_column(app):
    # The grids drop the columns that are out of view, so the row is known by the one before last.
    def offered():
        elements = app.session.observe().elements
        return [
            e
            for e in elements
            if (e.role, e.name) == ("button", "Approve") and "INV-7015" in e.context
        ]

    assert not offered()
    # A scroll that moves nothing raises, which ends the loop.
    while not (buttons := offered()):
        app.session.execute(type="scroll_down")
    (button,) = buttons
    app.session.execute(type="click", id=button.id)
    assert_holds(app, approved="Orchard")


@on("antd/wide-grid")
def test_a_button_off_to_the_side_is_clicked_by_instruction(app):
    app.session.act("click Approve for Cobalt")
    assert_holds(app, approved="Cobalt")


@each_grid
def test_a_headers_button_is_known_by_its_column(app):
    def opens_the_menu(element):
        words = f"{element.name} {element.context}".lower()
        return (
            element.role != "columnheader"
            and any(word in element.name.lower() for word in ("menu", "filter"))
            and "city" in words
            and "quantity" not in words
        )

    # MUI shows the button only under the pointer.
    app.session.execute(type="hover", selector='text="City"')
    app.session.execute(type="click", id=only(app, opens_the_menu).id)
    assert_holds(app, menu="city")


@each_date_in_segments
def test_a_date_in_segments_takes_an_iso_date(app):
    app.do("fill", "Delivery", value="2031-03-09")
    assert_holds(app, date="2031-03-09")


@on("antd/date-picker")
def test_a_date_picker_passes_a_typed_date_on_when_it_is_left(app):
    app.do("fill", "Delivery", value="2031-03-09")
    app.do("click", "Reference")
    assert_holds(app, date="2031-03-09")


@each_date_in_segments
def test_a_date_in_segments_refuses_other_text_and_keeps_its_date(app):
    with pytest.raises(ActionExecutionError):
        app.do("fill", "Delivery", value="soon", timeout=2000)
    assert_holds(app, date="2024-03-04")


@on("mui/date-picker")
def test_a_day_in_a_calendar_is_known_by_its_month(app):
    def is_the_day(element):
        return "15" in element.name and "April" in f"{element.name} {element.context}"

    app.do("click", "Choose date, selected date is Mar 4, 2024")
    app.do("click", "Next month")
    app.session.execute(type="click", id=only(app, is_the_day).id)
    assert_holds(app, date="2024-04-15")


@each_set_of_controls
def test_a_searchable_select_takes_the_exact_label_among_those_that_contain_it(app):
    app.do("select_dropdown_option", "Licence", value="GPL-3.0")
    assert_holds(app, licence="GPL-3.0")


@on("mui/controls")
def test_a_select_changes_its_choice(app):
    # Its accessible name may go on with the present choice.
    select = only(app, lambda element: element.name.startswith("Plan"))
    app.session.execute(type="select_dropdown_option", id=select.id, value="Team")
    assert_holds(app, plan="Team")


@each_set_of_controls
def test_a_slider_is_filled(app):
    app.do("fill", "Discount", value="65")
    assert_holds(app, discount=65)


@on("mui/controls")
def test_a_switch_is_left_in_the_state_asked_for(app):
    for value in (True, True, False):
        app.do("check", "Alerts", value=value)
        assert_holds(app, alerts=value)


@on("mui/controls")
def test_an_accordion_offers_its_content_once_it_is_open(app):
    assert "Renew" not in app.names
    app.do("click", "Billing")
    assert app.find("Billing").expanded
    app.do("click", "Renew")
    assert_holds(app, expanded=True, renewed=True)


def save_by_click(app, seats):
    save = app.find("Save")
    app.do("fill", "Seats", value=seats)
    app.session.execute(type="click", id=save.id)


def save_by_key(app, seats):
    app.do("fill", "Seats", value=seats)
    app.session.execute(type="press_key", key="Enter")


def save_with_the_fill(app, seats):
    app.do("fill", "Seats", value=seats, press_enter=True)


@on("antd/form")
@pytest.mark.parametrize("save", [save_by_click, save_by_key, save_with_the_fill])
def test_a_number_over_the_maximum_is_not_saved_as_the_maximum(app, save):
    save(app, "7")
    assert_holds(app, saved={"guest": "Ada", "seats": 7})
    with pytest.raises(ActionExecutionError):
        save(app, "50")
    assert_holds(app, saved={"guest": "Ada", "seats": 7})


@on("antd/form")
def test_a_form_shows_its_validation_message_on_submit(app):
    app.do("fill", "Guest", value="")
    assert "Say who is coming" not in app.text
    app.do("click", "Save")
    assert "Say who is coming" in app.text
    assert_holds(app, saved=None, refused=["guest"])
    app.do("fill", "Guest", value="Grace")
    app.do("click", "Save")
    assert_holds(app, saved={"guest": "Grace", "seats": 2}, refused=[])


@on("antd/tree")
def test_a_tree_node_is_expanded_by_instruction(app):
    app.session.act("expand Contracts")
    assert_holds(app, expanded=["Contracts"])
    assert "Leases" in app.text


@on("ag-grid/wide-grid", "mui/wide-grid", "antd/wide-grid")
def test_a_grid_that_draws_only_its_view_is_read_whole(app):
    rows = app.session.rows(all_pages=True)
    assert [row["Invoice"] for row in rows] == [f"INV-{7001 + n}" for n in range(16)]
    weeks = [int(row[f"Week {n}"]) for row in rows for n in range(1, 17)]
    assert weeks == list(range(100, 356))
