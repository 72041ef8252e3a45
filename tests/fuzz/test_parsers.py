"""Seeded fuzzing of the parsers that are our own, through the public API.

No generated text is ever an address to open: pages come from the test's site alone.
"""

import ast
import contextlib
import csv
import io
import json
import os
import shutil

import pytest

import webtiller
from support.fuzzer import DELIMITERS, LETTERS, NUMBERS, PIECES, SCALE, cases
from support.model import Model, done, python
from webtiller import WebtillerError

# A hang ends here.
pytestmark = pytest.mark.timeout(120 + 10 * SCALE)


def test_a_panic_fails_a_case(trying):
    def panic():
        os.write(2, b"thread 'tokio-runtime-worker' panicked at src/lib.rs:1:1:\n")
        raise webtiller.BrowserError("webtiller failed (task 1 panicked); please report it")

    with pytest.raises(AssertionError, match="panicked"), trying("case", WebtillerError):
        panic()


# Replies of an Agent's model

ACTIONS = [
    {"type": "click", "id": "B1"},
    {"click": {"index": "B1"}},
    {"type": "fill", "id": "I1", "value": "Åse {{name}}", "clear_before_fill": True},
    {"input": {"index": "I1", "text": "日本", "clear": True}},
    {"type": "press_key", "key": "Control+A"},
    {"scroll": {"down": True, "pages": 0.5}},
    {"type": "scroll_down", "amount": 10},
    {"type": "click_at", "x": 1, "y": 1},
    {"type": "drag_at", "x": 1, "y": 1, "to_x": 2, "to_y": 2},
    {"type": "drag", "id": "B1", "offset_x": 5, "offset_y": 5},
    {"type": "switch_tab", "tab_index": 0},
    {"type": "search_page", "pattern": "(İ|a)+", "regex": True, "context_chars": 3},
    {"type": "find_elements", "selector": "td", "attributes": ["id"], "max_results": 2},
    {"type": "write_file", "file_name": "a.txt", "content": "é日本", "append": True},
    {"type": "read_file", "file_name": "a.txt", "start_from_char": 1},
    {"type": "replace_file", "file_name": "a.txt", "old_str": "é", "new_str": "ß"},
    {"type": "done", "success": False, "answer": "No", "files_to_display": ["a.txt"]},
]


def run_agent(session, *replies):
    tools = webtiller.Tools(exclude_actions=["goto", "goto_new_tab", "search", "evaluate_js"])
    settings = {"use_vision": False, "use_judge": False, "variables": {"name": "Bo"}}
    agent = webtiller.Agent("Do it", Model(*replies), browser=session, tools=tools, **settings)
    return agent.run_sync(len(replies) + 1)


def test_an_agent_outlives_any_reply(form, fuzz, trying):
    thoughts = {"memory": "é", "plan_update": ["a", "b"], "current_plan_item": 1}
    for _ in cases(30):
        action = fuzz.choice(ACTIONS)
        if fuzz.random() < 0.6:
            reply = f'{{"action": [{fuzz.damaged_json(action)}]}}'
        else:
            reply = fuzz.damaged_json({**thoughts, "action": [action]})
        with trying(reply):
            history = run_agent(form.session, reply, done())
            assert history.answer == "Finished" or '"done"' in reply


def test_an_answer_arrives_whole_however_the_reply_is_wrapped(form, fuzz, trying):
    wrappings = ["@", " @\n", "```json\n@\n```", "```\n@\n```"]
    for _ in cases(15):
        answer = f"a{fuzz.text()}z".replace("{{", "{ {")
        reply = json.dumps({"action": [done(answer)]}, ensure_ascii=fuzz.random() < 0.5)
        reply = fuzz.choice(wrappings).replace("@", reply)
        with trying(reply):
            assert run_agent(form.session, reply).answer == answer


# Replies of a CodeAgent's model


def run_code_agent(session, replies):
    model = Model(*replies, python("await done('Finished')"))
    limits = {"max_steps": len(replies) + 2, "max_failures": len(replies) + 1}
    return webtiller.CodeAgent(
        "Do it", model, browser=session, use_vision=False, **limits
    ).run_sync()


def test_a_code_agent_outlives_any_reply(form, fuzz, trying):
    seeds = [
        python("x = [1, {'é': (2, f'{3:>4}')}]\nprint(x)"),
        "First:\n```js rows\n() => 1\n```\n  ```py\n  print(rows)\n  ```",
        "````markdown note\n```\n日本\n```\n````\n```\nprint(note)\n```",
        "import csv, io\nfrom json import dumps as d\nasync def f():\n    return d(1)\nawait f()",
    ]
    for _ in cases(3):
        replies = [fuzz.mutated(fuzz.choice(seeds)) for _ in range(15)]
        with trying(replies):
            notebook = run_code_agent(form.session, replies)
            assert notebook.answer == "Finished"
            assert not [cell for cell in notebook.cells if "restarted" in (cell.error or "")]


def test_a_named_block_becomes_its_text(form, fuzz, trying):
    pieces = [each for each in PIECES if "\r" not in each]
    for _ in cases(2):
        texts = {f"text_{number}": fuzz.text(pieces, 12) for number in range(30)}
        fence = "`" * 40
        blocks = [f"{fence}js {name}\n{text}\n{fence}" for name, text in texts.items()]
        with trying(texts):
            notebook = run_code_agent(form.session, ["\n".join([*blocks, python("pass")])])
            assert notebook.namespace == texts


# Flows

STEPS = [
    {
        "action": {"type": "fill", "value": "Åse"},
        "element": {"role": "textbox", "name": "Name", "hints": "name", "field_name": "who"},
    },
    {
        "action": {"type": "click", "selector": "button"},
        "element": {"role": "button", "name": "Edit", "row": ["Ada"], "heading": "Order"},
        "expect": {"text": "Saved *", "page": "/order/*", "change": True},
        "optional": True,
    },
    {"action": {"type": "drag", "selector": "td", "offset_x": 1.5, "offset_y": 2}},
    {"action": {"type": "form_fill", "value": {"email": "a"}}},
    {"read": {"options": {"selector": "table"}}},
    {"read": {"instructions": "Names", "schema": {"type": "object", "required": ["a"]}}},
]
# It fails at once, so that a flow is read and given back without its other steps being taken.
STOP = {"action": {"type": "press_key", "key": "Nope"}}


def test_a_flow_is_refused_or_survives_saving_and_exports_as_python(form, fuzz, trying, tmp_path):
    path, copy, accepted = tmp_path / "flow.json", tmp_path / "copy.json", 0
    for _ in cases(200):
        task, step = json.dumps(fuzz.text()), fuzz.damaged_json(fuzz.choice(STEPS))
        text = f'{{"version": 1, "task": {task}, "steps": [{json.dumps(STOP)}, {step}]}}'
        path.write_text(fuzz.mutated(text) if fuzz.random() < 0.1 else text)
        script = None
        with trying(path.read_text(), webtiller.FileError):
            script = webtiller.flow_to_python_script(path)
        if script is None:
            continue
        accepted += 1
        with trying(path.read_text(), webtiller.InvalidArgumentError, webtiller.ModelNeededError):
            ast.parse(script)
            form.session.run_flow(path).save(copy)
            assert webtiller.flow_to_python_script(copy) == script
    assert accepted > 10


def test_a_replay_types_what_was_recorded(form, fuzz, trying, tmp_path):
    for _ in cases(6):
        text = fuzz.text(LETTERS + DELIMITERS, 10).replace("{{", "{ {")
        with trying(text):
            since = form.session.offset()
            form.session.execute(type="fill", selector="#notes", value=text)
            form.session.save_flow(tmp_path / "flow.json", since=since)
            form.js("notes.value = ''")
            assert form.session.run_flow(tmp_path / "flow.json").success
            assert form.js("notes.value") == text


# Selectors and keys

SELECTORS = [
    "#save",
    'css=td:has-text("İpek")',
    "xpath=//tr[2]/td[1]",
    "(//button)[1]",
    "~Save",
    'text="Save"',
    'role=button[name="Save"]',
    "form >> tr >> nth=1 >> text=Edit",
]


def test_a_selector_finds_an_element_or_is_refused(form, fuzz, trying):
    found = 0
    for _ in cases(100):
        selector = fuzz.mutated(fuzz.choice(SELECTORS))
        refusals = (webtiller.InvalidArgumentError, webtiller.ElementNotFoundError)
        with trying(selector, *refusals, webtiller.WebtillerTimeoutError):
            assert form.session.execute(type="hover", selector=selector, timeout=30).success
            found += 1
    assert found >= 2


def test_a_quoted_text_selects_exactly_that_text(form, fuzz, trying):
    pieces = [each for each in LETTERS + DELIMITERS if each != " "] + [">>", "nth=0"]
    for _ in cases(20):
        text = fuzz.text(pieces)
        quoted = json.dumps(text, ensure_ascii=False)
        form.js(f"save.textContent = {quoted}")
        with trying(text):
            form.session.execute(type="click", selector=f"form >> text={quoted}", timeout=5000)
            assert form.js("heard.splice(0)") == ["saved"]


@pytest.mark.parametrize(
    "selector", ['text="' + "\\a" * 40, "button >> nth=last"], ids=["unclosed", "nth"]
)
def test_a_malformed_selector_neither_hangs_the_page_nor_matches(form, selector):
    with pytest.raises((webtiller.InvalidArgumentError, webtiller.ElementNotFoundError)):
        form.session.execute(type="hover", selector=selector, timeout=1000)


def test_a_chord_is_pressed_whole_and_released_or_not_at_all(page, fuzz, trying):
    page.open(
        """<script>for (const type of ['keydown', 'keyup'])
        on(window, type, event => (event.preventDefault(), hear(type)))</script>"""
    )
    names = ["Control", "shift", "Alt", "ArrowDown", "esc", "KeyB", "Digit7", "Space", "é", "🙂"]
    for _ in cases(100):
        keys = fuzz.choices(names, k=fuzz.randint(1, 4))
        chord = "+".join(keys)
        is_valid = fuzz.random() < 0.2
        chord = chord if is_valid else fuzz.choice([fuzz.mutated(chord), fuzz.choice(PIECES)])
        with trying(chord):
            try:
                page.session.execute(type="press_key", key=chord)
            except webtiller.InvalidArgumentError:
                assert (is_valid, page.heard) == (False, [])
                continue
            heard = page.js("heard.splice(0)")
            count = len(keys) if is_valid else max(len(heard) // 2, 1)
            assert heard == ["keydown"] * count + ["keyup"] * count


# Domain patterns

# Chromium itself resolves every name under `localhost` to loopback.
HOSTS = ["shop", "www.shop", "a.b.shop", "myshop", "shop.other", "wwwshop"]


def test_a_domain_pattern_allows_its_own_hosts_and_no_lookalike(warm_browser, site, fuzz, trying):
    site.page("Hello", "/docs")
    for _ in cases(5):
        scheme = fuzz.choice(["", "http://", "HTTP*://", "*://"])
        below = fuzz.choice(["", "*.", "."])
        name = fuzz.choice(["shop.localhost", "SHOP.localhost.", "ｓｈｏｐ。localhost"])
        port = fuzz.choice(["", ":*", f":{site.port}"])
        pattern = f"{scheme}{below}{name}{port}{fuzz.choice(['', '/', '/*', '/docs/*'])}"
        with trying(pattern):
            expected = HOSTS[:3] if below else HOSTS[:2]
            assert reached(site, allowed_domains=[pattern]) == expected


def test_a_damaged_domain_pattern_is_refused_or_allows_no_more(warm_browser, site, fuzz, trying):
    site.page("Hello", "/docs")
    allowing = 0
    for _ in cases(20):
        # With both ends damaged, next to no pattern would allow anything.
        ends = [fuzz.choice(["", "http://"]), fuzz.choice(["", f":{site.port}", "/docs"])]
        damaged = fuzz.randrange(2)
        ends[damaged] = fuzz.mutated(ends[damaged])
        pattern = "shop.localhost".join(ends)
        with trying(pattern, webtiller.InvalidArgumentError):
            hosts = reached(site, allowed_domains=[pattern])
            assert set(hosts) <= set(HOSTS[:3])
            allowing += bool(hosts)
    assert allowing >= 2


def reached(site, **policy):
    site.requests.clear()
    with webtiller.Session(**policy) as session:
        for host in HOSTS:
            with contextlib.suppress(webtiller.DomainNotAllowedError):
                session.execute(type="goto", url=f"http://{host}.localhost:{site.port}/docs")
    return [each.headers["host"].split(".localhost")[0] for each in site.requests_to("/docs")]


# Instructions

INSTRUCTIONS = [
    "click Save",
    'type "Åse, Jr" in the name field and press Enter',
    "Name: {{name}}",
    "set Date to 9 March 2031",
    "set Size to 40",
    "choose Türkiye as the country, then uncheck Gift",
    "click the 2nd Edit button",
    "edit İpek",
    "type 7 in the field after Name",
    "press Control+A",
    "scroll down 3 pages",
    "wait 2 seconds",
]
QUESTIONS = ['Does the page say "İpek"?', "Is Gift checked?", "Is there a Save button?"]


def test_an_instruction_proposes_only_what_is_on_the_page(form, fuzz, trying):
    ids = {None, *(element.id for element in form.session.observe().elements)}
    proposed = 0
    for _ in cases(40):
        instruction = fuzz.mutated(fuzz.choice(INSTRUCTIONS))
        with trying(instruction, webtiller.InvalidArgumentError, webtiller.NoActionFoundError):
            result = form.session.act(instruction, variables={"name": "Bo"}, dry_run=True)
            assert result.status in ("proposed", "done")
            assert (result.action and result.action.to_dict().get("id")) in ids
            proposed += result.status == "proposed"
    assert proposed >= 10
    assert form.js("[heard, $('#name').value]") == [[], ""]


def test_a_quoted_value_is_typed_as_it_stands(form, fuzz, trying):
    pieces = [*LETTERS, *NUMBERS[:5], *",;:.()'", " in ", " and click Save", " then ", " to "]
    for _ in cases(30):
        value = f"a{fuzz.text(pieces)}z"
        with trying(value):
            result = form.session.act(f'type "{value}" in Notes', dry_run=True)
            assert (result.element.name, result.value) == ("Notes", value)


def test_a_question_gets_a_probability_or_is_declined(form, fuzz, trying):
    checked = chosen = 0
    for _ in cases(20):
        question = fuzz.mutated(fuzz.choice(QUESTIONS))
        choice = fuzz.choice(["Which country is selected?", "What kind of page is this?"])
        choice = fuzz.choice([choice, fuzz.mutated(choice)])
        options = [fuzz.choice(["Norway", fuzz.mutated("Norway")]), fuzz.text()]
        declined = (webtiller.InvalidArgumentError, webtiller.ModelNeededError)
        with trying(question, *declined):
            assert 0 <= form.session.check(question) <= 1
            checked += 1
        with trying((choice, options), *declined):
            assert form.session.choose(choice, options).choice in options
            chosen += 1
    assert checked >= 2
    assert chosen >= 4


# Tables


@pytest.fixture
def batch(warm_browser, tmp_path):
    """Gives the rows that a batch read. Each fails at its first step, which needs no page."""
    flow, table, output = tmp_path / "flow.json", tmp_path / "table", tmp_path / "out.jsonl"
    fill = {"action": {"type": "fill", "selector": "input", "value": "{{code}} {{name}}"}}
    flow.write_text(json.dumps({"version": 1, "steps": [STOP, fill]}))

    def read(saved):
        for each in tmp_path.glob("out.*"):
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        table.write_bytes(saved)
        summary = webtiller.run_batch(flow, table, output, concurrency=2)
        lines = [json.loads(line) for line in output.read_bytes().splitlines()]
        assert [line["row"] for line in lines] == list(range(1, summary.rows + 1))
        return [line["input"] for line in lines]

    return read


def saved_table(fuzz, rows):
    if fuzz.random() < 0.2:
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    text = io.StringIO()
    quoting = fuzz.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.DictWriter(text, rows[0], delimiter=fuzz.choice(",;\t|"), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def test_a_table_is_read_as_it_was_written(batch, fuzz, trying):
    for _ in cases(4):
        rows = [{"code": f"0{fuzz.text()}", "name": fuzz.text(), "é": fuzz.text()} for _ in "12"]
        saved = saved_table(fuzz, rows).encode(fuzz.choice(["utf-8", "utf-8-sig", "utf-16"]))
        with trying(saved):
            assert batch(saved) == rows


def test_a_damaged_table_is_refused_or_gives_every_row_its_columns(batch, fuzz, trying):
    rows = [{"code": "007", "name": 'Åse "Jr", 日本'}]
    accepted = 0
    for _ in cases(12):
        text = fuzz.choice(["", "", "sep=;\n", "Title\n"]) + saved_table(fuzz, rows)
        saved = fuzz.mutated(text).encode()[: fuzz.choice([None, None, -3])]
        with trying(saved, webtiller.FileError):
            read = batch(saved)
            assert read
            assert all(row.keys() == read[0].keys() and len(row) >= 2 for row in read)
            accepted += 1
    assert accepted >= 2


def test_no_column_is_lost_to_a_name_made_for_another(batch):
    [row] = batch(b"code,name,a,a,a_4\n1,2,3,4,5\n")
    assert list(row.values()) == ["1", "2", "3", "4", "5"]
