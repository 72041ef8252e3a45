from html import escape

import pytest

from webtiller import ElementCoveredError, StaleElementError

FORM = """<label>Code <input></label><button>Send</button><p></p>
<script>on('button', 'click', () => $('p').textContent = 'Sent ' + $('input').value)</script>"""


def sends_code(page):
    page.do("fill", "Code", value="42")
    page.do("click", "Send")
    return "Sent 42" in page.text


@pytest.mark.parametrize("other_site", [False, True], ids=["same-site", "cross-site"])
@pytest.mark.parametrize(
    "style",
    [
        "",
        "border: 25px solid; padding: 30px",
        "transform: scale(.5); transform-origin: 0 0",
        "transform: rotate(25deg) translate(200px, 90px)",
        "rotate: 180deg; scale: 1.4; margin: 80px",
        "zoom: 1.6",
    ],
)
def test_a_form_in_a_frame_is_worked(page, site, other_site, style):
    page.open(f'<iframe src="{site.page(FORM, other_site=other_site)}" style="{style}"></iframe>')
    assert sends_code(page)


def test_frames_nest_across_sites(page, site):
    url = site.page(FORM)
    for level in range(4):
        size = 320 + level * 60
        url = site.page(
            f'<iframe src="{url}" width={size} height={size}></iframe>', other_site=level % 2 == 0
        )
    page.open(f'<iframe src="{url}" width=700 height=600></iframe>')
    assert sends_code(page)


@pytest.mark.parametrize("sandbox", ["", 'sandbox="allow-scripts"', "sandbox"])
def test_an_inline_frame_is_worked(page, sandbox):
    inner = escape("<label><input type=checkbox> Agree</label>")
    page.open(f'<iframe {sandbox} srcdoc="{inner}"></iframe>')
    page.do("click", "Agree")
    assert page.find("Agree").checked


def test_a_frame_is_read_in_its_place(page, site):
    page.open(
        f'<p>Before</p><iframe src="{site.page("Inside", other_site=True)}"></iframe><p>After'
    )
    assert page.text == "Before\nInside\nAfter"


def test_only_the_visible_part_of_a_tall_frame_is_read(page, site):
    inner = site.page("<button>Top</button><p style='margin-top: 1500px'><button>Bottom</button>")
    page.open(f'<iframe src="{inner}" height=2000></iframe>')
    assert page.names == ["Top"]


def test_a_frame_that_has_scrolled_away_is_brought_back(page, site):
    page.open(
        f'<iframe src="{site.page(FORM, other_site=True)}"></iframe><p style="height: 4000px">'
    )
    send = page.find("Send")
    page.js("scrollTo(0, 3000)")
    page.session.execute(type="click", id=send.id)
    assert "Sent" in page.text


def test_a_banner_over_a_frame_stops_the_click(page, site):
    page.open(
        f'<iframe src="{site.page(FORM, other_site=True)}"></iframe>'
        '<div style="position: fixed; inset: 0 0 60% 0; background: tan">Sale</div>'
    )
    with pytest.raises(ElementCoveredError, match="Sale"):
        page.do("click", "Send", timeout=500)


def test_a_click_waits_for_the_frame_that_it_navigates(page, site):
    site.page(FORM, "/next")
    first = site.page(f'<a href="{site.url}/next">Next</a>', other_site=True)
    page.open(f'<iframe src="{first}"></iframe>')
    link = page.find("Next")
    page.session.execute(type="click", id=link.id)
    assert page.names == ["Code", "Send"]
    with pytest.raises(StaleElementError):
        page.session.execute(type="click", id=link.id)


def test_a_click_waits_for_the_frame_that_it_adds(page, site):
    frame = f'<iframe src="{site.page(FORM, other_site=True)}"></iframe>'
    page.open(f"""<button>Pay</button><script>
      on('button', 'click', () => document.body.insertAdjacentHTML('beforeend', '{frame}'))</script>""")
    page.do("click", "Pay")
    assert page.names == ["Pay", "Code", "Send"]


def test_a_frame_that_hangs_does_not_hide_the_page(page, site):
    stuck = site.page("<script>onmessage = () => { while (true); }</script>", other_site=True)
    page.open(f'{FORM}<iframe src="{stuck}"></iframe>')
    page.js("frames[0].postMessage('hang', '*')")
    assert sends_code(page)


SHADOW_FORM = "<label>Code <input></label><button>Send</button><p></p>"
WIRE = """const wire = root => on(root.querySelector('button'), 'click', () =>
  root.querySelector('p').textContent = 'Sent ' + root.querySelector('input').value);"""


@pytest.mark.parametrize("mode", ["open", "closed"])
@pytest.mark.parametrize("host", ["div", "span", "code-form"])
def test_a_form_in_a_shadow_root_is_worked(page, mode, host):
    page.open(f"""<{host} id=host></{host}><script>{WIRE}
      const root = host.attachShadow({{mode: '{mode}'}});
      root.innerHTML = '{SHADOW_FORM}'; wire(root)</script>""")
    assert sends_code(page)


def test_declarative_closed_roots_nest(page):
    inner = (
        "<p><template shadowrootmode=closed><label><input type=checkbox>Deep</label></template></p>"
    )
    page.open(f"<div><template shadowrootmode=closed>{inner}</template></div>")
    page.do("check", "Deep", value=True)
    assert page.find("Deep").checked


@pytest.mark.parametrize("mode", ["open", "closed"])
def test_slotted_text_names_the_inner_button(page, mode):
    page.open(f"""<fancy-button><template shadowrootmode={mode}><button><slot></slot></button></template>
      <b>Save</b> now</fancy-button><script>on('fancy-button', 'click', () => hear('saved'))</script>""")
    page.do("click", "Save now")
    assert page.heard == ["saved"]


def test_a_closed_root_that_is_attached_late_is_found(page):
    page.open("<late-form></late-form>")
    assert page.names == []
    page.js(f"""{WIRE} customElements.define('late-form', class extends HTMLElement {{
      constructor() {{ super(); const root = this.attachShadow({{mode: 'closed'}});
        root.innerHTML = '{SHADOW_FORM}'; wire(root) }} }})""")
    assert sends_code(page)


def test_a_banner_in_a_closed_root_far_down_the_page_is_found(page):
    page.open("""<p style="height: 5000px"></p><div><template shadowrootmode=closed>
      <button style="position: fixed; bottom: 0">Accept</button></template></div>""")
    assert page.names == ["Accept"]


def test_selectors_reach_into_frames_and_closed_roots(page, site):
    inner = "<div><template shadowrootmode=closed><input aria-label=Pin id=pin></template></div>"
    page.open(f'<iframe src="{site.page(inner, other_site=True)}"></iframe>')
    page.session.execute(type="fill", selector="#pin", value="7")
    assert page.find("Pin").value == "7"
