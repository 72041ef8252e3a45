"""Each clause of an instruction is carried out once, whatever already holds."""

import random

import pytest

from support.markup import SWITCHES, buttons


@pytest.mark.parametrize(
    ("instruction", "operations"),
    [
        ("tick Newsletter, then press Enter", ["PRESS_ENTER"]),
        ("tick Newsletter, then scroll down", ["SCROLL_DOWN"]),
        ("type Ada in Name, then press Enter", ["PRESS_ENTER"]),
        ("type Ada in Name, then click Add", ["CLICK"]),
        ("type Ada in Name, then click the first button", ["CLICK"]),
        ("type Ada in Name, then add a name", ["CLICK"]),
        ("tick Newsletter, then click Newsletter settings", ["CLICK"]),
        ("expand Shipping, then click Add", ["CLICK"]),
        ("open Shipping, then click Add", ["CLICK"]),
        ("tick Newsletter, then wait", ["WAIT"]),
        ("tick Newsletter, then click Help", ["SCROLL_DOWN", "CLICK"]),
        ("tick Terms, then click Add", ["CLICK"]),
        ("tick Terms", []),
    ],
)
def test_a_clause_that_already_holds_does_not_repeat_the_next(
    page, session, instruction, operations
):
    page.open(f"""<label>Name <input value=Ada></label> {buttons("Add", "Newsletter settings")}
      {SWITCHES}<details open><summary>Shipping</summary>Soon</details><p style="height: 3000px">
      <p><label><input type=checkbox checked> Terms</label> {buttons("Help")}""")
    assert [each.operation for each in session.act_until_done(instruction)] == [*operations, "DONE"]


@pytest.mark.parametrize("seed", range(12))
def test_each_clause_takes_effect_once_and_in_order(page, session, seed):
    page.open(f"""<label>Name <input value=Ada oninput="hear(value)"></label>{SWITCHES}
      <p onclick="this.append(' again')">{buttons("Add", "Save")}""")
    # Each with the state that it sets, if any, and what the page then hears.
    clauses = {
        "tick Newsletter": ("news", ["news", True]),
        "untick Newsletter": ("news", ["news", False]),
        "turn Dark mode on": ("dark", ["dark", True]),
        "turn Dark mode off": ("dark", ["dark", False]),
        "click Add": (None, "Add"),
        "click the Save button": (None, "Save"),
        "type Ada in Name": ("name", "Ada"),
        "type Bo in Name": ("name", "Bo"),
    }
    state, heard = {"news": ["news", True], "dark": ["dark", False], "name": "Ada"}, []
    said = random.Random(seed).choices(list(clauses), k=6)
    for subject, news in map(clauses.get, said):
        if subject is None or state[subject] != news:
            heard.append(news)
        state[subject] = news
    results = session.act_until_done(", then ".join(said))
    assert (results[-1].status, page.heard) == ("done", heard), said


@pytest.mark.parametrize(
    "listed", ["tick Ham, Egg and Cheese", "set First to Ada, Last to Bo and City to Oslo"]
)
def test_a_list_whose_first_item_held_is_left_behind_whole(page, session, listed):
    boxes = [("Ham", "checked"), ("Egg", ""), ("Cheese", "")]
    page.open(
        "<div>"
        + "".join(f"<label><input type=checkbox {state}> {name}</label>" for name, state in boxes)
        + f"""<label>First <input value=Ada></label> <label>Last <input></label> <label>City <input></label>
        <button onclick="parentNode.hidden = true; $('section').hidden = false">Next</button></div>
        <section hidden>{SWITCHES}{buttons("Order")}</section>"""
    )
    results = session.act_until_done(f"{listed}, then click Next, tick Dark mode and click Order")
    assert (len(results), page.heard) == (6, [["dark", True], "Order"])


@pytest.mark.parametrize("held", ["", "SAVE10"])
@pytest.mark.parametrize("gap", [0, 3000])
@pytest.mark.parametrize("sequel", [[], ["Pay"]])
def test_a_code_is_applied_wherever_its_button_is(page, session, held, gap, sequel):
    page.open(f"""<label>Promo code <input value="{held}"></label> {buttons("Pay")}
      <p style="margin-top: {gap}px">{buttons("Apply")}""")
    results = session.act_until_done(", then click ".join(["apply the promo code SAVE10", *sequel]))
    assert (results[-1].status, page.heard) == ("done", ["Apply", *sequel])


@pytest.mark.parametrize(
    ("instruction", "heard"),
    [
        ("search for tides", ["tides"]),
        ("search for moons, then click Export", ["moons", "Export"]),
        ("search for tides, then search for moons", ["tides", "moons"]),
        ("search for moons and press Enter", ["moons"]),
        ("search for moons, tick Dark mode and click Go", [["dark", True], "moons"]),
    ],
)
def test_a_search_is_sent_once(page, session, instruction, heard):
    page.open(f"""<form onsubmit="hear(q.value); return false"><label>Search <input name=q value=tides></label>
      <button>Go</button></form>{SWITCHES}{buttons("Export")}""")
    assert (session.act_until_done(instruction)[-1].status, page.heard) == ("done", heard)


@pytest.mark.parametrize(("name", "status"), [("Small", "done"), ("Large", "blocked")])
def test_a_radio_button_is_not_clicked_to_untick_it(page, session, name, status):
    page.open("""<p onclick=hear('clicked')><label><input type=radio name=a> Small</label>
      <label><input type=radio name=a checked> Large</label>""")
    steps = session.act_until_done(f"untick {name}", raise_on_failure=False)
    assert (steps[-1].status, page.heard) == (status, [])
