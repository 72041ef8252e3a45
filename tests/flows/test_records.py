"""A replay acts on the right record, and succeeds only if the site did."""

import pytest

import webtiller
from support.site import Reply


def table(*rows, action="Buy"):
    def row(cells):
        return (
            "<tr><td>"
            + cells.replace("|", "<td>")
            + f"<td><button onclick=\"hear('{cells}')\">{action}</button>"
        )

    return "<table>" + "".join(map(row, rows)) + "</table>"


@pytest.fixture
def replay(page, site, session, path):
    """Records a click on the first page, and replays it on the second."""

    def run(before, name, near, after=None, recorded=None, given=None):
        session.execute(type="goto", url=site.page(before, "/app"))
        page.do("click", name, near=near)
        session.save_flow(path, variables=recorded)
        site.page(after or before, "/app")
        return session.run_flow(path, given)

    return run


@pytest.mark.parametrize(
    ("before", "near", "after", "heard"),
    [
        (
            table("Lamp|12 in stock|$9", "Desk|2 in stock|$9"),
            "Lamp",
            table("Desk|2 in stock|$9", "Lamp|11 in stock|$8"),
            ["Lamp|11 in stock|$8"],
        ),
        (table("Ada|$10.00", "Ada|$900.00"), "$10", table("Ada|$900.00"), []),
        (table("Ada|Order 1001", "Bob|Order 1002"), "Ada", table("Ada|Order 1003"), []),
        (table("09:00|Free", "10:30|Free"), "10:30", table("09:00|Free"), []),
        (table("C#", "Go"), "C#", table("C", "Go"), []),
    ],
)
def test_a_row_is_known_by_what_names_it(replay, page, before, near, after, heard):
    assert (replay(before, "Buy", near, after).success, page.heard) == (bool(heard), heard)


def test_a_time_in_a_name_is_part_of_it(replay, page):
    slot = "<button onclick=hear(1)>Book {}</button>".format
    assert (replay(slot("10:30"), "Book 10:30", "", slot("09:00")).success, page.heard) == (
        False,
        [],
    )


def test_a_variable_picks_a_time(replay, page):
    replay(
        table("10:30|Free", "14:00|Free"),
        "Buy",
        "10:30",
        recorded={"time": "10:30"},
        given={"time": "14:00"},
    )
    assert page.heard == ["14:00|Free"]


def test_a_lone_card_keeps_its_record(replay, page):
    card = "<div><h3>{}</h3><p>Member</p><button onclick=hear(1)>Delete</button></div>".format
    result = replay(
        card("Ada Byron"),
        "Delete",
        "",
        card("Bob Stone"),
        {"name": "Ada Byron"},
        {"name": "Cy Young"},
    )
    assert (result.success, page.heard) == (False, [])


def test_a_records_button_is_never_taken_for_a_banners(replay, page):
    rows = (
        table("Order 1001|We use cookies in this cake", action="Reject")
        + "<button onclick=hear('ship') style='position:fixed;bottom:0'>Ship</button>"
    )
    bar = "<div id=x style='position:fixed;inset:80% 0 0;background:white'>News <button onclick=x.remove()>Close</button></div>"
    assert (replay(rows, "Ship", "", rows + bar).success, page.heard) == (True, ["ship"])


def test_variables_bind_to_whole_parts_of_an_address(page, site, session, path, steps):
    session.execute(
        type="goto", url=site.page("<input aria-label=Role>", "/admin/42") + "?page=421"
    )
    page.do("fill", "Role", value="admin")
    session.save_flow(path, variables={"id": "42", "role": "admin"})
    assert steps()[0]["action"]["url"] == f"{site.url}/admin/{{{{id}}}}?page=421"
    with pytest.raises(webtiller.InvalidArgumentError, match="no step has the value of town"):
        session.save_flow(path, variables={"town": "Bergen"})


@pytest.mark.parametrize(
    ("answer", "success"),
    [
        (Reply("<h1>Order 56</h1><p>Do Not Disturb was added to your cart"), True),
        (Reply("<h1>Oops</h1>", 500), False),
        (Reply("<p>Do Not Disturb could not be added to your cart"), False),
        (Reply("<p>Sold out. Thanks for your interest"), False),
        (Reply("", 303, {"Location": "/login"}), False),
    ],
)
def test_only_the_sites_confirmation_is_success(page, site, session, path, answer, success):
    site.page("<h1>Welcome back</h1>", "/login")
    site.route("/submit", Reply("<h1>Order 55</h1><p>Lamp was added to your cart"))
    page.open("<form method=post action=/submit><input aria-label=Item><button>Add</button></form>")
    session.act_until_done("type {{item}} in Item and click Add", variables={"item": "Lamp"})
    session.save_flow(path)
    site.route("/submit", answer)
    assert session.run_flow(path, {"item": "Do Not Disturb"}).success == success


def test_a_box_does_not_heal_to_another_of_its_group(page, site, session, path):
    boxes = "<label><input type=checkbox name=may value=read>Read</label><label><input type=checkbox name=may value={0}>{0}</label>".format
    session.execute(type="goto", url=site.page(boxes("Comment"), "/app"))
    page.do("check", "Comment", value=True)
    session.save_flow(path)
    site.page(boxes("Administer"), "/app")
    assert not session.run_flow(path).success


@pytest.mark.parametrize(
    ("value", "is_there"),
    [
        ("Scan (2)", True),
        ("scan (1)", True),
        ("Scan (3)", False),
        ("Scan", False),
        ("ann-lee@a.example", False),
        ("50", False),
        ("Dan", False),
    ],
)
def test_a_variable_names_its_record_exactly_and_in_its_column(replay, page, value, is_there):
    rows = ["Bob|x", "Scan (1)|x", "Scan (2)|x", "ann.lee@a.example|x", "-50|x", "Cy|Dan"]
    html = table(*rows).replace("<table>", "<table><tr><th>Name<th>Note<th>")
    result = replay(html, "Buy", "Bob", recorded={"name": "Bob"}, given={"name": value})
    assert (result.success, page.heard) == (is_there, [f"{value.title()}|x"] * is_there)


def test_a_short_key_is_found_among_many_that_hold_it(replay, page):
    html = table(*(f"{n}|{'a long description' if n == 1 else 'x'}" for n in range(120, 0, -1)))
    replay(html, "Buy", "120", recorded={"id": "120"}, given={"id": "1"})
    assert page.heard == ["1|a long description"]


@pytest.mark.parametrize(
    ("plans", "heard"), [(["Free", "Basic", "Pro"], ["Pro"]), (["Basic", "Enterprise"], [])]
)
def test_a_button_keeps_to_its_column(page, site, session, path, plans, heard):
    def show(names):
        cells = (f"<td><button onclick=\"hear('{name}')\">Choose</button>" for name in names)
        return site.page(f"<table><tr><th>{'<th>'.join(names)}<tr>{''.join(cells)}", "/app")

    session.execute(type="goto", url=show(["Basic", "Pro"]))
    session.act("click Choose under Pro")
    session.save_flow(path)
    show(plans)
    assert (session.run_flow(path).success, page.heard) == (bool(heard), heard)


def test_a_click_on_a_box_replays_as_the_state_that_it_left(replay, page):
    box = "<label><input type=checkbox {}> Newsletter</label>".format
    assert replay(box("checked"), "Newsletter", "", box("")).success
    assert not page.find("Newsletter").checked


@pytest.mark.parametrize(
    ("state", "says", "success"), [("", "Saved", True), ("checked", "", True), ("", "Error", False)]
)
def test_a_box_that_needs_its_click_is_held_to_the_confirmation(replay, state, says, success):
    box = (
        "<label><input type=checkbox {} onchange=\"$('p').append('{}')\"> Alerts</label><p>".format
    )
    assert replay(box("", "Saved"), "Alerts", "", box(state, says)).success == success


def test_a_columns_header_does_not_keep_a_variables_value(replay, path):
    html = table("Lamp|x").replace("<table>", "<table><tr><th>Like Lamp<th>Note<th>")
    assert replay(html, "Buy", "Lamp", recorded={"item": "Lamp"}, given={"item": "Lamp"}).success
    assert "Lamp" not in path.read_text()
