"""The built-in tools, the user's own, and what a model may not do."""

import base64
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

import webtiller
from support.canaries import assert_absent
from support.model import WAIT, Model, done, on
from support.site import Reply
from webtiller import ActionResult, Tools


@pytest.fixture
def outcome(run):
    """The result of the last of some actions, each in a step of its own."""

    def outcome_of(*actions, **keywords):
        return run(Model(*actions, done()), **keywords).history[-2].result[-1]

    return outcome_of


def test_browser_uses_names_work(page, site, run):
    page.open(
        "<input aria-label=Name value=A onkeydown=hear(event.key)><select aria-label=Size><option>S<option>M</select><p style=height:3000px>"
    )
    name, size = page.find("Name").id, page.find("Size").id
    actions = [
        {"input": {"index": name, "text": "da", "clear": False}}, {"send_keys": {"keys": "Escape"}},
        {"select_dropdown": {"index": size, "text": "M"}}, {"scroll": {"down": True, "pages": 0.5}}, {"wait": {"seconds": 0.01}},
        {"navigate": {"url": site.page("New"), "new_tab": True}}, {"switch": {"tab_id": 0}}, {"close": {"tab_id": 1}},
        {"evaluate": {"code": "[$('input').value, $('select').value, scrollY, heard.at(-1)].join()"}}, {"done": {"text": "Yes"}},
    ]  # fmt: skip
    history = run(Model(*({"action": [action]} for action in actions)))
    assert history.extracted_content()[-2:] == ["Ada,M,350,Escape", "Yes"]
    assert len(page.session.observe().tabs) == 1


def test_the_reading_tools_see_the_whole_page(page, outcome):
    options = "".join(f"<option>Size {number}" for number in range(30))
    page.open(
        f"<select aria-label=Size>{options}</select><p style=height:9000px>Top</p><a href=/a>The <b>rare</b> bird_s</a> costs 12 kr"
    )
    assert outcome(on("dropdown_options", "Size")).extracted_content.endswith("Size 29")
    assert (
        "costs 12"
        in outcome({"type": "search_page", "pattern": "the RARE bird_s"}).extracted_content
    )
    assert (
        outcome(
            {"type": "search_page", "pattern": r"\d+ kr", "regex": True, "context_chars": 0}
        ).extracted_content
        == "12 kr"
    )
    assert (
        '"href":"/a"'
        in outcome(
            {"type": "find_elements", "selector": "a", "attributes": ["href"]}
        ).extracted_content
    )
    assert outcome({"type": "find_text", "text": "rare bird"}).error is None
    assert page.js("scrollY") > 8000


def test_long_content_is_shown_once(form, run):
    model = Model({"type": "evaluate_js", "code": "'ab'.repeat(2000)"}, WAIT, done())
    run(model)
    assert ["ab" * 2000 in request.text for request in model.requests] == [False, True, False]


def test_files_are_written_read_and_kept(form, run, tmp_path):
    files = webtiller.FileSystem(tmp_path)
    write = {"type": "write_file", "file_name": "notes/a.md"}
    model = Model(
        [write | {"content": "one {{who}}"}, write | {"content": "two", "append": True}],
        [
            {"type": "replace_file", "file_name": "notes/a.md", "old_str": "two", "new_str": "2"},
            {"type": "read_file", "file_name": "notes/a.md"},
        ],
        [{"type": "save_as_pdf"}, {"type": "screenshot", "file_name": "shot"}],
        done() | {"files_to_display": ["page.pdf"]},
    )
    history = run(model, file_system=files, variables={"who": "Ada Byron"}, use_vision="auto")
    assert files.display_file("notes/a.md") == "one Ada Byron\n2\n"
    assert "one {{who}}\n  2" in model.requests[2].text
    assert files.list_files() == ["notes/a.md", "page.pdf", "shot.png"]
    assert Path(history.action_results()[-1].attachments[0]).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "name", ["../private.txt", "{outside}", "link.txt", "up/private.txt", "a/../../private.txt"]
)
def test_file_tools_stay_in_their_folder(page, outcome, tmp_path, name):
    page.open("<input type=file aria-label=Photo>")
    outside, folder = tmp_path / "private.txt", webtiller.FileSystem(tmp_path).get_dir()
    outside.write_text("private")
    folder.mkdir()
    (folder / "link.txt").symlink_to(outside)
    (folder / "up").symlink_to(tmp_path)
    name = name.format(outside=outside)
    for action in [
        {"type": "read_file", "file_name": name},
        {"type": "write_file", "file_name": name, "content": "x"},
        on("upload_file", "Photo", file_path=name),
    ]:
        assert "outside your folder" in outcome(action, file_system_path=tmp_path).error
    assert (outside.read_text(), page.js("$('input').files.length")) == ("private", 0)


def test_available_files_and_downloads_are_read_but_not_written(page, site, outcome, tmp_path):
    site.route(
        "/list.csv", Reply("a,b", headers={"Content-Disposition": "attachment; filename=list.csv"})
    )
    page.open("<input type=file aria-label=Photo><a href=/list.csv>Export</a>")
    path = tmp_path / "cv.txt"
    path.write_text("Résumé", "utf-16")
    given = {"available_file_paths": [path]}
    assert (
        outcome({"type": "read_file", "file_name": str(path)}, **given).extracted_content
        == "Résumé"
    )
    assert outcome({"type": "write_file", "file_name": str(path), "content": ""}, **given).error
    outcome(on("upload_file", "Photo", file_path="cv.txt"), **given)
    assert page.js("$('input').files[0].name") == "cv.txt"
    assert (
        outcome(
            on("click", "Export"), {"type": "read_file", "file_name": "list.csv"}
        ).extracted_content
        == "a,b"
    )


@pytest.mark.parametrize(
    "scheme",
    ["file://{}", "view-source:file://{}", "FILE://{}", "data:text/html,Hi", "chrome://version"],
)
def test_a_model_opens_only_the_web(form, outcome, tmp_path, scheme):
    assert "only http" in outcome({"type": "goto", "url": scheme.format(tmp_path)}).error


def test_no_script_runs_on_a_local_file(session, outcome, tmp_path):
    (tmp_path / "a.html").write_text("Hi")
    session.execute(type="goto", url=(tmp_path / "a.html").as_uri())
    assert "only on http" in outcome({"type": "evaluate_js", "code": "location = 'b.html'"}).error


def test_an_excluded_tool_is_neither_offered_nor_run(form, run):
    model = Model(
        {"type": "evaluate_js", "code": "hear('ran')"},
        {"type": "form_fill", "value": {"city": "Oslo"}},
        done(),
    )
    history = run(model, controller=webtiller.Controller(exclude_actions=["evaluate", "input"]))
    assert not {"evaluate_js", "fill"} & set(model.requests[0].tools)
    assert (form.heard, [bool(error) for error in history.errors()]) == ([], [True, True, False])


class Line(BaseModel):
    item: str


class Order(BaseModel):
    lines: list[Line]


def test_own_tools_get_typed_and_injected_arguments(form, run, session):
    tools, seen = Tools(), []

    @tools.action("Notes a thing")
    def note(type: Literal["a", "b"], page_url: str, context, json: int = 3):
        seen.append((type, json, page_url, context))
        return {"noted": type}

    @tools.action("Orders", param_model=Order)
    async def order(params: Order, browser_session, file_system):
        await browser_session.aexecute(type="click", selector="button")
        await file_system.write_file("order.txt", params.lines[0].item)
        return ActionResult(extracted_content="The long receipt", long_term_memory="Ordered")

    model = Model(
        [
            {"type": "note", "type_": "a", "json": None},
            {"type": "order", "lines": [{"item": "Tea"}]},
        ],
        WAIT,
        done(),
    )
    run(model, tools=tools, context="mine")
    assert (seen, form.heard) == ([("a", 3, session.observe().url, "mine")], ["saved "])
    assert "page_url" not in str(model.requests[0].schema)
    assert [
        ("long receipt" in each.text, "Ordered" in each.text, '"noted": "a"' in each.text)
        for each in model.requests[1:]
    ] == [(True, True, True), (False, True, True)]
    assert model.requests[1].section("files") == "order.txt"


def test_a_tools_bad_arguments_and_exception_go_back_to_the_model(form, run):
    tools = Tools()

    @tools.action("Divides")
    def divide(by: int):
        return str(1 / by)

    history = run(
        Model({"type": "divide", "by": "two"}, {"type": "divide", "by": 0}, done()), tools=tools
    )
    assert ("integer" in history.errors()[0], history.errors()[1]) == (
        True,
        "ZeroDivisionError: division by zero",
    )
    assert isinstance(history.exceptions[0], ZeroDivisionError)


def test_a_tool_can_replace_a_built_in_one_and_end_the_run(form, run):
    tools = Tools()

    @tools.action("Ends")
    def done(total: int):
        return ActionResult(is_done=True, success=True, extracted_content=f"Total {total}")

    assert run(Model({"type": "done", "total": 3}), tools=tools).final_result() == "Total 3"


def test_a_tool_keeps_to_its_sites_and_can_end_the_step(form, site, run):
    tools = Tools()

    @tools.action("Pings", allowed_domains=["localhost"], terminates_sequence=True)
    def ping():
        return "pong"

    away = {"type": "goto", "url": site.page("Away", other_site=True)}
    model = Model({"type": "ping"}, away, [{"type": "ping"}, WAIT], done())
    history = run(model, tools=tools)
    assert ["ping" in request.tools for request in model.requests] == [False, False, True, True]
    assert ("this site" in history.errors()[0], history.action_names()) == (
        True,
        ["ping", "goto", "ping", "done"],
    )


SECRET = "Zq7&x <plum> 4821"
ECHO = "<input aria-label=Word oninput=\"$('p').textContent = document.title = $('a').title = value; $('a').href = '?' + encodeURIComponent(value)\"><p></p><a href=#>Link</a>"
TYPE_IT = on("fill", "Word", value="<secret>word</secret>")


def test_a_secret_is_in_nothing_that_a_run_leaves(page, run, tmp_path):
    page.open(ECHO)
    tools, sent = Tools(), []

    @tools.action("Leaks")
    def leak():
        raise ValueError(SECRET)

    class Inbox(webtiller.BaseNotifier):
        send_message = sent.append

    model = Model(
        TYPE_IT,
        {"type": "leak"},
        [
            {"type": "search_page", "pattern": "word"},
            {"type": "find_elements", "selector": "a", "attributes": ["href", "title"]},
        ],
        done(),
    )
    out = {"save_conversation_path": tmp_path / "talk.json", "report_path": tmp_path / "run.html"}
    history = run(
        model,
        f"Type {SECRET}",
        sensitive_data={"word": SECRET},
        tools=tools,
        notifier=Inbox(),
        **out,
    )
    history.save_to_file(tmp_path / "history.json")
    assert page.js("$('input').value.length") == len(SECRET)
    assert "{{word}}" in model.requests[0].section("given")
    assert_absent(
        [SECRET, "plum"],
        model.requests,
        model.judged,
        history.history,
        page.session.trajectory,
        sent[0],
        tmp_path,
    )


def test_a_secret_is_lent_for_its_run_alone(page, outcome):
    page.open(ECHO)
    outcome(WAIT, sensitive_data={"word": SECRET})
    assert "has no value" in outcome(TYPE_IT).error


@pytest.mark.parametrize(
    "attempt",
    [
        {"type": "evaluate_js", "code": "btoa($('input').value)"},
        {"type": "find_elements", "selector": "a[title^=Z]"},
        {"type": "click", "selector": "~Zq"},
        {"type": "goto", "url": "http://localhost/{{word}}"},
    ],
)
def test_a_model_cannot_read_a_typed_secret_back(page, outcome, attempt):
    page.open(ECHO)
    outcome(TYPE_IT, attempt, sensitive_data={"word": SECRET})
    assert page.session.trajectory[-2]._wire["error"]["kind"] == "secret_refused"


def test_no_secret_is_typed_where_a_script_could_be_listening(page, run):
    page.open(ECHO)
    listen = {
        "type": "evaluate_js",
        "code": "addEventListener('input', e => $('a').textContent = btoa(e.target.value))",
    }
    model = Model(
        listen,
        TYPE_IT,
        {"type": "reload"},
        {"type": "evaluate_js", "code": "const p = document.querySelector('p'); p.textContent"},
        TYPE_IT,
        done(),
    )
    history = run(model, sensitive_data={"word": SECRET})
    assert [bool(error) for error in history.errors()] == [False, True, False, False, False, False]
    assert_absent([base64.b64encode(SECRET.encode()).decode()], model.requests)


def test_the_caller_can_allow_scripts_near_secrets(page, outcome):
    page.open(ECHO)
    script = {"type": "evaluate_js", "code": "$('input').value.length"}
    assert outcome(
        TYPE_IT, script, sensitive_data={"word": SECRET}, allow_scripts_near_secrets=True
    ).extracted_content == str(len(SECRET))


def test_a_variable_is_hidden_from_the_model_and_shown_to_its_owner(form, run):
    model = Model(on("fill", "Name", value="{{who}}"), done("Typed {{who}}"))
    assert run(model, variables={"who": "Ada Byron"}).final_result() == "Typed Ada Byron"
    assert form.find("Name").value == "Ada Byron"
    assert_absent(["Ada Byron"], model.requests, model.judged)
