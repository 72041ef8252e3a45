"""A secret goes through every command of every front end, and is in nothing that comes out."""

import base64
import io
import logging
import re

import pytest
from PIL import Image, ImageChops

from support.canaries import assert_absent
from support.front_ends import AUDIENCES, CATALOG, SECRET, FrontEnds
from support.model import python
from support.site import Reply

# All that shows the secret is in a green that nothing else on the page has.
PAGE = f"""<title>{SECRET}</title><style>p, td, a, select, #use {{ color: #0f0; font: bold 30px sans-serif }}
  p::after {{ content: ' {SECRET}' }}</style>
<p>Code {SECRET}</p><label>Email <input id=mail type=email></label><input type=file aria-label=Scan>
<select aria-label=Codes><option>{SECRET}<option>None {SECRET}</select>
<label><input type=checkbox>Keep</label><details><summary>More</summary></details>
<table><tr><th>Code<tr><td>{SECRET}</table><a href="/file?{SECRET}">Get {SECRET}</a>
<button id=use onclick="alert(this.textContent); history.replaceState(0, '', '?{SECRET}')">Use {SECRET}</button>
<script>console.error('{SECRET}'); fetch('/file?{SECRET}', {{ method: 'POST', body: '{SECRET}', headers: {{ 'X-Code': '{SECRET}' }} }})</script>"""
BUTTON, TYPED = {"selector": "#use"}, {"selector": "#mail", "value": "{{PIN}}"}
FLOW = {"version": 1, "steps": [{"action": {"type": "click", **BUTTON}}, {"read": {}}]}
# The fields to call each with. A new command or action must be added here.
FIELDS = {
    **dict.fromkeys(["fill", "fallback_fill", "multi_factor_fill"], TYPED),
    **dict.fromkeys(["click", "hover", "double_click", "right_click"], BUTTON),
    **{f"scroll_{side}": {} for side in ("down", "up", "left", "right")},
    "form_fill": {"value": {"email": "{{PIN}}"}},
    "select_dropdown_option": {"selector": "select", "value": "{{PIN}}"},
    "expand": {"selector": "summary"},
    "press_key": {"key": "Tab"},
    "drag": {**BUTTON, "offset_x": 5},
    "click_at": {"x": 900, "y": 600},
    "drag_at": {"x": 900, "y": 600, "to_x": 910, "to_y": 600},
    "wait": {"time_ms": 0},
    "upload_file": {"selector": "[type=file]", "file_path": "absent.txt"},
    "download_file": {"selector": "a"},
    "email_read": {},
    "sms_read": {},
    "execute": {"action": {"type": "check", "selector": "[type=checkbox]", "value": True}},
    "observe": {},
    "act": {"instruction": "type {{PIN}} in Email"},
    "check": {"question": 'Does the page say "Code"?'},
    "choose": {"question": "Which of the Codes is chosen?", "options": ["None", "Some"]},
    "locate": {"query": {"role": "combobox", "name": "Codes"}},
    "scrape": {},
    "dropdown_options": {"id": "select"},
    "find_text": {"text": "Code"},
    "search_page": {"pattern": "Code"},
    "find_elements": {"selector": "a", "attributes": ["href"]},
    "read_table": {},
    "rows": {},
    "expect": {"claim": 'the title should be "Code"'},
    "console": {},
    "requests": {},
    "har": {},
    "route": {"pattern": "/none"},
    "unroute": {},
    "get_selector": {"id": "a"},
    "evaluate_js": {"code": "[document.title, location.href]"},
    "screenshot": {},
    "picture": {"full_page": True},
    "pdf": {},
    "save_as_pdf": {},
    "get_cookies": {},
    "set_cookies": {"cookies": []},
    "save_storage_state": {"path": "state.json"},
    "save_flow": {},
    "run_flow": {"flow": FLOW},
    "write_file": {"file_name": "notes.txt", "content": "{{PIN}}"},
    "replace_file": {"file_name": "notes.txt", "old_str": "PIN", "new_str": "PIN"},
    "read_file": {"file_name": "notes.txt"},
    "ask_person": {"question": "Is it {{PIN}}?"},
    "search": {"query": "{{PIN}}"},
    "reload": {},
    "goto_new_tab": {"url": "about:blank"},
    "switch_tab": {"tab_index": 0},
    "go_forward": {},
    "go_back": {},
    "goto": {"url": "about:blank"},
    "close_tab": {},
}
OWN_FIELDS = {
    "local": {"save_flow": {"path": "flow.json"}},
    "mcp": {"save_flow": {"name": "flow"}, "run_flow": {"name": "flow"}},
}
# A cell has its own names for them.
CELL = """
for call in [
    lambda: input_text('#mail', '{{PIN}}'), lambda: click('#use'), lambda: hover('#use'),
    lambda: set_checked('[type=checkbox]', True), lambda: select_dropdown('select', '{{PIN}}'),
    lambda: send_keys('Tab'), lambda: drag('#use', offset_x=5), lambda: scroll(), lambda: wait(0),
    lambda: evaluate('document.title'), lambda: upload_file('[type=file]', 'absent.txt'),
    lambda: observe(), lambda: act('type {{PIN}} in Email'), lambda: check('Does the page say "Code"?'),
    lambda: dropdown_options('select'), lambda: search_page('Code'), lambda: read_table(),
    lambda: rows(), lambda: console(), lambda: requests(),
    lambda: find_elements('a', ['href']), lambda: get_selector_from_index('a'), lambda: save_as_pdf(),
    lambda: write_csv('rows.csv', [['{{PIN}}'], ['1']]), lambda: read_csv('rows.csv'), lambda: read_file('rows.csv'),
    lambda: ask_person('Is it {{PIN}}?'), lambda: extract('the code'), lambda: reload(),
    lambda: switch(0), lambda: navigate('about:blank'), lambda: go_back(), lambda: close(0),
]:
    try:
        print(await call())
    except Exception as error:
        print(error)
"""


def pictures_in(texts, folder):
    encoded = (it for text in texts for it in re.findall(r"(?:/9j/|iVBOR)[\w+/=]{500,}", text))
    files = (each for each in folder.rglob("*") if each.suffix in (".jpg", ".png", ".gif"))
    return [*(io.BytesIO(base64.b64decode(each)) for each in encoded), *files]


def shows_green(picture):
    red, green, _ = Image.open(picture).convert("RGB").split()
    return ImageChops.subtract(green, red).getextrema()[1] > 200


@pytest.mark.parametrize("front_end", AUDIENCES)
def test_it_is_in_no_answer_request_file_log_or_picture(
    front_end, command, site, home, warm_browser, tmp_path, monkeypatch, caplog, capfd
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    caplog.set_level(logging.DEBUG, "webtiller")
    named = {"Content-Disposition": f"attachment; filename={SECRET}.txt"}
    site.route("/file", Reply("text", headers=named))
    audience = AUDIENCES[front_end]
    outputs = (
        {"save_conversation_path": "talk", "generate_gif": "run.gif"} if audience == "agent" else {}
    )
    front_ends = FrontEnds(
        command, site.page(PAGE), use_vision=True, max_failures=99, ask_person=str, **outputs
    )
    assert {it["name"] for it in CATALOG} == {*FIELDS, "extract", "done", "read_csv", "write_csv"}

    if front_end == "cell":
        told = front_ends.cells([python(CELL), {"data": "{{PIN}}"}])
        functions = re.findall(r"^- (\w+)\(", front_ends.requests[0].system, re.M)
        assert {name for name in functions if f" {name}(" not in CELL} == {"done"}
    else:
        audiences = {audience, "agent"} if audience == "mcp" else {audience}
        offered = {
            it["name"] for it in CATALOG if audiences & set((it["to"] or "local http").split())
        }
        fields = FIELDS | OWN_FIELDS.get(audience, {})
        told = getattr(front_ends, front_end)([it for it in fields.items() if it[0] in offered])

    sent = [str(request.messages) for request in front_ends.requests]
    sent += [str(request.images) for request in front_ends.requests]
    names = [str(each) for each in tmp_path.rglob("*")]
    assert "{{PIN}}" in str(told + sent)
    assert_absent([SECRET], told, sent, names, tmp_path, caplog.text, capfd.readouterr())
    pictures = pictures_in(told + sent, tmp_path)
    assert (len(pictures) > 0, [each for each in pictures if shows_green(each)]) == (True, [])


def test_the_page_is_green_without_the_mask(page, session):
    page.open(PAGE)
    assert shows_green(io.BytesIO(session.screenshot()))
