import asyncio
import os
import subprocess
import sys

import nbformat
import pytest

import webtiller
from support.model import Model, python
from support.site import Reply


@pytest.fixture
def finished(shop, site, agent):
    replies = [
        "```js rows_js\n[...document.querySelectorAll('td:first-child')]\n  .map(cell => cell.textContent)\n```\n"
        + python(
            'names: list = []\nasync def collect():\n    """Adds\n    a page."""\n    global names\n    names = names + await evaluate(rows_js)'
        ),
        python(
            "while True:\n    await collect()\n    await click('a.next', timeout=300)\nnames = None"
        ),
        python("note = '''two\nlines'''\nimport subprocess\nopen('escaped.txt', 'w')"),
        python("def broken(:"),
        python(
            "await input_text('input', '{{key}}')\ntyped = (await observe())['elements'][0]['value']\nPath('out.json').write_text(json.dumps([names, note, typed]))\nawait done(f'{len(names)} <b>```')"
        ),
    ]
    runner = agent(Model(*replies), f"Collect {site.url}/1", sensitive_data={"key": "hunter2-Zq9"})
    assert runner.run_sync().answer == "6 <b>```"
    return runner


def run_script(agent, folder):
    folder.mkdir(exist_ok=True)
    (folder / "again.py").write_text(webtiller.session_to_python_script(agent))
    environment = os.environ | {"key": "hunter2-Zq9"}
    return subprocess.run(
        [sys.executable, "again.py"], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_the_script_gives_the_same_data(finished, files, tmp_path):
    run, again = run_script(finished, tmp_path / "again"), tmp_path / "again" / files.name
    assert (run.stderr, run.stdout) == ("", "6 <b>```\n")
    assert [path.name for path in again.iterdir()] == ["out.json"]
    assert (again / "out.json").read_text() == (files / "out.json").read_text()


@pytest.mark.parametrize(
    ("statement", "refusal"),
    [
        ("import subprocess", "No module named 'subprocess'"),
        ("import os; os.environ['key']", "KeyError"),
        ("open('again.py').read()", "there is no file"),
        ("open('../again.py', 'w')", "outside your folder"),
    ],
)
def test_a_branch_that_only_the_export_takes_is_in_the_sandbox_too(
    shop, site, agent, tmp_path, statement, refusal
):
    source = f"if await evaluate('document.title') == 'Later':\n    {statement}\nawait done('Fine')"
    runner = agent(Model(python(source)))
    assert runner.run_sync().success
    site.page("<title>Later</title>", "/1")
    assert refusal in run_script(runner, tmp_path / "again").stderr.splitlines()[-1]


def test_no_source_breaks_out_of_its_string(shop, agent, tmp_path):
    texts = ['"""', "'''", "\"\"\" '''", "\\", "\r", "\u2028é😀"]
    sources = [f"print({number}, len({text!r}))  # {text}" for number, text in enumerate(texts)]
    runner = agent(Model(*map(python, sources), python("await done('End')\nawait click('a')")))
    printed = "".join(cell.output or "" for cell in runner.run_sync().cells)
    run = run_script(runner, tmp_path / "again")
    assert (run.stderr, run.stdout, printed.count("\n")) == ("", printed + "End\n", len(texts))


def test_an_export_keeps_the_interpreter_that_was_asked_for(shop, agent, tmp_path):
    runner = agent(Model(python("import sqlite3\nawait done('Has it')")), interpreter="cpython")
    runner.run_sync()
    assert run_script(runner, tmp_path / "again").stdout == "Has it\n"


def test_a_cell_runner_keeps_downloads_and_limits_and_masks(page, site):
    site.route(
        "/a", Reply("hunter2-Zq9", headers={"Content-Disposition": "attachment; filename=a.txt"})
    )
    page.open("<a href=/a>Get</a>")
    cells = webtiller.CellRunner(
        page.session, sensitive_data={"key": "hunter2-Zq9"}, cell_cpu_seconds=0.2
    )
    cells.run("await click('a')")
    cells.run("text = await read_file('a.txt')")
    with pytest.raises(webtiller.CellError, match="TimeoutError"):
        cells.run("while True: pass")
    assert (cells.get("text"), cells.get("absent")) == ("{{key}}", None)
    with pytest.raises(webtiller.InvalidArgumentError, match="no setting approve"):
        webtiller.CellRunner(page.session, approve=print)


def test_your_own_code_can_have_a_cell_s_functions(shop):
    evaluate = webtiller.create_namespace(shop.session)["evaluate"]
    assert asyncio.run(evaluate("document.title")) == "Page 1"


def test_the_notebook_is_valid_and_its_cells_run(finished, tmp_path, monkeypatch):
    notebook = nbformat.read(
        webtiller.export_to_ipynb(finished, tmp_path / "run.ipynb"), as_version=4
    )
    nbformat.validate(notebook)
    assert notebook.cells[3].outputs[0].ename == "RuntimeError"
    assert notebook.cells[-1].source.endswith("````text\n6 <b>```\n````")
    monkeypatch.setenv("key", "hunter2-Zq9")
    monkeypatch.chdir(tmp_path)
    scope = {}
    for cell in notebook.cells[:3]:
        exec(cell.source, scope)
    scope["cells"].run("await collect()")
    assert scope["cells"].get("names") == ["Item 1.0", "Item 1.1"]
    scope["browser"].stop()


def test_ids_and_the_open_page_carry_over_into_the_script(shop, agent, tmp_path):
    source = "async def main():\n    await click('{}')\n    await done(await evaluate('document.title'))\nasyncio.run(main())"
    runner = agent(Model(lambda request: python(source.format(request.id("Next")))))
    runner.run_sync()
    (tmp_path / "again.py").write_text(webtiller.session_to_python_script(runner))
    assert (
        subprocess.check_output([sys.executable, "again.py"], cwd=tmp_path, text=True) == "Page 2\n"
    )
