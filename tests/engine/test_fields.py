import pytest

from webtiller import ActionExecutionError, ElementCoveredError, ElementDisabledError


def field(script="", attributes=""):
    return (
        f"<input aria-label=Field {attributes}><script>const field = $('input'); {script}</script>"
    )


def held(page):
    return page.find("Field").value


@pytest.mark.parametrize("listener", ["", "on(field, 'keydown', () => {})"], ids=["quiet", "keys"])
@pytest.mark.parametrize("value", ["Ada O'Neil <a@b.c>", "𠮷川 👩‍🍳 شكرا é", "", "x" * 1500])
def test_text_replaces_what_was_there(page, listener, value):
    page.open(
        field(f"on(field, 'input', () => window.last = field.value); {listener}", "value=old")
    )
    page.do("fill", "Field", value=value)
    assert page.js("last") == value


@pytest.mark.parametrize("kind", ["text", "email", "number"])
def test_text_is_appended(page, kind):
    page.open(field(attributes=f"type={kind} value=12"))
    page.do("fill", "Field", value="34", clear_before_fill=False)
    assert held(page) == "1234"


def test_line_breaks_do_not_submit(page):
    page.open("""<textarea aria-label=Field></textarea>
      <script>on('textarea', 'keydown', event => event.key === 'Enter' && hear('sent'))</script>""")
    page.do("fill", "Field", value="one\r\ntwo")
    assert (held(page), page.heard) == ("one\ntwo", [])


def test_press_enter_submits(page):
    page.open(f"<form onsubmit=\"hear('sent'); return false\">{field()}</form>")
    page.do("fill", "Field", value="x", press_enter=True)
    assert page.heard == ["sent"]


MASKS = {
    "keypress": """on(field, 'keypress', event => { event.preventDefault();
      field.value = (field.value.replace(/\\D/g, '') + event.key).replace(/(\\d{3})(?=\\d)/g, '$1-') })""",
    "input": """on(field, 'input', () =>
      field.value = field.value.replace(/\\D/g, '').replace(/(\\d{3})(?=\\d)/g, '$1-'))""",
    "late-caret": """on(field, 'keydown', () => {}); on(field, 'input', () => {
      field.value = field.value.replace(/\\D/g, '').replace(/(\\d{3})(?=\\d)/g, '$1-');
      field.setSelectionRange(0, 0); setTimeout(() => field.setSelectionRange(99, 99), 20) })""",
}


@pytest.mark.parametrize("mask", MASKS)
def test_a_mask_formats_the_text(page, mask):
    page.open(field(MASKS[mask]))
    page.do("fill", "Field", value="123456789")
    assert held(page) == "123-456-789"


@pytest.mark.parametrize(
    ("script", "attributes", "cause"),
    [
        ("", "maxlength=3", "at most 3"),
        ("", "type=number", "empty"),
        ("on(field, 'input', () => setTimeout(() => field.value = 'other', 50))", "", "changed"),
        ("on(field, 'beforeinput', event => event.preventDefault())", "", "empty"),
        ("on(field, 'focus', () => field.blur())", "", "focus"),
    ],
)
def test_text_that_does_not_stay_is_a_failure(page, script, attributes, cause):
    page.open(field(script, attributes))
    with pytest.raises(ActionExecutionError, match=cause) as failure:
        page.do("fill", "Field", value="abcdfg", timeout=2000)
    assert "abcdfg" not in str(failure.value)


@pytest.mark.parametrize("attribute", ["disabled", "readonly"])
def test_a_locked_field_is_refused(page, attribute):
    page.open(field(attributes=attribute))
    with pytest.raises(ElementDisabledError):
        page.do("fill", "Field", value="x", timeout=300)


def test_a_field_behind_a_modal_is_refused(page, session):
    page.open(field() + "<dialog>Wait</dialog>")
    target = page.find("Field")
    page.js("$('dialog').showModal()")
    with pytest.raises(ElementCoveredError, match="Wait"):
        session.execute(type="fill", id=target.id, value="x", timeout=300)


def test_filling_a_button_does_not_click_it(page):
    page.open("<button onclick=\"hear('clicked')\">Delete</button>")
    with pytest.raises(ActionExecutionError, match="not a field"):
        page.do("fill", "Delete", value="x")
    assert page.heard == []


@pytest.mark.parametrize(
    ("boxes", "size", "advance"),
    [
        (6, 1, "box.nextElementSibling.focus()"),
        (6, 1, "setTimeout(() => box.nextElementSibling.focus(), 30)"),
        (6, 1, ""),
        (2, 3, ""),
    ],
)
def test_a_code_is_spread_over_its_boxes(page, boxes, size, advance):
    inputs = "".join(f"<input aria-label='Box {n}' maxlength={size} size=1>" for n in range(boxes))
    page.open(f"""<div>{inputs}<button>Go</button></div><script>const all = [...document.querySelectorAll('input')];
      for (const box of all) on(box, 'input', () => {{ {advance} }})</script>""")
    page.do("fill", "Box 0", value="493817")
    assert page.js("all.map(box => box.value).join('')") == "493817"


@pytest.mark.parametrize(
    ("attributes", "typed", "value"),
    [
        ("type=date", "9 March 2031", "2031-03-09"),
        ("type=time", "2:30 pm", "14:30"),
        ("type=color", "#FF8800", "#ff8800"),
        ("type=range max=200 step=10", "140", "140"),
        ("type=range", "0", "0"),
        ("type=range step=any", "33.3", "33.3"),
    ],
)
def test_a_picker_takes_its_value(page, attributes, typed, value):
    page.open(field("field.onchange = () => hear(field.value)", attributes))
    page.do("fill", "Field", value=typed)
    assert page.heard == [value]


@pytest.mark.parametrize(
    ("attributes", "typed"),
    [("type=date", "soon"), ("type=date max=2030-01-01", "2031-03-09"), ("type=range", "140")],
)
def test_a_picker_refuses_what_it_cannot_hold(page, attributes, typed):
    page.open(field(attributes=attributes))
    before = held(page)
    with pytest.raises(ActionExecutionError, match="does not take"):
        page.do("fill", "Field", value=typed)
    assert held(page) == before


def test_a_slider_of_plain_elements_is_moved(page):
    page.open("""<div role=slider tabindex=0 aria-label=Field aria-valuenow=2>=</div><script>
      on('div', 'keydown', ({key, target}) => target.ariaValueNow -= key === 'ArrowUp' ? -1 : 1)</script>""")
    page.do("fill", "Field", value=5)
    assert held(page) == "5"


def test_an_editor_in_a_frame_is_filled(page):
    page.open("<iframe srcdoc='<body contenteditable aria-label=Field>Draft'></iframe>")
    page.do("fill", "Field", value="Final")
    assert held(page) == "Final"


def test_a_cell_that_turns_into_a_field_is_filled(page):
    page.open("""<span>Untitled</span><script>on('span', 'click', () => {
      $('span').outerHTML = '<input aria-label=Field>'; $('input').focus() })</script>""")
    page.do("fill", "Untitled", value="Plan")
    assert held(page) == "Plan"


SELECT = """<select aria-label=Field {}><option value=no>Norway<option value=se>Sweden
  <option disabled>Mars<option>Papua New Guinea</select>
  <script>$('select').onchange = event => hear([event.target.value, event.isTrusted])</script>"""


@pytest.mark.parametrize(
    ("asked", "value"),
    [("Sweden", "se"), ("se", "se"), (" sweden", "se"), ("Papua", "Papua New Guinea")],
)
def test_a_select_hears_one_trusted_change(page, asked, value):
    page.open(SELECT.format(""))
    page.do("select_dropdown_option", "Field", value=asked)
    assert page.heard == [[value, True]]


def test_a_multiple_select_replaces_its_choice(page):
    page.open(SELECT.format("multiple"))
    page.do("select_dropdown_option", "Field", value="Norway")
    page.do("select_dropdown_option", "Field", value="Sweden")
    assert held(page) == "Sweden"


@pytest.mark.parametrize(
    ("asked", "cause"), [("Finland", '"Norway", "Sweden"'), ("Mars", "disabled")]
)
def test_a_select_refuses_what_it_does_not_offer(page, asked, cause):
    page.open(SELECT.format(""))
    with pytest.raises(ActionExecutionError, match=cause):
        page.do("select_dropdown_option", "Field", value=asked)
    assert page.heard == []


def test_a_select_that_undoes_the_choice_is_a_failure(page):
    page.open(
        SELECT.format("") + "<script>on('select', 'change', e => e.target.value = 'no')</script>"
    )
    with pytest.raises(ActionExecutionError, match="another value"):
        page.do("select_dropdown_option", "Field", value="Sweden")


def test_a_list_without_roles_is_opened_and_chosen_from(page):
    page.open("""<p>Plum</p><button>Fruit</button><div hidden><p>Pear</p><p>Plum</p></div><script>
      on('button', 'click', () => $('div').hidden = false);
      on('div', 'click', event => { hear(event.target.textContent); $('div').hidden = true })</script>""")
    page.do("select_dropdown_option", "Fruit", value="Plum")
    assert page.heard == ["Plum"]


@pytest.mark.parametrize(
    "style",
    ["", "display: none", "opacity: 0; position: absolute", "position: absolute; left: -999px"],
)
def test_a_restyled_checkbox_is_set_without_following_its_link(page, style):
    page.open(f"""<input type=checkbox id=a style="{style}">
      <label for=a>I accept <a href=/terms>all of the long terms of hire</a> now</label>""")
    name = "I accept all of the long terms of hire now"
    for wanted in [True, True, False]:
        page.do("check", name, value=wanted)
        assert page.find(name).checked is wanted


def test_a_checkbox_that_keeps_its_state_is_a_failure(page):
    page.open("<label><input type=checkbox onclick='return false'>Locked</label>")
    with pytest.raises(ActionExecutionError, match="kept its state"):
        page.do("check", "Locked", value=True)


def test_form_fill_finds_fields_by_purpose(page, session):
    page.open("""<input autocomplete=given-name><label>Surname <input></label><input name=zip_code>
      <label>Country <select><option>Chad<option>Peru</select></label><input type=password>""")
    values = {
        "first_name": "A",
        "last_name": "L",
        "postal_code": "1",
        "country": "Peru",
        "password": "p",
    }
    with pytest.raises(ActionExecutionError, match="not phone"):
        session.execute(type="form_fill", value={**values, "phone": "5"})
    assert page.js("[...document.querySelectorAll('input, select')].map(e => e.value)") == [
        *values.values()
    ]
    assert session.execute(type="form_fill", value=values).success
    with pytest.raises(ActionExecutionError, match="filled nothing"):
        session.execute(type="form_fill", value={"phone": "5"})


def test_chords_reach_the_page(page, session):
    page.open(field("on(field, 'keydown', e => hear(e.key + (e.ctrlKey ? '^' : '')))", "value=old"))
    page.do("click", "Field")
    for key in ["Control+A", "Shift+b"]:
        session.execute(type="press_key", key=key)
    assert (held(page), page.heard) == ("B", ["Control^", "a^", "Shift", "B"])


def test_the_editing_shortcuts_of_macos_take_effect(page, session):
    page.open("<input aria-label=Field>")
    page.do("fill", "Field", value="ab")
    seen = []
    for keys in [
        "Meta+A Meta+X",
        "Meta+V Meta+V",
        "Meta+A Meta+C End Meta+V",
        "Meta+Z",
        "Meta+Shift+Z",
    ]:
        for key in keys.split():
            session.execute(type="press_key", key=key)
        seen.append(held(page))
    assert seen == ["", "abab", "abababab", "abab", "abababab"]


@pytest.mark.parametrize(
    ("fields", "typed"),
    [
        (
            "".join(
                f"<input aria-label={name} size=1 value=7>" for name in ["Field", "M", "L", "XL"]
            ),
            "1000",
        ),
        ("<input aria-label=Field maxlength=4><input aria-label=CVC maxlength=3 value=7>", "12/28"),
    ],
    ids=["narrow", "limited"],
)
def test_neighbouring_fields_are_not_taken_for_a_split_code(page, fields, typed):
    page.open(f"<div>{fields}</div>")
    page.do("fill", "Field", value=typed, raise_on_failure=False)
    assert {element.value for element in page.session.observe().elements[1:]} == {"7"}


def test_a_field_that_is_redrawn_on_each_key_gets_the_whole_text(page):
    page.open("""<div></div><script>(function draw(value) { $('div').innerHTML = '<input aria-label=Field>';
      $('input').value = value; $('input').onkeydown = () => {}; $('input').oninput = e => draw(e.target.value) })('')</script>""")
    page.do("fill", "Field", value="Ada Byron")
    assert held(page) == "Ada Byron"


def test_a_select_that_is_redrawn_as_it_was_is_a_failure(page):
    page.open(
        "<div onchange='innerHTML += ``'><select aria-label=Field><option>S<option>M</select></div>"
    )
    with pytest.raises(ActionExecutionError, match="another value"):
        page.do("select_dropdown_option", "Field", value="M")


def test_a_tag_input_may_take_the_text_out_of_its_field(page):
    script = "on(field, 'keyup', e => { if (e.key == ',') { field.before(field.value.slice(0, -1) + ' '); field.value = '' } })"
    page.open(f"<div>{field(script)}</div>")
    page.do("fill", "Field", value="red,blue,")
    assert page.text.startswith("red blue")


def test_an_option_is_not_chosen_for_a_word_in_its_middle(page):
    page.open("<select aria-label=Field><option>Any<option>Not available</select>")
    with pytest.raises(ActionExecutionError, match="no option"):
        page.do("select_dropdown_option", "Field", value="Available")


LIST = """<div role=combobox aria-label=Field onclick="$('ul').hidden ^= 1">Small</div>
  <ul hidden {}><li role=option aria-selected=true>Small<li role=option>Large</ul>"""


def test_a_list_that_closes_without_taking_the_choice_is_a_failure(page):
    page.open(LIST.format("onclick='hidden = true'"))
    with pytest.raises(ActionExecutionError, match="did not take"):
        page.do("select_dropdown_option", "Field", value="Large")


def test_an_option_that_is_already_chosen_is_not_toggled(page):
    page.open(LIST.format("onclick=\"hear('toggled')\""))
    page.do("select_dropdown_option", "Field", value="Small")
    assert (page.heard, page.names) == ([], ["Field"])


@pytest.mark.parametrize(
    "widget",
    [
        "<input aria-label=Field list=l><datalist id=l><option>Oslo</datalist>",
        """<input aria-label=Field oninput="$('ul').hidden = false">
          <ul hidden onclick="$('input').value = 'Oslo'; hidden = true"><li><b>Os</b><span>lo</span></ul>""",
    ],
    ids=["datalist", "marked"],
)
def test_a_suggestion_is_chosen(page, widget):
    page.open(widget)
    page.do("select_dropdown_option", "Field", value="Oslo")
    assert held(page) == "Oslo"


def test_a_list_drawn_beside_a_hidden_select_has_its_label(page):
    page.open(
        "<label for=a>Field</label><select id=a hidden></select><span><span role=combobox>Chad</span></span>"
    )
    assert held(page) == "Chad"


def test_a_switch_that_is_only_a_pseudo_element_is_set(page):
    page.open("""<style>label { position: relative } label::before { content: ''; position: absolute; width: 40px; height: 20px }</style>
      <input type=checkbox id=a aria-label=Field hidden><label for=a></label>""")
    page.do("check", "Field", value=True)
    assert page.js("a.checked")


def test_a_multiple_select_can_be_added_to(page):
    page.open("<select multiple aria-label=Sides><option>Rice<option>Peas<option>Kale</select>")
    page.do("select_dropdown_option", "Sides", value="Rice")
    page.do("fill", "Sides", value="Kale", clear_before_fill=False)
    assert [each.label for each in page.find("Sides").options if each.selected] == ["Rice", "Kale"]


def test_text_that_a_terminal_moves_out_of_its_field_is_typed_once(page):
    page.open(
        """<div><span></span><input aria-label=Shell onkeydown="if (event.key.length == 1) { $('span').append(event.key); value = '' }"></div>"""
    )
    page.do("fill", "Shell", value="ls docs")
    assert page.js("$('span').textContent") == "ls docs"


def test_an_inline_completion_is_taken_out(page):
    page.open(
        field("""on(field, 'input', ({inputType}) => { if (inputType !== 'insertText') return;
          const typed = field.value.length; field.value += '.au'; field.setSelectionRange(typed, 99) })""")
    )
    page.do("fill", "Field", value="ann@example.com")
    assert held(page) == "ann@example.com"


def test_a_field_that_goes_away_half_filled_is_a_failure(page):
    page.open(field("on(field, 'keyup', () => field.hidden = field.value.length >= 4)"))
    with pytest.raises(ActionExecutionError, match="went away"):
        page.do("fallback_fill", "Field", value="SUMMER25")


def test_a_quantity_that_cannot_be_empty_is_replaced(page):
    script = "on(field, 'keydown', () => {}); on(field, 'input', () => field.value ||= 1)"
    page.open(field(script, "type=number value=1"))
    page.do("fill", "Field", value="25")
    assert held(page) == "25"


def test_what_does_not_fit_does_not_run_into_the_next_field(page):
    script = "on(field, 'keyup', () => field.value.length == 5 && $('#next').focus())"
    page.open(field(script, "maxlength=5") + "<input aria-label=Next id=next>")
    with pytest.raises(ActionExecutionError, match="at most 5"):
        page.do("fill", "Field", value="12345-6789")
    assert page.find("Next").value == ""


def test_a_slider_that_hears_only_left_and_right(page):
    page.open("""<p role=slider tabindex=0 aria-label=Field aria-valuenow=5>Price</p><script>on('p',
      'keydown', ({key}) => $('p').ariaValueNow -= {ArrowLeft: 1, ArrowRight: -1}[key] ?? 0)</script>""")
    page.do("fill", "Field", value="2")
    assert held(page) == "2"


@pytest.mark.parametrize("wanted", [True, False])
def test_a_box_that_is_partly_checked_is_set_either_way(page, wanted):
    page.open(field("field.indeterminate = true", "type=checkbox"))
    assert "partly checked" in page.text
    page.do("check", "Field", value=wanted)
    assert page.js("[field.checked, field.indeterminate]") == [wanted, False]


@pytest.mark.parametrize(
    ("control", "face", "action"),
    [
        (
            "<input id=c aria-label=Size role=combobox aria-controls=u readonly value=Small>",
            "value",
            "fill",
        ),
        ("<button id=c aria-label=Size>Small</button>", "textContent", "select_dropdown_option"),
    ],
)
def test_a_button_or_an_input_must_come_to_show_the_choice(page, control, face, action):
    page.open(f"""{control}<ul id=u hidden><li role=option>Small<li role=option>Medium<li role=option>Large</ul>
      <script>on(c, 'click', () => $('ul').hidden = false);
      on('ul', 'click', ({{target}}) => {{ $('ul').hidden = true;
        if (target.textContent != 'Medium') c.{face} = target.textContent }})</script>""")
    with pytest.raises(ActionExecutionError, match="did not take it"):
        page.do(action, "Size", value="Medium")
    page.do(action, "Size", value="Large")
    assert page.js(f"c.{face}") == "Large"


TOWNS = """<select aria-label=Field onchange=hear(value)><option>None<option value=oslo>Oslo
  <optgroup label=Oregon><option value=pdx>Portland<option value=a hidden>Salem</optgroup>
  <optgroup label=Maine><option value=pwm>Portland<option value=b>Salem</optgroup>
  <optgroup style=display:none><option value=c>Salem</optgroup><option value=oslo>Oslo</select>"""


@pytest.mark.parametrize("asked", ["Portland", "portland"])
def test_a_label_that_stands_for_two_values_is_refused(page, asked):
    page.open(TOWNS)
    with pytest.raises(ActionExecutionError, match='value of one: "pdx", "pwm"'):
        page.do("select_dropdown_option", "Field", value=asked)
    assert page.heard == []


@pytest.mark.parametrize(("asked", "value"), [("pwm", "pwm"), ("Oslo", "oslo"), ("Salem", "b")])
def test_a_repeated_label_with_one_meaning_is_chosen(page, asked, value):
    page.open(TOWNS)
    page.do("select_dropdown_option", "Field", value=asked)
    assert page.heard == [value]


ORDER = """<input aria-label=Field value=1> <input aria-label=Other>
  <button onclick="hear(field.value); field.value = 1">Order</button>
  <button onpointerup="field.value++">More</button><script>const field = $('input'); %s</script>"""


@pytest.mark.parametrize("event", ["change", "blur", "focusout"])
@pytest.mark.parametrize("fills_another", [False, True])
def test_a_number_that_is_capped_on_leaving_holds_back_every_click(page, event, fills_another):
    page.open(ORDER % f"on(field, '{event}', () => field.value = Math.min(field.value, 99))")
    page.do("fill", "Field", value="500")
    if fills_another:
        page.do("fill", "Other", value="7")
    for _ in range(2):
        with pytest.raises(ActionExecutionError, match='another value in the field "Field"'):
            page.do("click", "Order")
    assert page.heard == []
    page.do("fill", "Field", value="99")
    page.do("click", "Order")
    assert page.heard == ["99"]


@pytest.mark.parametrize("shown", ["1,000", "$99.00", "1.000,00 €"])
def test_a_number_that_is_capped_and_formatted_holds_back_a_click(page, shown):
    page.open(ORDER % f"on(field, 'blur', () => field.value = '{shown}')")
    page.do("fill", "Field", value="5000")
    with pytest.raises(ActionExecutionError, match="another value"):
        page.do("click", "Order")


@pytest.mark.parametrize(
    ("script", "sent"),
    [
        ("on(field, 'blur', () => field.value = (+field.value).toFixed(2))", "1200.00"),
        ("on(field, 'blur', () => field.value = (+field.value).toLocaleString('de'))", "1.200"),
        (
            "on(field, 'blur', () => field.value = field.value.replace('1200', '$$1,200.00'))",
            "$1,200.00",
        ),
    ],
    ids=["decimals", "thousands", "money"],
)
def test_a_number_that_is_respelled_or_stepped_by_a_button_holds_nothing_back(page, script, sent):
    page.open(ORDER % script)
    page.do("fill", "Field", value="1200")
    page.do("fill", "Other", value="7")
    page.do("click", "Order")
    page.do("fill", "Field", value="3")
    page.do("click", "More")
    page.do("click", "Order")
    assert page.heard == [sent, "4"]


def test_typing_follows_the_focus_into_an_overlay_that_was_hidden(page):
    overlay = "<div hidden style='position: fixed; inset: 0'><input id=real></div>"
    page.open(
        field("on(field, 'focus', () => { $('div').hidden = false; real.focus() })") + overlay
    )
    page.do("fill", "Field", value="tides")
    assert page.js("real.value") == "tides"


def test_a_custom_element_declares_itself_through_its_internals(page):
    page.open("""<label for=lock>Lock</label> <x-switch id=lock>◐</x-switch><script>
      customElements.define('x-switch', class extends HTMLElement {
        static formAssociated = true;
        connectedCallback() {
          const own = Object.assign(this.attachInternals(), {role: 'switch', ariaChecked: 'true'});
          on(this, 'click', () => hear(own.ariaChecked = `${own.ariaChecked !== 'true'}`));
        }
      })</script>""")
    for value in [True, False]:
        page.do("check", "Lock", value=value)
    assert (page.find("Lock").role, page.heard) == ("switch", ["false"])


def test_a_value_that_another_field_overwrites_is_not_sent(page):
    page.open(ORDER % "on('[aria-label=Other]', 'input', () => field.value = 8)")
    page.do("fill", "Field", value="1200")
    page.do("fill", "Other", value="7")
    with pytest.raises(ActionExecutionError, match='another value in the field "Field"'):
        page.do("click", "Order")
    assert page.heard == []
