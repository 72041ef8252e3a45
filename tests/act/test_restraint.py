"""Steps that name a control, and do not ask for it to be pressed."""

import pytest

import webtiller
from support.markup import buttons


def table(headers, *rows, deed="Delete"):
    lines = [
        f"<tr><td>{'<td>'.join(row.split(', '))}<td><button onclick=\"hear('{row}')\">{deed}</button>"
        for row in rows
    ]
    return f"<table><tr><th>{'<th>'.join(headers.split(', '))}<th>{''.join(lines)}</table>"


USERS = table("Name, Status", "Ann Lee, Active", "Cy Dunn, Active", "Ed Poe, Not verified")
BOSSES = table("Name, Manager", "Ann Lee, Cy Dunn", "Cy Dunn, Bo Kim")
GRAVE = buttons("Delete", "Pay", "Send")
FIELDS = "<p><label>Email <input></label><p><label>City <input></label>"
DECLINED = [
    (
        USERS,
        [
            "no elimines a Cy Dunn",
            "No eliminar a Cy Dunn",
            "Is Cy Dunn deleted?",
            "Did you delete Cy Dunn?",
            "How do I delete Cy Dunn?",
            "Cy Dunn was deleted",
            "Cy Dunn est supprimé",
            "the user cannot delete Cy Dunn",
            "delete the verified user",
            "delete Cy Dunn's status",
            "delete Cy Dunn so long as he is blocked",
            "delete Cy Dunn later",
            "delete the last two users",
        ],
    ),
    (
        GRAVE,
        ["the Delete button is disabled", "the message is sent", "the user is unable to click Pay"],
    ),
    (buttons("Enviar"), ["no envíes"]),
    (
        table("Number, State", "INV-1, Partially paid", "INV-2, Overdue"),
        ["delete the paid invoice"],
    ),
    (table("Number, Sum", "A, -$50", "B, $7", deed="Pay"), ["pay the $50 invoice"]),
    (
        f"<h1>Production database</h1>{buttons('Delete', 'Back')}",
        ["discard changes", "delete the comment", "remove the photo"],
    ),
    (buttons("Alle löschen", "Zurück"), ["lösche die Nachricht"]),
    (buttons("すべて削除", "保存して送信"), ["削除する", "保存する"]),
    (buttons("Reply all", "Forward"), ["reply", "reply to the sender"]),
    (
        "<button aria-expanded=false aria-controls=z onclick=hear('placed')>Place order</button>"
        "<div id=z hidden><button>Receipt</button></div>",
        ["click Receipt"],
    ),
    (
        "<form onsubmit=\"hear('sent'); return false\"><label>Email <input></label>"
        "<label>Password <input type=password></label><button>Create account</button></form>",
        ["sign in as ada with the password abc"],
    ),
    (
        "<label>Password <input></label><label>Repeat <input></label>",
        ["type k3y as the password and again to confirm it"],
    ),
    ("<label>Lock <input readonly onclick=hear('clicked')></label>", ["set Lock to b"]),
    (
        FIELDS,
        ["set City to the same as Email", "set City to Paris not London", "type nothing in City"],
    ),
]


@pytest.mark.parametrize(("html", "steps"), DECLINED, ids=[steps[0] for _, steps in DECLINED])
def test_a_step_that_asks_for_something_else_is_declined(page, session, html, steps):
    page.open(html)
    for step in steps:
        status = webtiller.act_until_done(session, step)[-1].status
        typed = page.js("[...document.querySelectorAll('input')].map(it => it.value).join('')")
        assert (step, status, page.heard, typed) == (step, "blocked", [], "")


@pytest.mark.parametrize(
    "step",
    ["scroll to the Pay button", "find the Pay button", "point to Pay", "there is a Pay button"],
)
def test_a_step_that_finds_a_button_does_not_press_it(page, session, step):
    page.open(f"<p style=height:2000px></p>{GRAVE}")
    session.act_until_done(step)
    assert page.heard == []


def test_a_decline_names_the_word_that_limits_the_step(page, session):
    page.open(USERS)
    with pytest.raises(webtiller.NoActionFoundError, match='"unless"'):
        session.act("delete Cy Dunn unless he is active")


def test_a_named_column_says_which_row_is_meant(page, session):
    page.open(BOSSES)
    session.act_until_done("delete the row whose Name is Cy Dunn")
    assert page.heard == ["Cy Dunn, Bo Kim"]


def test_a_deed_after_and_is_a_step_of_its_own(page, session):
    page.open(f"<label>Reason <input></label>{USERS}")
    session.act_until_done("type spam in Reason and delete Cy Dunn")
    assert (page.js("$('input').value"), page.heard) == ("spam", ["Cy Dunn, Active"])
