"""Recording a run, and repeating it on a site that has not changed."""

import json
import subprocess
import sys

import pytest

import webtiller
from support.canaries import assert_absent
from support.django_admin import running_admin
from support.model import Model, done, on
from support.snapshots import FORMATS

FORM = """<h1>Order</h1><form onsubmit="fetch('/order', {method: 'POST', body: new URLSearchParams(new FormData(this))}); $('p').textContent = `Order ${Date.now()} placed for ${who.value}`; return false">
<label>Name <input name=who></label> <label>PIN <input type=password name=pin></label>
<label>Size <select name=size><option>Small<option>Large</select></label> <label><input type=checkbox name=gift> Gift</label> <button>Order</button></form><p></p>"""


def orders(site):
    return [request.body.decode() for request in site.requests_to("/order")]


@pytest.fixture
def recorded(page, site, session, path):
    site.page("", "/order")
    page.open(FORM)
    session.act("type {{name}} in the name field", variables={"name": "Ada Byron"})
    page.do("fill", "PIN", value="hunter2-Zq9")
    session.execute(type="select_dropdown_option", selector="select", value="Large")
    session.execute(type="click", id="B999", raise_on_failure=False)
    session.act_until_done("tick Gift and click Order")
    session.scrape("p")
    session.save_flow(path, variables={"size": "Large"})


VALUES = {"name": "Bob & Co", "password": "other", "size": "Small"}


def test_steps_replay_with_other_values_and_fresh_data(recorded, session, site, path, steps):
    result = session.run_flow(path, variables=VALUES)
    assert (result.success, result.healed, result.model_calls) == (True, [], 0)
    assert orders(site)[1:] == ["who=Bob+%26+Co&pin=other&size=Small&gift=on"]
    assert result.data[0].endswith(r"placed for Bob \& Co")
    assert steps()[5]["expect"] == {
        "requests": [{"method": "POST", "path": "/order"}],
        "text": "Order * placed for *",
        "tone": "plain",
        "no_error": True,
    }
    assert_absent(["hunter2-Zq9", "Ada Byron"], path.read_text())


def test_a_failure_names_the_error_page_that_it_met(recorded, session, site, path, steps):
    path.write_text(path.read_text().replace(steps()[0]["action"]["url"], f"{site.url}/gone"))
    result = session.run_flow(path, variables=VALUES)
    assert result.failed_step == 2
    assert "on a page that answered HTTP 404" in str(result.error)


def test_a_missing_variable_is_named_before_any_step(recorded, session, site, path):
    before = len(site.requests)
    with pytest.raises(webtiller.InvalidArgumentError, match="password"):
        session.run_flow(path, variables={"name": "Bob", "size": "Small"})
    assert len(site.requests) == before


def test_the_exported_script_takes_the_same_steps(recorded, site, path, tmp_path):
    (tmp_path / "flow.py").write_text(webtiller.flow_to_python_script(path))
    run = subprocess.run(
        [
            sys.executable,
            tmp_path / "flow.py",
            *(f"{name}={value}" for name, value in VALUES.items()),
        ],
        capture_output=True,
        text=True,
    )
    assert (run.stderr, orders(site)[1:]) == ("", ["who=Bob+%26+Co&pin=other&size=Small&gift=on"])
    assert "placed for Bob" in run.stdout


def test_a_variable_picks_the_row_and_stays_text_in_an_address(page, site, session, path):
    rows = "".join(
        f"<tr><td>{name}<td>{name.lower()}@example.com<td><button onclick=\"hear('{name}')\">Delete</button>"
        for name in ["Ada", "Bob Stone Jr", "Bob Stone"]
    )
    session.execute(type="goto", url=site.page(f"<table>{rows}</table>", "/people") + "?q=Ada")
    session.act("click Delete for {{who}}", variables={"who": "Ada"})
    session.save_flow(path)
    result = session.run_flow(path, {"who": "Bob Stone"})
    assert (page.heard, result.url.partition("?")[2]) == (["Bob Stone"], "q=Bob%20Stone")


def test_an_element_in_a_frame_or_out_of_view_is_found(page, site, session, path):
    inner = site.page("<button onclick=parent.hear('inner')>Inner</button>", "/inner")
    page.open(
        f"<iframe src={inner}></iframe><p style=height:4000px></p><button onclick=hear('low')>Low</button>"
    )
    session.act_until_done("click Low")
    session.execute(type="click", selector="~Inner")
    session.save_flow(path)
    assert (session.run_flow(path).success, page.heard) == (True, ["low", "inner"])


def test_an_agents_run_in_the_django_admin_replays_with_no_model(warm_browser, tmp_path, path):
    secrets = {"password": "hunter2-Zq9"}
    with running_admin(tmp_path, "admin", secrets["password"]) as admin:
        log_in = [
            on("fill", "Username", value="admin"),
            on("fill", "Password", value="{{password}}"),
            on("click", "Log in"),
        ]
        model = Model(
            log_in,
            on("click", "Groups"),
            on("click", "Add group"),
            [on("fill", "Name", value="{{group}}"), on("click", "Save")],
            done(),
        )
        with webtiller.Session(sensitive_data=secrets) as session:
            assert (
                webtiller.Agent(
                    f"Add a group at {admin.url}",
                    model,
                    browser=session,
                    variables={"group": "Editors"},
                    use_vision=False,
                )
                .run_sync()
                .success
            )
            session.save_flow(path)

        def replay(group):
            with webtiller.Session(sensitive_data=secrets) as session:
                return session.run_flow(path, variables={"group": group})

        new, duplicate = replay("Authors"), replay("Editors")
        assert (new.error, new.healed, new.model_calls) == (None, [], 0)
        assert sorted(admin.query("select name from auth_group")) == [("Authors",), ("Editors",)]
        assert (duplicate.success, duplicate.failed_step) == (False, 8)
        assert "it says" in str(duplicate.error)
    assert_absent([*secrets.values(), "Editors"], path.read_text())


def test_a_run_with_a_tool_of_ones_own_is_no_flow(page, session, path):
    tools = webtiller.Tools()

    @tools.action("Pays")
    def pay():
        pass

    page.open("Hi")
    webtiller.Agent(
        "Pay", Model({"type": "pay"}, done()), browser=session, tools=tools, use_vision=False
    ).run_sync()
    with pytest.raises(webtiller.InvalidArgumentError, match="used pay"):
        session.save_flow(path)


CLICK = {"action": {"type": "click"}, "element": {"role": "button", "name": "Go"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1,\n"steps": [}', "line 2 column 11"),
        ({"version": 3, "future": 1}, "version 3.*upgrade"),
        ({"steps": [CLICK]}, "version"),
        ({"version": 1, "steps": []}, "1 to 10000 steps"),
        ({"version": 1, "steps": [CLICK, {**CLICK, "expekt": {}}]}, r"steps\[1\].*expekt"),
        ({"version": 1, "steps": [CLICK, {"action": {"type": "clik"}}]}, "step 2.*clik"),
        ({"version": 1, "steps": [{"action": {"type": "click"}}]}, "step 1.*needs an `element`"),
        ({"version": 1, "steps": [{"action": {"type": "click", "id": "B1"}}]}, "step 1.*an id"),
        ("[" * 100_000, "not JSON"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_run_is_refused_with_the_place(session, path, text, cause):
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    with pytest.raises(webtiller.FileError, match=cause):
        session.run_flow(path)


def test_a_flow_of_version_1_opens(site, session):
    site.page("", "/order")
    result = session.run_flow(FORMATS / "flow-1.json", {**VALUES, "start": site.page(FORM)})
    assert (result.error, len(orders(site))) == (None, 1)


def test_the_command_saves_and_replays(site, command, path):
    site.page("", "/order")
    act = [
        "act",
        site.page(FORM),
        "type {{name}} in Name",
        "click Order",
        "--var",
        "name=Ada",
        "--save-flow",
        path,
    ]
    subprocess.run([command, *act], check=True)
    replay = subprocess.run(
        [command, "replay", path, "--var", "name=Bob"], capture_output=True, text=True
    )
    assert (replay.returncode, orders(site)[1]) == (0, "who=Bob&pin=&size=Small")
    assert replay.stdout.endswith("placed for Bob\n")


@pytest.mark.parametrize("is_one_instruction", [True, False])
def test_a_step_that_already_held_is_saved(page, site, session, path, is_one_instruction):
    site.page("", "/order")
    page.open(FORM)
    page.js(
        "void ($('form').who.value = 'Ada', $('form').size.value = 'Large', $('form').gift.click())"
    )
    steps = ["type {{name}} in Name", "set Size to Large", "tick Gift", "click Order"]
    session.act("tick Gift", dry_run=True)
    for instruction in [", then ".join(steps)] if is_one_instruction else steps:
        session.act_until_done(instruction, variables={"name": "Ada"})
    session.save_flow(path)
    assert session.run_flow(path, variables={"name": "Bob"}).success
    assert orders(site) == [f"who={name}&pin=&size=Large&gift=on" for name in ["Ada", "Bob"]]
    assert path.read_text().count('"check"') == 1


def test_a_message_that_was_already_typed_is_saved(page, session, path):
    page.open("""<label>Message <input></label><select aria-label=Size disabled><option>Large</select>
      <button onclick="hear($('input').value)">Send</button>""")
    page.js("void ($('input').value = 'hi')")
    since = len(session.trajectory)
    session.act_until_done("set Size to Large")
    session.act_until_done('send the message "hi"')
    session.save_flow(path, since=since)
    assert (session.run_flow(path).success, page.heard) == (True, ["hi"])
