"""Ways of saying a step that the embedded decider must not take for another."""

import pytest

from support.markup import SWITCHES, buttons
from webtiller import ActionExecutionError, ModelNeededError, NoActionFoundError

NAMES = """<form oninput="window.typed = [...new FormData(this).values()]">
<p><label>First name <input name=a></label> <label>Last name <input name=b></label>
<p><label>Notes <input name=c></label></form>"""


@pytest.mark.parametrize(
    ("instruction", "heard"),
    [
        ("turn Dark mode off", []),
        ("turn Dark mode on", [["dark", True]]),
        ("tick Dark mode and Disable sounds", [["dark", True], ["quiet", True]]),
    ],
)
def test_a_box_is_clicked_only_if_it_is_not_as_wanted(page, session, instruction, heard):
    page.open(SWITCHES)
    assert (session.act_until_done(instruction)[-1].status, page.heard) == ("done", heard)


@pytest.mark.parametrize(
    ("instruction", "states"),
    [
        ("expand Shipping", [True, False]),
        ("collapse Returns", [True, False]),
        ("open Returns", [True, True]),
        ("collapse Shipping", [False, False]),
    ],
)
def test_a_section_is_left_open_or_shut(page, session, instruction, states):
    page.open("<details open><summary>Shipping</summary>Soon</details><details><summary>Returns")
    session.act(instruction)
    assert [each.expanded for each in session.observe().elements] == states


@pytest.mark.parametrize(
    "instruction",
    ["click Save"],
)
def test_what_would_do_something_else_is_not_clicked(page, session, instruction):
    rows = "".join(f"<tr><td>{name}<td>{buttons('Share')}" for name in ["a.pdf", "report-2.pdf"])
    page.open(
        buttons("Don't save", "Delete all", "Disable 2FA", "Unfollow")
        + f"<p><label><input type=checkbox>Ham</label><p><a href=#>Walk the dog</a><table>{rows}"
    )
    with pytest.raises(NoActionFoundError):
        session.act(instruction)


@pytest.mark.parametrize(
    ("instruction", "typed"),
    [("set First name to Ada, Last name to Byron and Notes to Poet", ["Ada", "Byron", "Poet"])],
)
def test_one_verb_may_serve_several_fields(page, session, instruction, typed):
    page.open(NAMES)
    assert (session.act_until_done(instruction)[-1].status, page.js("typed")) == ("done", typed)


def test_a_place_after_a_value_is_not_typed(page, session):
    group = "<fieldset><legend>{}</legend><label>City <input></label></fieldset>".format
    page.open(group("Shipping address") + group("Billing address"))
    session.act("set City to Oslo in the Billing address")
    assert [each.value for each in session.observe().elements] == ["", "Oslo"]


@pytest.mark.parametrize(
    ("names", "instruction", "heard"),
    [
        (["Back", "Next"], "click Next twice", ["Next"] * 2),
        (["Back", "Next"], "click Next 3 times", ["Next"] * 3),
        (["-", "+"], "click the plus button", ["+"]),
        (["<", "1", "2", ">"], "go to the second page", ["2"]),
        (["<", "1", "2", ">"], "go to the next page", [">"]),
        (["5 stars", "4 stars", "3 stars", "2 stars"], "click the fourth star", ["4 stars"]),
        (["Retry now", "3 times"], "click 3 times", ["3 times"]),
        (["C", "C#", "C++"], "click C++", ["C++"]),
    ],
)
def test_counts_and_signs(page, session, names, instruction, heard):
    page.open(buttons(*(name.replace("<", "&lt;") for name in names)))
    session.act_until_done(instruction)
    assert page.heard == heard


def test_options_that_differ_by_a_sign(page, session):
    page.open("<label>Blood group <select><option>B+<option>A+<option>A-</select></label>")
    assert session.act("set Blood group to A-").value == "A-"


def test_a_card_is_not_taken_for_one_with_a_longer_name(page, session):
    card = "<div class=card><h3>{0}</h3><button onclick=\"hear('{0}')\">Add to cart</button></div>"
    page.open("".join(map(card.format, ["Kayak 15 Pro", "Kayak 15", "Kayak 15 Pro Max"])))
    session.act("add Kayak 15 to cart")
    assert page.heard == ["Kayak 15"]


def test_scrolling_to_the_bottom_goes_all_the_way(page, session):
    page.open(f"<div style='height: 3000px'>Terms</div>{buttons('Accept')}")
    assert session.act_until_done("scroll to the bottom")[-1].status == "done"
    assert page.js("Math.ceil(scrollY + innerHeight) >= document.documentElement.scrollHeight")


def test_a_box_that_the_page_unticks_again_is_a_failure(page, session):
    page.open("""<label><input type=checkbox> Public</label>
      <script>on('input', 'change', () => later(100).then(() => $('input').checked = false))</script>""")
    with pytest.raises(ActionExecutionError, match="left it unchecked"):
        session.act("tick Public")


def test_a_switch_may_ask_first(page, session):
    page.open("""<label><input type=checkbox onclick="$('dialog').showModal(); return false"> Public
      </label><dialog><button>Yes</button></dialog>""")
    assert session.act("tick Public").success


@pytest.mark.parametrize("instruction", ["click Join", "press Enter"])
def test_a_form_that_the_browser_keeps_back_is_a_failure(page, session, instruction):
    page.open("""<form onsubmit="hear('sent'); return false"><input aria-label=Email type=email>
      <input aria-label=Town required><button>Join</button></form>""")
    for name, value, cause in [("Email", "ada", "not valid"), ("Email", "a@b.example", "required")]:
        page.do("fill", name, value=value)
        with pytest.raises(ActionExecutionError, match=f"form was not sent.* is {cause}"):
            session.act(instruction)
    page.do("fill", "Town", value="Oslo")
    assert (session.act(instruction).success, page.heard) == (True, ["sent"])


@pytest.mark.parametrize("others", ["", "<button>Cancel</button>"])
def test_a_button_that_turns_a_forms_page_has_not_failed(page, session, others):
    page.open(f"""<form><p hidden><input aria-label=Town required></p>{others}
      <button onclick="$('p').hidden = false">Next</button></form>""")
    assert session.act("click Next").success


def test_a_verb_that_names_a_button_presses_it_after_typing(page, session):
    page.open(
        "<input aria-label='Coupon code'> <button onclick=hear($('input').value)>Apply</button>"
    )
    session.act_until_done("apply coupon SAVE10")
    assert page.heard == ["SAVE10"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Was the order placed?", False),
        ("Was the order not placed?", True),
        ("Is the lamp in stock?", None),
    ],
)
def test_words_that_stand_together_are_not_always_a_yes(page, session, question, answer):
    page.open("""<p>Your order was not placed<p>The lamp is out of stock<p>The desk is not available
      <p>Total: $100.50<p>Your parcel will be shipped<p>No results<table><tr><td>Bob Stone<td>Suspended<tr><td>Bob Stoner<td>Active</table>""")
    if answer is None:
        with pytest.raises(ModelNeededError):
            session.check(question)
    else:
        assert (session.check(question) > 0.5) == answer


def test_a_value_goes_into_a_field_and_into_its_confirmation(page, session):
    page.open("<input aria-label=Email> <input aria-label='Confirm email'>")
    session.act_until_done("type a@b.example in Email and Confirm email")
    assert [each.value for each in session.observe().elements] == ["a@b.example"] * 2


def test_disabling_chooses_the_radio_button_of_that_name(page, session):
    page.open("""<fieldset><legend>Two-factor</legend><label><input type=radio name=r checked> Enabled
      </label><label><input type=radio name=r> Disabled</label></fieldset>""")
    session.act("disable Two-factor")
    assert page.find("Disabled").checked


@pytest.mark.parametrize(
    ("option", "asked"), [("Shipped", "Shipping"), ("Processing", "processed")]
)
def test_another_stage_is_not_chosen(page, session, option, asked):
    page.open(f"<label>Status <select><option>New<option>{option}</select></label>")
    with pytest.raises(NoActionFoundError):
        session.act(f"set Status to {asked}")


def test_one_of_two_options_with_one_label_is_not_guessed(page, session):
    page.open(
        "<label>Town <select><option>Oslo<option value=1 selected>Salem<option value=2>Salem</select>"
    )
    with pytest.raises(ActionExecutionError, match="several of its options"):
        session.act_until_done("set Town to Salem")


@pytest.mark.parametrize(
    ("instruction", "heard"),
    [
        ("press Tab five times", ["Tab"] * 5),
        ("hit the down arrow twice, then press Enter", ["ArrowDown", "ArrowDown", "Enter"]),
        ("Press Ctrl + K to search.", ["Control", "k"]),
        ("press Shift-ArrowLeft", ["Shift", "ArrowLeft"]),
        ("press the up-arrow", ["ArrowUp"]),
        ("press the space bar", [" "]),
        ("press Escape", ["Escape"]),
        ("press the Delete key", ["Delete"]),
        ("press Delete", ["clicked Delete"]),
        ("press the Space settings button", ["clicked Space settings"]),
    ],
)
def test_a_key_is_told_from_a_button(page, session, instruction, heard):
    page.open("""<button>Delete</button> <button>Space settings</button> <input> <input> <input><script>
      on(document, 'keydown', event => hear(event.key));
      on(document, 'click', event => hear(`clicked ${event.target.innerText}`))</script>""")
    assert (session.act_until_done(instruction)[-1].status, page.heard) == ("done", heard)


@pytest.mark.parametrize("instruction", ["my dog is called Rex", "call it Rex"])
def test_a_name_is_typed_without_the_word_that_brings_it_in(page, session, instruction):
    page.open("<label>Dog's name <input></label> <label>Breed <input></label>")
    session.act(instruction)
    assert page.find("Dog's name").value == "Rex"


def test_calling_a_department_names_nothing(page, session):
    page.open("<label>Name <input></label> <button>Call IT support</button>")
    assert session.act("Call IT support", dry_run=True).element.name == "Call IT support"
