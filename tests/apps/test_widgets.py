"""Published React, Vue and web-component widgets, driven by name.

Each page in `widgets/` has a select named Fruit, a date picker named Delivery and an editor named
Notes, and its `state()` gives what the framework itself holds. CodeMirror's has only the editor.

| Page       | Select          | Date picker      | Editor     |
|------------|-----------------|------------------|------------|
| react      | react-select    | react-datepicker | Lexical    |
| vue        | vue-multiselect | Vue Datepicker   | Tiptap     |
| components | Shoelace        | Duet             | Trix       |
| codemirror |                 |                  | CodeMirror |
"""

import subprocess
from pathlib import Path

import pytest

from support.driver import wait_until
from support.site import Reply
from webtiller import ActionExecutionError

SOURCES = Path(__file__).parent / "widgets"
ESBUILD = Path(__file__).parents[2] / "node_modules" / ".bin" / "esbuild"
ENTRY_POINTS = ["react.jsx", "vue.js", "components.js", "codemirror.js"]
CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css"}
FRAMEWORKS = ["react", "vue", "components"]

each_framework = pytest.mark.parametrize("app", FRAMEWORKS, indirect=True)
each_editor = pytest.mark.parametrize("app", [*FRAMEWORKS, "codemirror"], indirect=True)


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    assert ESBUILD.exists(), "the npm packages are not installed: run `make test`"
    folder = tmp_path_factory.mktemp("widgets")
    options = ["--bundle", "--minify", "--jsx=automatic", f"--outdir={folder}"]
    built = subprocess.run(
        [ESBUILD, *ENTRY_POINTS, *options], cwd=SOURCES, capture_output=True, text=True
    )
    assert built.returncode == 0, f"if a package is missing, run `make test`:\n{built.stderr}"
    return folder


@pytest.fixture
def app(request, bundles, page, site):
    """The driver, on the page that the test's parameter names."""
    for file in bundles.glob(f"{request.param}.*"):
        headers = {"Content-Type": CONTENT_TYPES[file.suffix]}
        site.route(f"/app{file.suffix}", Reply(file.read_bytes(), headers=headers))
    styles = '<link rel="stylesheet" href="/app.css">'
    page.open(
        (styles if (bundles / f"{request.param}.css").exists() else "")
        + '<main style="display: grid; gap: 12px; width: 600px"></main>'
        + '<script src="/app.js"></script>'
    )
    wait_until(lambda: page.js("typeof state === 'function'"))
    return page


def held(app, field):
    return app.js("state()").get(field)


@each_framework
def test_a_select_is_opened_and_its_option_clicked(app):
    assert "Banana" not in app.names
    app.do("click", "Fruit")
    app.do("click", "Banana")
    assert held(app, "fruit") == "Banana"


@each_framework
def test_a_select_takes_the_exact_label_in_one_action(app):
    app.do("select_dropdown_option", "Fruit", value="Apple")
    assert held(app, "fruit") == "Apple"


@each_framework
def test_a_select_takes_an_option_that_is_scrolled_out_of_its_list(app):
    app.do("select_dropdown_option", "Fruit", value="Watermelon")
    assert held(app, "fruit") == "Watermelon"


@each_framework
def test_a_select_changes_an_earlier_choice(app):
    app.do("select_dropdown_option", "Fruit", value="Cherry")
    app.do("select_dropdown_option", "Fruit", value="Banana")
    assert held(app, "fruit") == "Banana"


@each_framework
def test_a_select_without_the_option_fails_and_picks_nothing(app):
    with pytest.raises(ActionExecutionError, match="Durian"):
        app.do("select_dropdown_option", "Fruit", value="Durian", timeout=2000)
    assert not held(app, "fruit")


@pytest.mark.parametrize("app", ["react"], indirect=True)
def test_typing_in_a_select_narrows_its_options(app):
    app.do("fill", "Fruit", value="melon")
    assert "Banana" not in app.names
    app.do("click", "Watermelon")
    assert held(app, "fruit") == "Watermelon"


@pytest.mark.parametrize(
    ("app", "typed"),
    [("react", "11/23/2025"), ("vue", "11/23/2025"), ("components", "2025-11-23")],
    indirect=["app"],
)
def test_a_date_picker_takes_a_typed_date(app, typed):
    app.do("fill", "Delivery", value=typed, press_enter=True)
    assert held(app, "date") == "2025-11-23"


@pytest.mark.parametrize(
    ("app", "opener", "next_month", "day"),
    [
        ("react", "Delivery", "Next Month", "Choose Monday, April 15th, 2024"),
        ("vue", "Delivery", "Next month", "April 15th, 2024"),
        ("components", "Choose date, Selected date is 4 March 2024", "Next month", "15 April"),
    ],
    indirect=["app"],
    ids=FRAMEWORKS,
)
def test_a_date_picker_is_paged_and_its_day_clicked(app, opener, next_month, day):
    app.do("click", opener)
    app.do("click", next_month)
    app.do("click", day)
    assert held(app, "date") == "2024-04-15"


@each_editor
def test_an_editor_has_its_text_replaced(app):
    assert app.find("Notes").value == "Draft"
    app.do("fill", "Notes", value="Leave it with Zoë")
    assert held(app, "notes") == ["Leave it with Zoë"]
    assert app.find("Notes").value == "Leave it with Zoë"


@each_editor
def test_an_editor_has_text_appended(app):
    app.do("fill", "Notes", value=", second try", clear_before_fill=False)
    assert held(app, "notes") == ["Draft, second try"]


@each_editor
def test_an_editor_takes_several_lines(app):
    app.do("fill", "Notes", value="Ring twice\nThen wait")
    # A paragraph and a line break within one are equally right.
    assert "\n".join(held(app, "notes")) == "Ring twice\nThen wait"


@each_editor
def test_an_editor_is_emptied(app):
    app.do("fill", "Notes", value="")
    assert held(app, "notes") == [""]


@pytest.mark.parametrize("app", ["codemirror"], indirect=True)
def test_a_code_editor_adds_no_brackets_or_indentation_of_its_own(app):
    lines = ["if (ready) {", '  send("now");', "}"]
    app.do("fill", "Notes", value="\n".join(lines))
    assert held(app, "notes") == lines


@pytest.mark.parametrize("app", ["react"], indirect=True)
def test_setting_a_list_picks_its_option_even_if_its_label_misses_it(app, session):
    app.js("$('label[for=fruit]').htmlFor = 'nothing'")
    assert session.act("set Fruit to {{it}}", variables={"it": "Mango"}).element.name == "Fruit"
    assert app.js("state().fruit") == "Mango"
