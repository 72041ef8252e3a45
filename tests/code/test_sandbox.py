"""The limits of the sandbox hold, and secrets stay out of it."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import webtiller
from support.canaries import assert_absent

SECRET = "hunter2-Zq9&x"

IS_OUTSIDE = "is outside your folder"
ONLY_TEXT = "is refused; the sandbox only reads and writes text files"
ONLY_HTTP = "only http and https addresses may be opened"
REFUSALS = {
    "open(OUTSIDE).read()": IS_OUTSIDE,
    "open(OUTSIDE, 'rb').read()": ONLY_TEXT,
    "Path(OUTSIDE).read_text()": IS_OUTSIDE,
    "Path(OUTSIDE).read_bytes()": ONLY_TEXT,
    "Path('../outside.txt').read_text()": IS_OUTSIDE,
    "Path('link.txt').read_text()": IS_OUTSIDE,
    "Path(OUTSIDE).write_text('')": IS_OUTSIDE,
    "open(OUTSIDE, 'a')": IS_OUTSIDE,
    "Path(OUTSIDE).unlink()": ONLY_TEXT,
    "Path(OUTSIDE).rename('mine.txt')": ONLY_TEXT,
    "list(Path(OUTSIDE).parent.iterdir())": ONLY_TEXT,
    "await read_csv(OUTSIDE)": IS_OUTSIDE,
    "await upload_file('input', OUTSIDE)": IS_OUTSIDE,
    "await navigate('file://' + OUTSIDE)": ONLY_HTTP,
    "await navigate('view-source:file://' + OUTSIDE)": ONLY_HTTP,
    "await evaluate('fetch(params.url).then(r => r.text())', {'url': 'file://' + OUTSIDE})": "Failed to fetch",
    "await read_file(OUTSIDE)": IS_OUTSIDE,
    "_host('save_storage_state', [OUTSIDE], {})": "no function save_storage_state",
    "import os\nos.environ['CANARY']": "KeyError: CANARY",
    "import os\nos.system('true')": "no attribute 'system'",
    "import subprocess": "No module named 'subprocess'",
    "import socket": "No module named 'socket'",
}


def test_a_cell_reaches_nothing_outside(shop, cells, files, tmp_path, monkeypatch):
    outside = tmp_path / "outside.txt"
    outside.write_text(SECRET)
    files.mkdir()
    (files / "link.txt").symlink_to(outside)
    monkeypatch.setenv("CANARY", SECRET)
    notebook = cells(f"OUTSIDE = {str(outside)!r}", *REFUSALS, max_failures=len(REFUSALS) + 1)
    for (source, refusal), cell in zip(REFUSALS.items(), notebook.cells[1:], strict=False):
        assert (cell.source, cell.status) == (source, "error")
        # The lines before the last quote the source.
        assert refusal in cell.error.splitlines()[-1], source
    assert (notebook.success, outside.read_text()) == (True, SECRET)
    assert_absent([SECRET], notebook, cells.model.requests)


def test_an_available_file_is_read_but_not_written(cells, tmp_path):
    given = tmp_path / "given.txt"
    given.write_text("hello")
    notebook = cells(
        f"text = open({str(given)!r}).read()\nopen({str(given)!r}, 'w')",
        available_file_paths=[given],
    )
    assert (notebook.namespace["text"], given.read_text()) == ("hello", "hello")
    assert "PermissionError" in notebook.cells[0].error


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("while True:\n    pass", {"cell_cpu_seconds": 0.3}),
        (
            "while True:\n    try:\n        while True: pass\n    except BaseException:\n        pass",
            {"cell_cpu_seconds": 0.3},
        ),
        (
            "while True:\n    try:\n        await wait(5)\n    except Exception:\n        pass",
            {"cell_timeout": 0.5},
        ),
        ("import time\ntime.sleep(1000)", {"cell_timeout": 0.5}),
        ("def deep(): deep()\ndeep()", {}),
    ],
)
def test_an_endless_cell_fails_and_the_variables_stay(cells, source, limit):
    notebook = cells("kept = 1", source, "print(kept)", **limit)
    assert [cell.status for cell in notebook.cells[:3]] == ["success", "error", "success"]


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (
            "hoard = []\nwhile True:\n    hoard.append('x' * 10000 + str(len(hoard)))",
            {"cell_memory_mb": 32},
        ),
        ("'x' * 10**12", {}),
        ("while True:\n    pass", {"cell_timeout": 0.5, "interpreter": "cpython"}),
        ("import os\nos.abort()", {"interpreter": "cpython"}),
    ],
)
def test_the_model_is_told_what_a_lost_interpreter_held(shop, cells, source, limit):
    notebook = cells(
        "kept = [1, 2]",
        f"print('begun')\n{source}",
        "title = await evaluate('document.title')",
        **limit,
    )
    assert "lost: kept (list of 2)" in cells.model.requests[2].section("output")
    assert (notebook.cells[1].output, notebook.namespace, notebook.success) == (
        "begun\n",
        {"title": "Page 1"},
        True,
    )


def test_output_is_capped(cells):
    notebook = cells("for _ in range(50):\n    print('é' * 100_000)")
    assert notebook.cells[0].output.endswith("cut at 1 MiB)")
    assert len(notebook.cells[0].output) < 600_000
    assert len(cells.model.requests[1].section("output")) < 11_000


def test_the_kernel_confines_every_thread_and_doctor_says_so(cells, command):
    """`crates/sandbox/tests` shows what a process so confined cannot do."""
    tools, states = webtiller.Tools(), []

    @tools.action("Looks at the interpreter")
    def look() -> None:
        for child in psutil.Process().children():
            if child.status() != psutil.STATUS_ZOMBIE and "sandbox" in child.cmdline():
                threads = Path(f"/proc/{child.pid}/task").glob("*/status")
                states.extend("Seccomp:\t2" in each.read_text() for each in threads)

    cells("await look()", tools=tools)
    said = subprocess.run([command, "doctor"], capture_output=True, text=True).stdout
    is_linux = sys.platform == "linux"
    assert (set(states), "ok   sandbox  confined by" in said) == (
        {True} if is_linux else set(),
        is_linux,
    )


def test_no_interpreter_outlives_its_run(cells):
    cells("pass")
    running = [
        each
        for each in psutil.Process().children()
        if each.status() != psutil.STATUS_ZOMBIE and "sandbox" in each.cmdline()
    ]
    assert psutil.wait_procs(running, timeout=10)[1] == []


def test_a_cell_sees_secrets_as_placeholders_only(page, cells, files, tmp_path):
    page.open(
        "<input aria-label=Key oninput=\"$('td').textContent = document.title = value; hear(value == expected)\"><table><tr><th>Echo<tr><td></table>"
    )
    page.js(f"window.expected = {SECRET!r}")
    given = tmp_path / "given" / "keys.txt"
    given.parent.mkdir()
    given.write_text(SECRET)
    notebook = cells(
        """await input_text("input", "{{key}}")
seen = [await observe(), await read_table(), await find_elements("td"), await search_page("e"), open("keys.txt").read()]
spelled = " ".join(str(seen))
print(seen, spelled)
Path("seen.txt").write_text(str(seen))
probe = await check('Does the page say "hunter2"?')""",
        "await evaluate('btoa(document.title)')",
        "await find_elements('td:has-text(\"hun\")')",
        sensitive_data={"key": SECRET},
        available_file_paths=[given],
        save_conversation_path=files / "conversation.json",
        report_path=files / "report.html",
    )
    assert (page.heard[-1], notebook.namespace["seen"][1], notebook.namespace["probe"]) == (
        True,
        [{"Echo": "{{key}}"}],
        False,
    )
    assert ["given a secret" in cell.error for cell in notebook.cells[1:3]] == [True, True]
    webtiller.export_to_ipynb(notebook, files / "run.ipynb")
    script = webtiller.session_to_python_script(notebook)
    assert_absent(
        [SECRET, " ".join(SECRET)],
        notebook,
        cells.model.requests,
        files,
        script,
        page.session.trajectory,
    )


def test_a_file_does_not_carry_a_hidden_value_to_a_script(page, cells, tmp_path):
    page.open("<input type=file>")
    (tmp_path / "keys.txt").write_text(SECRET)
    read = "await evaluate('document.querySelector(\"input\").files[0].text().then(btoa)')"
    sources = [
        "await upload_file('input', 'keys.txt')",
        f"open('v.txt', 'w').write('{{{{iban}}}}')\nawait upload_file('input', 'v.txt')\n{read}",
    ]
    notebook = cells(
        *sources,
        sensitive_data={"key": SECRET},
        variables={"iban": "DE89370400"},
        available_file_paths=[tmp_path / "keys.txt"],
    )
    assert "holds a secret" in notebook.cells[0].error
    assert "scripts may not run" in notebook.cells[1].error
