"""Patterns of real applications (Node-RED, Roundup, Wagtail), each reduced to a few lines."""

import pytest

from support.site import Reply
from webtiller import NoActionFoundError

# A code editor: keys go to a tiny textarea that mirrors the text, and the selection is its own.
EDITOR = """<label>Name <input id=label value=Heating></label><p><label>Description</label></p>
<div id=editor style='position: relative; width: 400px; height: 150px; border: 1px solid'>
  <textarea id=keys aria-label='Editor content' style='position: absolute; width: 1px;
    height: 1px; padding: 0; border: 0; overflow: hidden; resize: none'></textarea>
  <pre id=lines style='height: 100%; margin: 0; cursor: text'></pre></div>
<script>let text = '', all = false;
  const show = next => { lines.textContent = keys.value = text = next; all = false; };
  on(editor, 'mousedown', e => { e.preventDefault(); keys.focus(); });
  on(keys, 'keydown', e => {
    if (e.ctrlKey && e.key.toLowerCase() == 'a') all = true;
    if (e.key == 'Backspace') { e.preventDefault(); show(all ? '' : text.slice(0, -1)); } });
  on(keys, 'beforeinput', e => { e.preventDefault(); show((all ? '' : text) + (e.data ?? '')); });
</script>"""


# Another kind: keys go to an edit context, which holds only the last line, beside an idle textarea.
CONTEXT_EDITOR = """<p><label>Query</label></p>
<div id=editor style='position: relative; width: 400px; height: 150px; border: 1px solid'>
  <div id=keys role=textbox tabindex=0 style='position: absolute; width: 0; height: 19px'></div>
  <textarea readonly aria-hidden=true style='position: absolute; width: 1px; height: 1px;
    padding: 0; border: 0'></textarea>
  <div id=lines style='height: 100%; cursor: text'></div></div>
<script>let text = '', all = false;
  const context = keys.editContext = new EditContext();
  const show = next => {
    const rows = (text = next).split('\\n');
    lines.replaceChildren(...rows.map(row => Object.assign(document.createElement('div'), {innerText: row})));
    context.updateText(0, context.text.length, rows.at(-1)); all = false; };
  on(editor, 'mousedown', e => { e.preventDefault(); keys.focus(); });
  on(keys, 'keydown', e => {
    if (e.ctrlKey && e.key.toLowerCase() == 'a') all = true;
    if (e.key == 'Backspace') { e.preventDefault(); show(all ? '' : text.slice(0, -1)); } });
  context.ontextupdate = e => show((all ? '' : text) + e.text);
  show('old');
</script>"""


def proposed(session, instruction):
    return session.act(instruction, dry_run=True).element


def test_an_action_does_not_wait_out_the_limit_for_a_workers_script(page, site):
    site.route("/worker.js", Reply("", headers={"Content-Type": "text/javascript"}))
    page.open(
        """<button onclick="new Worker('/worker.js'); setTimeout(hear, 2800, 'late')">Go</button>"""
    )
    page.do("click", "Go")
    assert page.heard == []


def test_an_editor_with_a_tiny_textarea_is_offered_as_a_field(page, session):
    page.open(EDITOR)
    session.act('type "Polls the boiler." in the description')
    assert page.js("[label.value, lines.textContent]") == ["Heating", "Polls the boiler."]


def test_fill_replaces_the_text_of_an_editor_that_keeps_its_own_selection(page, session):
    page.open(EDITOR + "<script>show('old')</script>")
    session.execute(type="fill", selector="#keys", value="new")
    assert page.js("lines.textContent") == "new"


def test_fill_replaces_the_lines_of_an_editor_with_an_edit_context(page):
    page.open(CONTEXT_EDITOR)
    assert page.find("Query").value == "old"
    page.do("fill", "Query", value="select name\nfrom tides")
    assert page.js("text") == page.find("Query").value == "select name\nfrom tides"


def test_text_for_a_field_that_is_not_offered_does_not_overwrite_another(page, session):
    page.open("""<h3>Edit flow</h3><div><label>Name <input id=label value=Heating></label>
      <p>Description</p><div style='height: 99px; border: 1px solid'></div></div>""")
    with pytest.raises(NoActionFoundError):
        session.act('type "Polls the boiler." in the description')
    assert page.js("label.value") == "Heating"


def test_a_group_is_clicked_on_the_shape_that_bears_its_text(page):
    page.open("""<svg width=300 height=90><g id=group style='cursor: move'>
      <rect x=10 y=20 width=40 height=30 fill=silver />
      <rect id=shape x=50 y=20 width=120 height=30 fill=tan />
      <text x=70 y=40 pointer-events=none>Pump</text></g></svg>
      <script>on('#shape', 'mousedown', () => hear('shape'))</script>""")
    page.do("click", "Pump")
    assert page.heard == ["shape"]


def test_a_title_with_a_badge_outranks_its_edit_link(page, session):
    page.open("""<nav><a href=/pages>Pages</a><div>
      <a href=/pages/3/><h3>Home</h3><span>English</span></a>
      <a href=/pages/3/edit/ aria-label="Edit 'Home'">✎</a></div></nav>""")
    assert proposed(session, "click Home").name == "Home English"


def test_the_sidebar_is_told_by_its_place_without_a_landmark(page, session):
    page.open("""<table width=100%><tr><td><td align=right><input name=q> <button>Search</button>
      <tr><td class=sidebar width=150><b>Issues</b><br><a href=/new>Create New</a><br>
      <a href=/find>Search</a><td>Issue 1</table>""")
    assert proposed(session, "click Search in the sidebar").role == "link"


def test_a_tab_made_of_a_link_outranks_a_row_of_the_same_name(page, session):
    page.open("""<ul class=tabs><li class=tab><a class=tab-label href=#one>Flow 1</a></ul>
      <h3>Flows</h3><div style='cursor: pointer' tabindex=0>Flow 1</div>""")
    assert proposed(session, "double-click the Flow 1 tab").role == "link"


def test_a_checkbox_in_a_grid_is_known_by_its_column(page, session):
    rows = "".join(
        f"""<tr><th>{row}<td><input name={row}><td><input type=checkbox name=columns id={row}>
        <td><input type=checkbox name=sort>"""
        for row in ("Title", "Creator")
    )
    page.open(f"<table><tr><th><th>Filter on<th>Display<th>Sort on{rows}</table>")
    session.act("tick Display for Creator")
    assert page.js("$('#Creator').checked")


def test_an_editor_takes_the_label_of_the_hidden_input_that_it_replaces(page, session):
    page.open("""<section><h2><label for=body>Body</label></h2><div><input type=hidden id=body>
      <div><button>Bold</button><div contenteditable role=textbox style='height: 50px'></div>
      </div></div></section>""")
    assert [e.name for e in session.observe().elements if e.role == "textbox"] == ["Body"]


def test_a_hidden_icon_does_not_name_its_button(page):
    page.open("""<button><i class='fa fa-eye'></i>
      <i class='fa fa-eye-slash' style='display: none'></i></button>""")
    assert page.names == ["eye"]


def test_rename_it_means_the_name_field(page, session):
    page.open("""<input placeholder='filter nodes'><h3>Edit inject node</h3>
      <div style='cursor: pointer'>Poll boiler</div><input placeholder='Search flows'>
      <label>Name <input id=label value='Poll boiler'></label><input value=payload><input value=topic>""")
    session.act('rename it to "Poll boiler A"')
    assert page.js("label.value") == "Poll boiler A"


def test_act_does_not_click_in_place_of_a_drag(page, session):
    page.open("<div draggable=true>inject</div><div style='height: 99px'>canvas</div>")
    with pytest.raises(NoActionFoundError):
        session.act("drag inject onto the canvas")


def test_goto_waits_for_a_form_that_opens_when_its_image_has_loaded(page, site):
    def picture(_):
        site.pause(200)
        return Reply(
            "<svg xmlns='http://www.w3.org/2000/svg'/>", headers={"Content-Type": "image/svg+xml"}
        )

    site.route("/logo.svg", picture)
    page.open("""<form id=login hidden><img id=logo><label>User <input></label></form><script>
      later(100).then(() => { logo.onload = () => login.hidden = false; logo.src = '/logo.svg'; })
      </script>""")
    assert page.names == ["User"]


def test_a_replay_that_outruns_an_autosave_still_succeeds(page, session, site, tmp_path):
    site.page("<p role=status>The page has been created.</p>", "/edit")
    form = """<label>Title <input id=field></label><button>Save</button><p id=note role=status></p>
      <script>if (AUTOSAVED) history.replaceState(0, '', '/edit');
      on('button', 'click', () => location.pathname == '/edit'
        ? note.textContent = 'The page has been updated.' : location = '/edit')</script>"""
    page.open(form.replace("AUTOSAVED", "true"), path="/add")
    page.do("fill", "Title", value="Concert")
    page.do("click", "Save")
    session.save_flow(tmp_path / "flow.json")
    # This time no autosave has changed the address before the click.
    site.page(form.replace("AUTOSAVED", "false"), "/add")
    result = session.run_flow(tmp_path / "flow.json")
    assert result.success, result.error


def test_a_table_is_no_label_for_the_field_after_it(page):
    page.open("<table><tr><td>Country<td>Chile</table><input name=answer>")
    assert page.names == ["answer"]
