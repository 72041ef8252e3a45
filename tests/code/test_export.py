import ast
import asyncio
import os
import subprocess
import sys

import nbformat
import pytest

import webtiller
from support.model import Model, python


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


def test_the_script_gives_the_same_data(finished, files, tmp_path):
    (tmp_path / "again.py").write_text(webtiller.session_to_python_script(finished))
    run = subprocess.run(
        [sys.executable, "again.py"],
        cwd=tmp_path,
        env=os.environ | {"key": "hunter2-Zq9"},
        capture_output=True,
        text=True,
    )
    assert (run.stderr, run.stdout) == ("", "6 <b>```\n")
    assert (tmp_path / "out.json").read_text() == (files / "out.json").read_text()
    assert not (tmp_path / "escaped.txt").exists()


def test_the_notebook_is_valid_and_its_cells_run(finished, tmp_path, monkeypatch):
    notebook = nbformat.read(
        webtiller.export_to_ipynb(finished, tmp_path / "run.ipynb"), as_version=4
    )
    nbformat.validate(notebook)
    assert notebook.cells[3].outputs[0].ename == "RuntimeError"
    assert notebook.cells[-1].source.endswith("````text\n6 <b>```\n````")
    monkeypatch.setenv("key", "hunter2-Zq9")
    scope = {}
    for source in [
        *(cell.source for cell in notebook.cells[:3]),
        "await collect()\nbrowser.session.stop()",
    ]:
        if pending := eval(compile(source, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope):
            asyncio.run(pending)
    assert scope["names"] == ["Item 1.0", "Item 1.1"]


def test_ids_and_the_open_page_carry_over_into_the_script(shop, agent, tmp_path):
    source = "async def main():\n    await click('{}')\n    await done(await evaluate('document.title'))\nasyncio.run(main())"
    runner = agent(Model(lambda request: python(source.format(request.id("Next")))))
    runner.run_sync()
    (tmp_path / "again.py").write_text(webtiller.session_to_python_script(runner))
    assert (
        subprocess.check_output([sys.executable, "again.py"], cwd=tmp_path, text=True) == "Page 2\n"
    )
