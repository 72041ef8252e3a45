"""The decider that needs no key, with its real model."""

import pytest

import webtiller
from webtiller import ModelNeededError, NoActionFoundError

FORM = """<title>Create your account</title><h1>Create your account</h1>
<form onsubmit="hear(Object.fromEntries(new FormData(this))); return false">
  <p><label>First name <input name=first></label> <label>Last name <input name=last></label>
  <p><label>Country <select name=country><option>Chad<option>Norway<option>New Zealand</select></label>
  <p><label><input type=checkbox name=news checked> Newsletter</label>
  <label><input type=checkbox name=terms> I accept the terms</label>
  <p><button>Save</button> <button type=button disabled>Publish</button>
</form>
<table><tr><td>Ada Byron<td><button>Delete</button><tr><td>Bob Stone<td><button>Delete</button></table>
<a href=#in>Sign in</a> <a href=#cart><i class="icon-cart">&nbsp;&nbsp;</i></a> <button>保存する</button>"""


@pytest.mark.parametrize(
    ("instruction", "operation", "name", "value"),
    [
        ("click Save", "CLICK", "Save", None),
        ("Please log in.", "CLICK", "Sign in", None),
        ("open my basket", "CLICK", "cart", None),
        ("click 保存する", "CLICK", "保存する", None),
        ("type Ada in the first name field", "TYPE_TEXT", "First name", "Ada"),
        ("fill in last name with van der Berg", "TYPE_TEXT", "Last name", "van der Berg"),
        ('set the surname to "Lost in Space"', "TYPE_TEXT", "Last name", "Lost in Space"),
        ("First name: Grace", "TYPE_TEXT", "First name", "Grace"),
        ("choose New Zealand as the country", "SELECT", "Country", "New Zealand"),
        ("tick the terms box", "CLICK", "I accept the terms", None),
        ("uncheck Newsletter", "CLICK", "Newsletter", None),
        ("hover over Save", "HOVER", "Save", None),
    ],
)
def test_an_instruction_finds_its_element(page, session, instruction, operation, name, value):
    page.open(FORM)
    result = session.act(instruction, dry_run=True)
    assert (result.operation, result.element.name, result.value) == (operation, name, value)
    assert result.decider == "embedded"


@pytest.mark.parametrize(
    "instruction",
    ["delete Bob Stone", "click the second Delete button", "click Delete in Bob's row"],
)
def test_a_row_is_told_from_its_neighbour(page, session, instruction):
    page.open(FORM)
    assert "Bob" in session.act(instruction, dry_run=True).element.context


@pytest.mark.parametrize(
    "instruction",
    [
        "book a flight to Paris",
        "type 555 in the phone field",
        "sign in with Apple",
        "click Publish",
        "click Delete for Cy Young",
        "choose Peru as the country",
    ],
)
def test_nothing_is_clicked_on_a_guess(page, session, instruction):
    page.open(FORM + "<script>on(document, 'click', () => hear('click'))</script>")
    with pytest.raises(
        NoActionFoundError, match=r"nothing on the page fits|is declined"
    ) as failure:
        session.act(instruction)
    assert failure.value.result.status == "blocked"
    assert page.heard == []


def test_a_box_that_is_already_ticked_is_done(page, session):
    page.open(FORM)
    assert session.act("tick Newsletter").status == "done"
    assert page.find("Newsletter").checked


def test_several_steps_are_worked_through(page, session):
    page.open(FORM)
    steps = session.act_until_done(
        "type Ada in First name, choose Norway, tick Newsletter, tick the terms and press Save"
    )
    assert [step.operation for step in steps] == ["TYPE_TEXT", "SELECT", "CLICK", "CLICK", "DONE"]
    assert page.heard == [
        {"first": "Ada", "last": "", "country": "Norway", "news": "on", "terms": "on"}
    ]


def test_an_instruction_said_twice_is_carried_out_twice(page, session):
    page.open("<button onclick=\"hear('next')\">Next</button>")
    session.act("click Next")
    session.act("click Next")
    session.act_until_done("click Next")
    assert page.heard == ["next"] * 3


def test_a_search_is_typed_and_sent(page, session):
    page.open(
        "<form onsubmit='hear(q.value); return false'><input type=search name=q placeholder=Search></form>"
    )
    session.act_until_done("search for tide tables")
    assert page.heard == ["tide tables"]


def test_a_target_out_of_view_is_scrolled_to(page, session):
    page.open(
        "<button>Help</button><p style='height: 5000px'></p><button onclick=\"hear('sent')\">Send order</button>"
    )
    steps = session.act_until_done("click Send order")
    assert [step.operation for step in steps] == ["SCROLL_DOWN", "CLICK", "DONE"]
    assert page.heard == ["sent"]


@pytest.mark.parametrize(
    ("question", "yes"),
    [
        ("Is there a Save button?", True),
        ("Is there a Cancel button?", False),
        ("Is there no Cancel button?", True),
        ('Does the page say "Bob Stone"?', True),
        ("Does the page mention refunds?", False),
        ("Is Newsletter checked?", True),
        ("Is the newsletter box not checked?", False),
        ("Is the Publish button disabled?", True),
        ("Is the country set to Norway?", False),
    ],
)
def test_plain_questions_are_answered(page, session, question, yes):
    page.open(FORM)
    assert (session.check(question) > 0.5) is yes


@pytest.mark.parametrize(
    ("question", "options", "answer"),
    [
        (
            "What kind of page is this?",
            ["news article", "sign-up form", "video player"],
            "sign-up form",
        ),
        ("Which country is selected?", ["Norway", "Chad"], "Chad"),
    ],
)
def test_plain_choices_are_made(page, session, question, options, answer):
    page.open(FORM)
    choice = session.choose(question, options)
    assert choice.choice == answer
    assert sum(choice.probabilities.values()) == pytest.approx(1)


def test_a_question_that_needs_reasoning_is_refused(page, session):
    page.open(FORM)
    with pytest.raises(ModelNeededError):
        session.check("Would a child be allowed to sign up?")


@pytest.mark.parametrize("instruction", ["", "  ", "type {{absent}} in First name", "x" * 30_000])
def test_a_malformed_instruction_is_refused(session, instruction):
    with pytest.raises(webtiller.InvalidArgumentError):
        session.act(instruction, raise_on_failure=False)


def test_a_number_may_be_spelled_out(page, session):
    page.open(
        "<button>Weekend (2 nights)</button><button>Short stay (4 nights)</button><button>Week (7 nights)</button>"
    )
    assert session.act("choose four nights", dry_run=True).element.name == "Short stay (4 nights)"


def test_the_search_field_is_the_one_before_the_search_button(page, session):
    page.open(
        "<p><label>Voucher <input></label><p><label>Town or postcode <input></label> <button>Search shops</button>"
    )
    assert (
        session.act('type "Bergen" in the search field', dry_run=True).element.name
        == "Town or postcode"
    )


@pytest.mark.parametrize("label", ["Password", "Username"])
def test_a_secrets_name_is_not_taken_for_a_fields(warm_browser, site, label):
    with webtiller.Session(sensitive_data={"PASSWORD": "hunter2-Zq9"}) as session:
        form = "<label>Username: <input></label><label>Password: <input type=password></label>"
        session.execute(type="goto", url=site.page(form))
        result = session.act(f'type {{{{PASSWORD}}}} in "{label}"', dry_run=True)
    assert (result.element.name, result.value) == (f"{label}:", "{{PASSWORD}}")
