"""A flow works for other rows just as it was saved."""

import subprocess
import sys

import pytest

import webtiller
from support.deciders import Scripted
from support.model import Model, done, on


def test_a_forms_only_button_keeps_no_row(page, session, path, steps):
    page.open("""<form onsubmit="hear(who.value); return false"><ul><li>New issue, by Ada
      <label>Assignee <select name=who><option>Ada<option>Bo<option>Cy</select></label>
      <button>Create</button></ul></form>""")
    page.do("select_dropdown_option", "Assignee", value="{{who}}", variables={"who": "Bo"})
    page.do("click", "Create")
    session.save_flow(path)
    assert "row" not in steps()[-1]["element"]
    assert (session.run_flow(path, {"who": "Cy"}).success, page.heard) == (True, ["Cy"])


def test_a_link_above_and_below_a_record_is_one_control(page, session, site, path):
    def show(text):
        return site.page(
            f"<div><a href=/edit>Edit</a><p>{text}</p><a href=/edit>Edit</a></div>", "/issue"
        )

    site.page("Editing", "/edit")
    session.execute(type="goto", url=show("Broken lamp, added 9 minutes ago"))
    session.execute(type="click", id=session.observe().elements[0].id)
    session.save_flow(path)
    show("Leaking tap, added 2 days ago")
    assert session.run_flow(path).url.endswith("/edit")


def test_what_stands_beside_a_variable_in_its_cell_may_differ(page, session, path):
    people = [("Ada", 3), ("Bo", 12)]
    rows = [
        f"<tr><td>{name} ({count} tasks)<td><button onclick=hear('{name}')>Edit</button>"
        for name, count in people
    ]
    page.open("<table>" + "".join(rows))
    page.do("click", "Edit", near="Ada")
    session.save_flow(path, variables={"name": "Ada"})
    assert (session.run_flow(path, {"name": "Bo"}).success, page.heard) == (True, ["Bo"])


def test_an_agents_upload_takes_each_rows_file(page, session, path, tmp_path):
    first, second = tmp_path / "first.txt", tmp_path / "second.txt"
    for file in (first, second):
        file.write_text("text")
    page.open("<input aria-label=File type=file onchange=hear(files[0].name)>")
    model = Model(on("upload_file", "File", file_path=[str(first)]), done())
    given = {"variables": {"file": str(first)}, "available_file_paths": [str(first)]}
    assert webtiller.Agent("Upload {{file}}", model, browser=session, **given).run_sync().success
    session.save_flow(path)
    assert (session.run_flow(path, {"file": str(second)}).success, page.heard) == (
        True,
        ["second.txt"],
    )


def test_a_replay_extracts_what_the_recorded_run_had_collected_before(page, session, path):
    page.open("Kayak, Canoe")
    extract = {"type": "extract", "query": "the boats", "already_collected": ["Kayak"]}
    model = Model(extract, {"data": ["Canoe"]}, done())
    assert webtiller.Agent("List the boats", model, browser=session).run_sync().success
    session.save_flow(path)
    assert ("the boats" in path.read_text(), "Kayak" in path.read_text()) == (True, False)


def test_what_a_remote_decider_found_in_place_is_saved(page, session, site, path):
    form = """<details %s><summary>More</summary><label>Town <input value=%s></label></details>
      <label><input type=checkbox %s> Gift</label>
      <button onclick="hear([$('input').value, $('[type=checkbox]').checked])">Save</button>"""
    page.open(form % ("open", "Oslo", "checked"), path="/form")
    instruction = "expand More, type {{town}} in Town, tick Gift and press Save"
    decider = Scripted(("CLICK", "Save"), ("DONE",))
    session.act_until_done(instruction, variables={"town": "Oslo"}, decider=decider)
    session.save_flow(path)
    site.page(form % ("", "Rome", ""), "/form")
    assert (session.run_flow(path, {"town": "Bern"}).error, page.heard) == (None, [["Bern", True]])


def test_a_variable_picks_no_option_that_only_begins_with_it(page):
    page.open("<label>Town <select><option>Oslo<option>Newark (New Jersey)</select></label>")
    with pytest.raises(webtiller.ActionExecutionError, match="has no option"):
        page.do("select_dropdown_option", "Town", value="{{town}}", variables={"town": "Newark"})


def test_a_variable_that_could_not_be_filled_is_refused(session):
    flow = {"version": 1, "steps": [{"action": {"type": "click", "selector": "#row-{{code}}"}}]}
    with pytest.raises(webtiller.InvalidArgumentError, match="cannot fill its `selector`"):
        session.run_flow(flow, {"code": "7"})


def test_an_exported_program_fills_any_variable_and_checks_its_steps(
    page, session, site, path, tmp_path
):
    site.page(
        "<button onclick=\"$('p').textContent = 'Saved'\">Save</button><p role=status></p>", "/find"
    )
    session.execute(type="goto", url=f"{site.url}/find?q=Ada")
    page.do("click", "Save")
    session.save_flow(path, variables={"full name": "Ada"})
    (tmp_path / "flow.py").write_text(webtiller.flow_to_python_script(path))
    site.page("<button>Save</button>", "/find")
    run = subprocess.run(
        [sys.executable, tmp_path / "flow.py", "full name=Bo Li"], capture_output=True, text=True
    )
    assert site.requests_to("/find")[-1].query == {"q": ["Bo Li"]}
    assert (run.returncode, '"Saved" did not appear' in run.stderr) == (1, True)


def test_each_step_keeps_its_own_variable_though_their_values_are_equal(page, session, path):
    options = "<option>--<option>Norway<option>India<option>Peru"
    page.open(f"""<form onsubmit="hear([...new FormData(this).values()]); return false">
      <label>Origin <select name=a>{options}</select></label><label>Destination <select name=b>{options}</select></label>
      <label>Quantity <input name=c></label><label>Floor <input name=d></label>
      <label><input type=radio name=e value=10> 10 kg</label><label><input type=radio name=e value=25> 25 kg</label>
      <button>Save</button></form>""")
    variables = {"a": "Norway", "b": "Norway", "count": "1", "weight": "10"}
    for instruction in [
        "choose {{a}} as the Origin and choose {{b}} as the Destination",
        "type {{count}} in Quantity",
        "type 1 in Floor",
        "choose {{weight}} kg",
        "click Save",
    ]:
        session.act_until_done(instruction, variables=variables)
    session.save_flow(path)
    assert session.run_flow(path, {"a": "India", "b": "Peru", "count": "5", "weight": "25"}).success
    assert page.heard == [["India", "Peru", "5", "1", "25"]]


def test_a_variable_that_a_replay_would_ignore_is_refused(page, session, path):
    page.open("<label><input type=checkbox> Newsletter</label>")
    session.act("set Newsletter to {{news}}", variables={"news": "yes"})
    with pytest.raises(webtiller.InvalidArgumentError, match="fills no text"):
        session.save_flow(path)
