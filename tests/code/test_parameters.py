"""Each parameter of CodeAgent has an effect."""

import asyncio
import json
import subprocess

import pytest

import webtiller
from support.model import Model, python
from support.providers import reply

ACCEPTED = {"reasoning": "It is done", "verdict": True}
DONE = python("await done('Finished')")


def test_the_documented_example(site, warm_browser, capsys):
    agent = webtiller.CodeAgent(
        task=f"Read {site.page('<title>Tea</title>')}",
        llm=Model(python("title = await evaluate('document.title')\nprint(title)"), DONE),
    )
    session = asyncio.run(agent.run())
    for cell in session.cells:
        print(f"Cell {cell.execution_count}: {cell.source}")
        if cell.error:
            print(f"Error: {cell.error}")
        elif cell.output:
            print(f"Output: {cell.output}")
    print(f"Variables: {list(session.namespace.keys())}")
    printed = capsys.readouterr().out
    assert printed.startswith("Cell 1: await navigate(")
    assert "Output: Tea" in printed
    assert printed.endswith("Variables: ['title']\n")
    assert (
        agent.max_steps,
        agent.max_failures,
        agent.max_validations,
        agent.use_vision,
        agent.calculate_cost,
    ) == (100, 8, 1, True, False)


def test_the_model_defaults_to_browser_uses(shop, agent, providers, monkeypatch):
    with pytest.raises(webtiller.MissingAPIKeyError, match="BROWSER_USE_API_KEY"):
        agent(None)
    monkeypatch.setenv("BROWSER_USE_API_KEY", providers.token)
    monkeypatch.setenv("BROWSER_USE_LLM_URL", providers.url("browser-use"))
    providers.script = [reply({"completion": DONE}), reply({"completion": ACCEPTED})]
    assert agent(None).run_sync().success


def test_the_browser_by_either_name(shop, agent, session):
    agent(
        Model(python("await click('~Save')"), DONE), browser=None, browser_session=session
    ).run_sync()
    assert shop.heard == [""]


@pytest.mark.parametrize("name", ["tools", "controller"])
def test_tools(shop, cells, name):
    tools = webtiller.Tools(exclude_actions=["evaluate", "write_file"])

    @tools.action("Doubles a number")
    def double(number: int, page_url: str):
        return {"twice": number * 2}

    notebook = cells(
        "got = [await double(2), await double(number=3)]",
        "await evaluate('1')",
        "open('a.txt', 'w')",
        **{name: tools},
    )
    assert notebook.namespace["got"] == [{"twice": 4}, {"twice": 6}]
    assert [cell.status for cell in notebook.cells[:3]] == ["success", "error", "error"]
    assert "double(number): Doubles" in cells.model.requests[0].system
    assert "evaluate(" not in cells.model.requests[0].system


def test_max_steps(shop, agent):
    model = Model(python("partial = [1]"))
    notebook = agent(model, max_steps=3).run_sync()
    assert (len(model.requests), notebook.success, notebook.namespace) == (
        3,
        False,
        {"partial": [1]},
    )
    assert ["about to end" in request.section("notes") for request in model.requests] == [
        False,
        True,
        True,
    ]


def test_max_failures_counts_errors_in_a_row(shop, agent):
    model = Model(python("nope"), python("pass"), python("nope"))
    notebook = agent(model, max_failures=2).run_sync()
    assert (len(model.requests), type(notebook.error)) == (4, webtiller.MaxConsecutiveFailuresError)


@pytest.mark.parametrize("most", [0, 1, 2])
def test_max_validations(shop, agent, most):
    model = Model(
        lambda request: python(f"await done('{len(request.text)}')"),
        verdicts=[{"verdict": False, "failure_reason": "Count again"}] * 5,
    )
    notebook = agent(model, max_validations=most).run_sync()
    assert (len(model.judged), len(model.requests), notebook.success) == (most, most + 1, True)
    assert ("Count again" in model.requests[-1].text) == (most > 0)


def test_a_run_that_ends_rejected_has_failed(shop, agent):
    assert (
        not agent(Model(DONE, verdicts=[{"verdict": False}]), max_validations=1, max_steps=3)
        .run_sync()
        .success
    )


@pytest.mark.parametrize("use_vision", [True, False])
def test_use_vision(shop, cells, use_vision):
    cells("pass", use_vision=use_vision)
    assert [len(request.images) for request in cells.model.requests] == [int(use_vision)] * 2


def test_page_extraction_llm(shop, cells):
    reader = Model({"found": True, "data": {"count": 2}})
    source = "got = await extract('How many?', schema={'type': 'object', 'properties': {'count': {'type': 'integer'}}})"
    assert cells(source, page_extraction_llm=reader).namespace["got"] == {"count": 2}
    assert "Item 1.1" in reader.requests[0].text


def test_file_system(shop, cells, tmp_path):
    files = webtiller.FileSystem(tmp_path / "own")
    cells("Path('sub/a.txt').write_text('hi')", file_system=files, file_system_path=None)
    assert files.display_file("sub/a.txt") == "hi"


@pytest.mark.parametrize("calculate_cost", [True, False])
def test_calculate_cost(shop, agent, providers, calculate_cost):
    providers.enable("openai")
    providers.script = [DONE, ACCEPTED]
    usage = agent("openai/gpt-4o", calculate_cost=calculate_cost).run_sync().usage
    assert (usage.total_tokens > 0, bool(usage.cost)) == (True, calculate_cost)


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [
        ({"max_validation": 1}, "nearest is max_validations"),
        ({"cell_time_out": 1}, "nearest is cell_timeout"),
        ({"max_steps": 0}, "nearest valid value is 1"),
        ({"interpreter": "pypy"}, "cpython"),
        ({"interpreter": "cpython", "cell_memory_mb": 64}, "only the sandbox"),
    ],
)
def test_a_bad_setting_fails_at_construction(keywords, advice):
    with pytest.raises(webtiller.InvalidArgumentError, match=advice):
        webtiller.CodeAgent("Do it", Model(), **keywords)


def test_a_missing_interpreter_is_named_before_the_model_is_asked(agent, tmp_path):
    with pytest.raises(webtiller.InterpreterError, match="nothing cannot run cells"):
        agent(Model(), executable=tmp_path / "nothing").run_sync()


def test_the_command_shows_cells_and_saves_a_notebook(site, providers, command, tmp_path):
    providers.enable("openai")
    providers.script = [python("print(6 * 7)"), DONE, ACCEPTED]
    arguments = [
        "code",
        "Count",
        "--url",
        site.page("Hi"),
        "--model",
        "openai/gpt-4o",
        "--notebook",
        tmp_path / "run.ipynb",
    ]
    run = subprocess.run([command, *arguments], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "Finished\n")
    assert "In [2]:\n    print(6 * 7)\n42\n" in run.stderr
    assert len(json.loads((tmp_path / "run.ipynb").read_text())["cells"]) == 5
