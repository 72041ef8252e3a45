"""An instruction ends in the state that it meant, or fails."""

import pytest

import webtiller
from support.deciders import Scripted
from webtiller import ActionExecutionError, InvalidDecisionError, NoActionFoundError

ROWS = """<table><tr onclick="hear('row')"><td>Amber<td><tr onclick="hear('row')"><td>Cobalt<td></table>
<style>tr { cursor: pointer }</style>"""
BUTTON_UNDER_THE_POINTER = """<script>for (const row of document.querySelectorAll('tr')) {
  row.onmouseenter = () => row.cells[1].innerHTML =
    `<button onclick="event.stopPropagation(); hear('${row.cells[0].textContent}')">Archive</button>`;
  row.onmouseleave = () => row.cells[1].innerHTML = '';
}</script>"""
LONG_PAGE = "".join(f"<p>Line {n} of a long and quiet log of ordinary events." for n in range(600))


def test_giving_up_raises_unless_the_session_says_otherwise(page, session):
    page.open("<button>Help</button>")
    with pytest.raises(NoActionFoundError):
        session.act_until_done("click Publish")
    assert webtiller.act_until_done(session, "click Publish")[-1].status == "blocked"
    session.raise_on_failure = False
    assert not session.act_until_done("click Publish")[-1].success


def test_a_section_that_does_not_open_is_a_failure(page, session):
    page.open("<button aria-expanded=false onclick=hear('clicked')>Shipping</button>")
    with pytest.raises(ActionExecutionError, match="still collapsed"):
        session.act("expand Shipping")


def test_choosing_in_a_searchable_list_picks_that_option(page, session):
    page.open("""<input role=combobox aria-label=License aria-controls=list aria-expanded=false>
      <ul id=list role=listbox></ul><script>
      on('input', 'input', ({target}) => list.innerHTML = ['AGPL-3.0', 'GPL-3.0', 'MIT']
        .filter(each => target.value && each.includes(target.value)).map(each => `<li role=option>${each}`).join(''));
      on(list, 'click', ({target}) => { hear($('input').value = target.textContent); list.innerHTML = '' })</script>""")
    session.act_until_done("choose GPL-3.0 as the License")
    assert page.heard == ["GPL-3.0"]


@pytest.mark.parametrize("instruction", ["archive Cobalt", "click Archive for Cobalt"])
def test_a_button_that_is_drawn_under_the_pointer_is_reached(page, session, tmp_path, instruction):
    page.open(ROWS + BUTTON_UNDER_THE_POINTER)
    session.act(instruction)
    assert page.heard == ["Cobalt"]
    session.save_flow(tmp_path / "flow.json", variables={"name": "Cobalt"})
    assert session.run_flow(tmp_path / "flow.json", {"name": "Amber"}).error is None
    assert page.heard == ["Amber"]


@pytest.mark.parametrize("instruction", ["archive Cobalt", "click Archive for Cobalt"])
def test_a_row_is_not_clicked_in_place_of_its_button(page, session, instruction):
    page.open(ROWS)
    with pytest.raises(NoActionFoundError):
        session.act(instruction)
    session.act("open Cobalt")
    assert page.heard == ["row"]


def test_a_switch_whose_state_cannot_be_read_is_not_turned(page, session):
    page.open("<button class=lit onclick=hear('clicked')>Dark mode</button>")
    with pytest.raises(NoActionFoundError):
        session.act("turn off Dark mode")
    assert page.heard == []


def test_quoted_text_is_sought_on_the_whole_page(page, session):
    page.open(LONG_PAGE + "<p>Import failed")
    assert session.check('Does the page say "Import failed"?') > 0.5


def test_a_remote_no_is_believed_only_of_the_whole_page(page, session):
    no, yes = ({"answer": {"noul": probability}} for probability in (0.0, 1.0))
    page.open(LONG_PAGE + "<p>Import failed")
    decider = Scripted(no, yes)
    assert session.check("Did the import fail?", decider=decider) == 1
    assert ["Import failed" in state["page"]["text"] for state in decider.states] == [False, True]
    assert session.usage(calculate_cost=True).cost is None
    page.open(LONG_PAGE * 3)
    with pytest.raises(InvalidDecisionError, match="the part that it read"):
        session.check("Did the import fail?", decider=Scripted(no))


def test_an_option_is_not_chosen_for_standing_on_the_page(page, session):
    page.open(
        "<h1>Loan</h1><p>Your application was not approved.<p>Status: Closed<p>Open since May"
    )
    with pytest.raises(webtiller.ModelNeededError):
        session.choose("What is the outcome?", ["approved", "rejected"])
    assert session.choose("What is the status of the loan?", ["Open", "Closed"]).choice == "Closed"


def test_a_page_with_a_clipped_part_counts_as_read_whole(page, session):
    page.open(
        "<div style='height: 20px; overflow: hidden'><p>Menu<p style='margin-top: 90px'>Folded</div>"
    )
    assert session.check('Does the page say "Import failed"?') < 0.5
