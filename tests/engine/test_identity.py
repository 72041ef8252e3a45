import pytest

from webtiller import InvalidActionError, StaleElementError

TABLE = """<table></table><script>
  const row = ([name, note]) => `<tr><td>${name}<td>${note}<td><button onclick="hear(this.closest('tr').cells[0].innerText)">Pay</button>`;
  const draw = (...rows) => $('table').innerHTML = rows.map(row).join('');
  draw(['Ada', '€1.50'], ['Bob', '€2.50'])</script>"""


def click(session, element):
    session.execute(type="click", id=element.id)


def test_an_id_lasts_and_is_never_given_again(page, session):
    page.open("<button>A</button>")
    first = page.find("A")
    page.js("document.body.insertAdjacentHTML('afterbegin', '<button>B</button>')")
    assert page.find("A").id == first.id
    session.execute(type="reload")
    assert page.find("A").id not in {first.id, "B2"}
    with pytest.raises(StaleElementError, match="observe again"):
        click(session, first)


@pytest.mark.parametrize("unknown", ["B9", "B0", "save", "B" + "9" * 30])
def test_an_unknown_id_is_refused(page, session, unknown):
    page.open("<button>A</button>")
    session.observe()
    with pytest.raises(InvalidActionError, match="no element has that id"):
        session.execute(type="click", id=unknown)


def test_a_redrawn_row_is_followed_but_not_paid_at_a_price_that_was_not_seen(page, session):
    page.open(TABLE)
    pay = page.find("Pay", near="Bob")
    page.js("draw(['Bob', '€2.75'], ['Cy', '€1.00'], ['Ada', '€1.50'])")
    with pytest.raises(StaleElementError, match="an amount beside it has changed"):
        click(session, pay)
    assert page.find("Pay", near="Bob").id == pay.id
    click(session, pay)
    assert page.heard == ["Bob"]


@pytest.mark.parametrize(
    "change",
    [
        "draw(['Ada', '€1.50'])",
        "draw(['Bob', '€2.50'], ['Bob', '€2.50'])",
        "$('table').rows[1].cells[0].textContent = 'Cy'",
        "history.pushState(0, '', '/other'); draw(['Bob', '€2.50'])",
    ],
    ids=["removed", "two-twins", "recycled", "other-route"],
)
def test_an_element_without_a_sure_successor_is_stale(page, session, change):
    page.open(TABLE)
    pay = page.find("Pay", near="Bob")
    page.js(change)
    with pytest.raises(StaleElementError):
        click(session, pay)
    assert page.heard == []


def test_one_of_two_equal_rows_is_not_followed_to_the_other(page, session):
    page.open(TABLE + "<script>draw(['Ada', ''], ['Ada', ''])</script>")
    first = session.observe().elements[0]
    page.js("draw(['Ada', ''])")
    with pytest.raises(StaleElementError):
        click(session, first)


@pytest.mark.parametrize(
    ("before", "after"), [("Order 1", "Order 7"), ("Order<td>1", "Order<td>7")]
)
def test_a_row_recycled_for_another_number_is_stale(page, session, before, after):
    other = before.replace("1", "2")
    page.open(f"{TABLE}<script>draw(['{before}', ''], ['{other}', ''])</script>")
    first = session.observe().elements[0]
    page.js(
        "const cell = [...$('tr').cells].find(c => /1/.test(c.innerText)); cell.innerText = cell.innerText.replace('1', '7')"
    )
    assert after[-1] in page.text
    with pytest.raises(StaleElementError):
        click(session, first)


def test_a_button_that_changes_its_own_label_keeps_its_id(page, session):
    page.open("<button onclick='this.textContent = `Liked ${heard.push(1)}`'>Like</button>")
    like = page.find("Like")
    click(session, like)
    click(session, like)
    assert page.find("Liked 2").id == like.id


def test_a_button_reused_on_another_route_is_stale(page, session):
    page.open("<h1>Invoice 1</h1><button>Delete</button>")
    delete = page.find("Delete")
    page.js("history.pushState(0, '', '/2'); $('h1').textContent = 'Invoice 2'")
    with pytest.raises(StaleElementError):
        click(session, delete)
