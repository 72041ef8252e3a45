"""What a cell can do, and what the model and the caller learn of it."""

import json

import pytest
from pydantic import BaseModel

import webtiller
from support.model import Model, python
from support.snapshots import assert_snapshot

both = pytest.mark.parametrize("interpreter", ["sandbox", "cpython"])


@both
def test_a_loop_collects_every_page_and_the_notebook_is_filled(shop, cells, files, interpreter):
    collect = """rows = []
while True:
    rows += await read_table()
    if not await find_elements("a.next"):
        break
    await click("a.next")
print(len(rows))"""
    notebook = cells(
        collect, "await write_csv('out.csv', rows)\ncount: int = len(rows)", interpreter=interpreter
    )
    first, *_, last = notebook.cells
    assert (first.source, first.output, first.status, first.error, first.execution_count) == (
        collect,
        "6\n",
        "success",
        None,
        1,
    )
    assert "Title: Page 3" in first.browser_state
    assert (last.cell_type, notebook.current_execution_count, notebook.success) == (
        "markdown",
        3,
        True,
    )
    assert len({cell.id for cell in notebook.cells}) == 4
    assert sorted(notebook.namespace) == ["count", "rows"]
    assert notebook.namespace["rows"][5] == {"Name": "Item 3.1", "Price": "1,50"}
    assert (files / "out.csv").read_text().startswith('Name,Price\nItem 1.0,"0,50"\n')


def test_the_prompt(shop, cells):
    cells("names = [1, 2]\nawait input_text('I1', 'Ada')\nprint('typed')\nnames[5]")
    request = cells.model.requests[1]
    assert_snapshot("cell.txt", f"{request.system}\n\n{request.text}")


@both
@pytest.mark.parametrize(
    "source",
    [
        "undefined",
        "undefined()",
        "await click('B999')",
        "await click()",
        "await act('click Launch rocket')",
        "await evaluate('nope()')",
    ],
)
def test_a_failed_cell_keeps_its_output_and_variables(shop, cells, source, interpreter):
    notebook = cells(f"kept = 1\nprint('before')\n{source}", "print(kept)", interpreter=interpreter)
    failed, after = notebook.cells[:2]
    assert (failed.status, failed.output, after.output) == ("error", "before\n", "1\n")
    assert "line 3" in failed.error
    assert failed.error in cells.model.requests[1].section("output")


def test_the_browser_functions(shop, cells, site):
    notebook = cells(f"""
field = (await observe())["elements"][0]["id"]
await input_text(index=field, text="Ada")
click("~Save")
selector = await get_selector_from_index(field)
typed = await evaluate("document.querySelector(params.css).value", {{"css": selector}})
await act("type Bob in the name field and click Save")
answers = [await check('Does the page say "Item 1.0"?'), await check('Does the page say "Item 9"?')]
passages = await search_page("Item 1.1", context_chars=0)
await navigate("{site.url}/2", new_tab=True)
await close(1)
await asyncio.gather(wait(0), asyncio.sleep(0.01))
""")
    assert (notebook.cells[0].error, shop.heard) == (None, ["Ada", "Bob"])
    assert [notebook.namespace[name] for name in ("typed", "answers", "passages")] == [
        "Ada",
        [True, False],
        ["Item 1.1"],
    ]


@pytest.mark.parametrize(
    "code",
    [
        "params.a",
        "return params.a",
        "const b = params.a; return b;",
        "(function(){ return params.a })()",
        "(p) => p.a",
        "async function (params) { return params.a };",
        "return await Promise.resolve(params.a)",
    ],
)
def test_evaluate_takes_variables_however_it_is_written(shop, cells, code):
    text = "'); alert(1) `${x}` \\ \u2028"
    assert (
        cells(f"got = await evaluate({code!r}, variables={{'a': {text!r}}})").namespace["got"]
        == text
    )


def test_named_blocks_become_variables_and_python_blocks_stop_at_an_error(shop, agent):
    reply = 'Here:\n````md report\nsay "hi"\n```\n````\n```js\ndocument.title\n```\n```bash\nls\n```\n```python\ntitle\n= 1\n```\n```python\nskipped = 1\n```'
    notebook = agent(
        Model(reply, "```\ntitle = await evaluate(js)\n```", "await done(report)")
    ).run_sync()
    assert notebook.namespace == {
        "report": 'say "hi"\n```',
        "js": "document.title",
        "bash": "ls",
        "title": "Page 1",
    }
    assert notebook.answer == 'say "hi"\n```'


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "no Python"),
        ("```python\nawait click('~Save')", "not closed"),
        (python("await click('~Save')\n" * 200), "repeats"),
    ],
)
def test_an_unusable_reply_runs_nothing(shop, agent, reply, cause):
    model = Model(reply)
    notebook = agent(model, max_failures=2).run_sync()
    assert (shop.heard, len(model.requests), notebook.success) == ([], 2, False)
    assert cause in model.requests[1].section("output")


def test_done_does_not_count_in_a_cell_that_fails(shop, cells):
    assert cells("await done('Early')\n1 / 0").answer == "Finished"


@both
def test_csv_and_json_files_are_read_and_written(shop, cells, files, tmp_path, interpreter):
    given = tmp_path / "given.csv"
    given.write_text("Stock;\r\nname;count\r\nTea;007\r\n;\r\nRice;2\r\n", "utf-8-sig")
    notebook = cells(
        f"""import csv, json
from io import (
    StringIO)
stock = await read_csv({str(given)!r})
with open("copy.csv", "w", newline="", encoding="utf-8") as file:
    writer = csv.DictWriter(file, fieldnames=["name", "count"])
    writer.writeheader()
    writer.writerows(stock + [{{"name": 'a,"b"\\nc'}}])
with open("copy.csv", newline="") as file:
    again = [row for row in csv.DictReader(file)]
Path("stock.json").write_text(json.dumps(stock), encoding="utf-8")
await write_csv("safe.csv", [["a", "b"], ["=1+1", -2]])
text = await file_system.read_file("safe.csv")""",
        available_file_paths=[given],
        interpreter=interpreter,
    )
    stock = [{"name": "Tea", "count": "007"}, {"name": "Rice", "count": "2"}]
    assert notebook.cells[0].error is None
    assert notebook.namespace["again"] == [*stock, {"name": 'a,"b"\nc', "count": ""}]
    assert json.loads((files / "stock.json").read_text()) == stock
    assert notebook.namespace["text"] == "a,b\n'=1+1,-2\n"


def test_cpython_has_every_module(shop, cells):
    source = "import random, sqlite3\nversion = sqlite3.sqlite_version"
    assert "ModuleNotFoundError" in cells(source).cells[0].error
    assert cells(source, interpreter="cpython").namespace["version"].startswith("3")


def test_an_answer_is_held_to_its_format(shop, agent):
    class Count(BaseModel):
        count: int

    model = Model(python("await done({'count': 'x'})"), python("await done({'count': 2})"))
    runner = agent(model, output_model_schema=Count)
    runner.run_sync()
    assert runner.history.structured_output == Count(count=2)
    assert '"count"' in model.requests[0].section("given")


def test_each_call_can_be_refused(shop, cells):
    notebook = cells(
        "await click('B1')",
        "await act('click Save')",
        "await click('button')",
        approve=lambda action, element: element and element.name,
    )
    assert shop.heard == []
    assert all("not approve this action: Save" in cell.error for cell in notebook.cells[:3])


def test_a_run_is_stopped_within_a_cell(shop, agent):
    tools = webtiller.Tools()

    @tools.action("Stops")
    def halt():
        runner.stop()

    runner = agent(
        Model(
            python(
                "kept = 1\nwhile True:\n    try:\n        await halt()\n    except BaseException:\n        pass"
            )
        ),
        tools=tools,
    )
    notebook = runner.run_sync()
    assert (type(notebook.error), notebook.namespace) == (webtiller.StoppedError, {"kept": 1})


@both
def test_common_python_gives_the_same_in_either_interpreter(shop, cells, interpreter):
    expressions = [
        r"re.sub(r'(\d+)', r'\1px', 'é12')",
        r"re.compile(r'([a-z])(?P<up>[A-Z])').sub(r'\1_\g<up>\n', 'fooBarBaz', count=1)",
        r"re.sub('a', lambda found: found.group(0) * 2, 'Aa', flags=re.I)",
        r"re.split(r'(\d+)', 'a1b')",
        r"bool(re.match(r'\d+$', '12\n'))",
        "sum(each > 1 for each in [1, 2, 3])",
        "next((each for each in [1, 2] if each > 1), None)",
        "json.load(open('a.json'))",
    ]
    source = f"with open('a.json', 'w') as file:\n    json.dump([1], file, indent=2)\ngot = [{', '.join(expressions)}]"
    notebook = cells(source, interpreter=interpreter)
    assert (notebook.cells[0].error, notebook.namespace.get("got")) == (
        None,
        ["é12px", "foo_B\narBaz", "AAaa", ["a", "1", "b"], True, 2, 2, [1]],
    )


def test_nothing_is_done_after_done(shop, agent):
    notebook = agent(
        Model(
            python(
                "await done('No rows', success=False)\nawait click('~Save')\nawait done('Saved')"
            )
        )
    ).run_sync()
    assert (notebook.success, notebook.answer, notebook.cells[0].error, shop.heard) == (
        False,
        "No rows",
        None,
        [],
    )


def test_what_write_csv_writes_read_csv_reads(shop, cells):
    rows = [{"name": text} for text in ["a; b", "c; d", "=1+1", "-5.2%", "+44 20 7946"]]
    assert (
        cells(f"await write_csv('a.csv', {rows})\nagain = await read_csv('a.csv')").namespace[
            "again"
        ]
        == rows
    )


def test_large_data_comes_whole(page, cells):
    page.open(f"<p>{'word ' * 3000}</p><select><option>A<option>B</select>")
    source = "text = (await find_elements('p'))[0]['text']\nrows = [{'n': n} for n in range(100_000)]\nlabels = await dropdown_options('select')"
    found = cells(source, cell_memory_mb=64).namespace
    assert (len(found["text"]), len(found["rows"]), found["labels"]) == (
        14_999,
        100_000,
        ["A", "B"],
    )


@both
def test_data_that_is_nested_too_deeply_is_refused(shop, cells, interpreter):
    source = (
        "deep = 1\nfor _ in range(120):\n    deep = [deep]\nawait evaluate('1', {'deep': deep})"
    )
    assert "nested over 100" in cells(source, interpreter=interpreter).cells[0].error


def test_no_flow_is_saved_across_calls_that_were_not_recorded(shop, cells, session, tmp_path):
    assert cells("for _ in range(1002):\n    await evaluate('1')").success
    with pytest.raises(webtiller.InvalidArgumentError, match="more calls than are recorded"):
        session.save_flow(tmp_path / "flow.json")


def test_no_way_of_writing_a_table_makes_a_formula(shop, cells, files):
    notebook = cells(
        """from io import StringIO
row, text = ["=1+1", " @a", "-2", -1e-09, "b"], StringIO()
csv.writer(text, delimiter=":").writerow(row)
written = text.getvalue()
again = list(csv.reader(StringIO(written), delimiter=":"))
with open("plain.csv", "w") as file:
    for piece in ["a;b\\n", "2024", "-05-01;", "=1+1", "\\n"]:
        file.write(piece)
with open("numbers.csv", "w") as file:
    csv.writer(file).writerow(row)"""
    )
    assert notebook.namespace["written"] == "'=1+1:' @a:-2:-1e-09:b\r\n"
    assert notebook.namespace["again"] == [["=1+1", " @a", "-2", "-1e-09", "b"]]
    assert (files / "plain.csv").read_text() == "a;b\n2024-05-01;'=1+1\n"
    assert (files / "numbers.csv").read_text() == "'=1+1,' @a,-2,-1e-09,b\n"
