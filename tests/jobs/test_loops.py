"""Loops over a list's rows, and until a condition holds."""

import pytest

from support.markup import buttons
from support.site import Reply


def subscribed(crm):
    return [it["email"] for it in crm.contacts.values() if it["news"]]


@pytest.mark.parametrize(
    "loop",
    [
        'for each row of the contacts:\n  if {{row.status}} is "subscribed":\n    delete the row',
        "for each row of the table where Status is Subscribed:\n  click Delete in the row",
        "for each subscribed contact:\n  click the row's Delete button",
    ],
)
def test_rows_that_are_deleted_shift_no_other_out_of_the_loop(run, crm, loop):
    wanted = [("delete", email) for email in subscribed(crm)]
    assert run(f"go to URL/contacts\n{loop}").error is None
    assert (crm.writes, len(crm.contacts)) == (wanted, 8)


def test_a_round_may_leave_the_list(run, crm):
    job = """go to URL/contacts
for each row of the contacts:
    open the row
    remember the Contact number as {{number}}
    type {{number}} in Phone
    click Save
"""
    assert run(job).values == {"number": [str(number) for number in crm.contacts]}
    assert [it["phone"] for it in crm.contacts.values()] == list(map(str, crm.contacts))


def test_a_loop_may_keep_to_one_page_and_follow_a_rows_link(run):
    job = """go to URL/contacts
for each row of the contacts on this page:
    go to {{row.Email link}}
    remember the number in the address as {{number}}
"""
    assert run(job).values == {"number": ["101", "102", "103", "104", "105"]}


def test_a_word_that_picks_no_rows_is_not_passed_over(run, crm):
    result = run("go to URL/contacts\nfor each overdue contact:\n  delete the row")
    assert ('"overdue"' in str(result.error), crm.writes) == (True, [])


def test_a_missing_column_is_named_before_the_first_round(run, crm):
    result = run("go to URL/contacts\nfor each row:\n  delete the row\n  click {{row.Name}}")
    assert "the list has Email, Phone, Status" in str(result.error)
    assert crm.writes == []


def test_a_failure_names_its_row(run):
    result = run('go to URL/contacts\nfor each row:\n  expect {{row.Status}} to be "Quiet"')
    assert "job.steps:3" in str(result.error)
    assert "row 3 of the list" in str(result.error)


def test_a_page_cannot_have_a_job_open_a_file(run, site):
    site.page("<table><tr><th>Name<th>Size<tr><td><a href=about:blank>a</a><td>1</table>", "/a")
    result = run("go to URL/a\nfor each row:\n  go to {{row.Name link}}")
    assert "must be http or https" in str(result.error)


def test_it_repeats_until_the_page_says_so(run, crm):
    crm.contacts = dict(list(crm.contacts.items())[:3])
    job = 'go to URL/contacts\nrepeat until the page says "No contacts found":\n  '
    for _ in range(2):
        assert run(job + "click the first Delete button").error is None
    assert (crm.contacts, len(crm.writes)) == ({}, 3)


def test_rounds_that_send_and_change_nothing_end_the_loop(run, site):
    site.route("/orders", Reply("{}", 201))
    site.page("<button onclick=\"fetch('/orders', {method: 'POST'})\">Order</button>", "/a")
    result = run('go to URL/a\nrepeat until the page says "Sold out":\n  click Order')
    assert (result.uncertain, len(site.requests_to("/orders"))) == (True, 3)


def test_a_box_is_ticked_in_each_row(run, site, session):
    rows = "".join(
        f"<tr><td><input type=checkbox><td>{name}<td>{n}" for n, name in enumerate("ABC")
    )
    site.page(f"<table><tr><th><th>Name<th>Stock{rows}</table>{buttons('Save')}", "/a")
    assert run("go to URL/a\nfor each row where Stock is at least 1:\n  tick the row").success
    ticked = "[...document.querySelectorAll('input')].map(it => it.checked)"
    assert session.evaluate_js(ticked) == [False, True, True]


def test_a_cell_is_remembered_as_it_is(run):
    result = run(
        "go to URL/contacts\nfor each row on this page:\n  remember {{row.Email}} as {{e}}"
    )
    assert result.values == {"e": [f"c{n}@x.example" for n in range(1, 6)]}
