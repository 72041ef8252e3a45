"""What a run leaves on disk is private. A model's files last, and screenshots are swept."""

import os
from pathlib import Path

import webtiller
from support.model import Model, done


def write(name, content):
    return {"type": "write_file", "file_name": name, "content": content}


def test_a_model_s_files_outlive_the_sweep_and_all_is_private(form, run, home, tmp_path):
    tools = webtiller.Tools()

    @tools.action("Takes a note")
    async def note(file_system) -> None:
        await file_system.write_file("deep/note.txt", "Noted")

    out = tmp_path / "out"
    outputs = {"report_path": out / "a.html", "save_conversation_path": out / "a.json"}
    model = Model({"type": "note"}, write("answer.md", "42"), done())
    history = run(model, tools=tools, use_vision=True, **outputs)
    [folder], scratch = (home / "runs").iterdir(), Path(history.screenshot_paths()[0]).parent
    assert history.file_system.get_dir() == folder
    left = [folder, scratch, *folder.rglob("*"), *scratch.iterdir(), *out.iterdir()]
    assert [path for path in left if path.stat().st_mode & 0o077] == []

    for path in left:
        os.utime(path, (0, 0))
    run(Model(done()))
    assert (scratch.exists(), history.screenshots()) == (False, [None] * 3)
    assert history.file_system.list_files() == ["answer.md", "deep/note.txt"]
    assert list((home / "runs").iterdir()) == [folder]


def test_write_file_makes_no_formula(form, run):
    model = Model(write("a.csv", "name,sum\n{{who}},-2\n=1+1,3"), done())
    files = run(model, variables={"who": "@SUM(A1)"}).file_system
    assert files.display_file("a.csv") == "name,sum\n'@SUM(A1),-2\n'=1+1,3\n"
