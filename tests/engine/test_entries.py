"""What was typed is what is sent, and controls are told apart."""

import pytest

from support.driver import wait_until
from webtiller import ActionExecutionError

FORM = """<form onsubmit="hear(field.value); return false"><input id=field aria-label=Amount %s>
  <button>Send</button></form><script>%s</script>"""


@pytest.mark.parametrize("event", ["change", "keydown"])
def test_enter_does_not_send_a_value_that_it_has_changed(page, event):
    page.open(
        FORM
        % (
            "",
            f"on(field, '{event}', e => (e.key ?? 'Enter') == 'Enter' && (field.value = Math.min(field.value, 99)))",
        )
    )
    with pytest.raises(ActionExecutionError, match="another value"):
        page.do("fill", "Amount", value="500", press_enter=True)
    assert page.heard == []


def test_a_fill_that_fails_leaves_the_old_value(page):
    page.open(
        FORM
        % ("value=7", r"on(field, 'input', () => field.value = field.value.replace(/[^\d.]/g, ''))")
    )
    with pytest.raises(ActionExecutionError, match="has its old value again"):
        page.do("fill", "Amount", value="1.234,50")
    assert page.js("field.value") == "7"


def test_a_number_field_gets_the_number_that_was_meant(page):
    page.open(FORM % ("type=number step=any", ""))
    page.do("fill", "Amount", value="1.234,50", press_enter=True)
    assert page.heard == ["1234.50"]


def test_a_field_that_a_late_script_empties_is_filled_again(page):
    empty_it_once = (
        "field.oninput = () => { field.oninput = null; setTimeout(() => field.value = '', 1200) }"
    )
    page.open(FORM % ("", empty_it_once))
    page.do("fill", "Amount", value="42")
    wait_until(lambda: not page.find("Amount").value)
    page.do("click", "Send")
    assert page.heard == ["42"]


def test_an_editor_gets_keys_and_time_to_save(page, site):
    site.page("Notes", "/notes")
    page.open("""<div role=textbox aria-label=Note contenteditable>&nbsp;</div><a href=/notes>All notes</a><script>let timer;
      on('div', 'keyup', () => { clearTimeout(timer);
        timer = setTimeout(() => fetch('/note', {method: 'POST', body: $('div').textContent}), 1500) })</script>""")
    page.do("fill", "Note", value="Renew the lease")
    page.do("click", "All notes")
    assert [each.body for each in site.requests_to("/note")] == [b"Renew the lease"]


def test_the_next_action_waits_for_a_page_that_was_left_busy(page, session):
    page.open("""<button onclick="later(4000).then(() => window.loaded = true)">Load</button>
      <button onclick=hear(!!window.loaded)>Next</button>""")
    second = page.find("Next")
    assert page.do("click", "Load").effect.busy
    session.execute(type="click", id=second.id)
    assert page.heard == [True]


def test_an_area_scrolls_sideways(page, session):
    page.open("<div style='width: 300px; overflow: auto'><p style='width: 2000px'>Wide</div>")
    session.execute(type="scroll_right", amount=200)
    session.execute(type="scroll_left", amount=50)
    assert page.js("$('div').scrollLeft") == 150


def test_a_control_has_what_tells_it_apart(page):
    page.open("""<fieldset><legend>Billing</legend><input aria-label=Town></fieldset>
      <fieldset><legend>Delivery</legend><input aria-label=Town></fieldset>
      <p><label>Postcode</label> <input></p>
      <table><tr><th>Price <button>Filter</button><th>Stock <button>Filter</button><tr><td>1<td>2</table>""")
    assert page.find("Town", near="Billing").id != page.find("Town", near="Delivery").id
    assert page.find("Filter", near="Price").id != page.find("Filter", near="Stock").id
    assert "Postcode" in page.names


def test_a_submit_button_that_a_message_moves_aside_is_still_pressed(page):
    page.open("""<form onsubmit="hear('sent'); return false"><input aria-label=Name>
      <p><span></span><input type=submit value=Go></p></form>
      <script>on('input', 'blur', () => $('span').textContent = 'That name is free to use. ')</script>""")
    page.do("fill", "Name", value="Ada")
    page.do("click", "Go")
    assert page.heard == ["sent"]
