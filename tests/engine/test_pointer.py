import pytest

from webtiller import (
    ActionExecutionError,
    ElementCoveredError,
    ElementDisabledError,
    ElementNotFoundError,
    InvalidArgumentError,
    ScrollActionFailedError,
)

BUTTON = "<button id=go>Go</button><script>on('#go', 'click', () => hear('go'))</script>"
BANNER = """<div id=banner style='position: fixed; inset: 0 0 50%; background: tan'
  onclick="hear('banner')">Cookies</div>"""


@pytest.mark.parametrize(
    ("action", "event"),
    [("double_click", "dblclick"), ("right_click", "contextmenu"), ("hover", "mouseenter")],
)
def test_each_gesture_is_trusted(page, action, event):
    page.open(f"<button>Go</button><script>on('button', '{event}', e => hear(e.type))</script>")
    page.do(action, "Go")
    assert page.heard == [event]


def test_click_at_takes_viewport_pixels(page, session):
    page.open("<script>on(document, 'click', event => hear([event.x, event.y]))</script>")
    session.execute(type="click_at", x=30, y=40)
    assert page.heard == [[30, 40]]


def test_a_covered_click_names_the_cover_and_touches_nothing(page):
    page.open(BUTTON + BANNER)
    assert page.find("Go").covered
    with pytest.raises(ElementCoveredError, match=r'<div#banner> "Cookies".*tries'):
        page.do("click", "Go", timeout=500)
    assert page.heard == []


def test_a_cover_that_appears_under_the_pointer_gets_no_click(page):
    page.open(f"""{BUTTON}{BANNER}<script>banner.hidden = true;
      on('#go', 'pointerover', () => banner.hidden = false)</script>""")
    with pytest.raises(ElementCoveredError):
        page.do("click", "Go", timeout=500)
    assert page.heard == []


@pytest.mark.parametrize(
    ("trouble", "relief"),
    [
        ("", "banner.remove()"),
        ("banner.remove(); go.disabled = true", "go.disabled = false"),
        ("banner.remove(); go.animate({translate: '900px'}, 400)", ""),
    ],
    ids=["covered", "disabled", "moving"],
)
def test_a_click_waits_for_its_moment(page, session, trouble, relief):
    page.open(BUTTON + BANNER)
    target = page.find("Go")
    page.js(f"{trouble}; setTimeout(() => {{ {relief} }}, 300)")
    session.execute(type="click", id=target.id)
    assert page.heard == ["go"]


def test_a_click_is_repeated_if_an_animation_takes_the_element_from_under_it(page):
    page.open(f"""{BUTTON}<script>const still = go.animate({{translate: '0px'}}, 1e6);
      on(go, 'pointerdown', () => still.effect.setKeyframes({{translate: ['500px', '500px']}}))</script>""")
    page.do("click", "Go")
    assert page.heard == ["go"]


@pytest.mark.parametrize("wrapper", ["<fieldset disabled>", "<div aria-disabled=true>"])
def test_a_disabled_control_is_refused(page, wrapper):
    page.open(wrapper + BUTTON)
    with pytest.raises(ElementDisabledError):
        page.do("click", "Go", timeout=300)


@pytest.mark.parametrize("bar", ["inset: 0 0 35%", "inset: 35% 0 0"])
def test_a_click_scrolls_out_from_under_a_sticky_bar(page, session, bar):
    gap = "<p style='height: 2000px'></p>"
    page.open(f"{gap}{BUTTON}{gap}<div style='position: fixed; {bar}; background: tan'></div>")
    session.execute(type="click", selector="#go")
    assert page.heard == ["go"]


def test_a_wrapped_link_is_clicked_on_its_text(page):
    page.open("""<p style='width: 20ch; font: 16px/4 monospace'>0123456789012345
      <a href=# onclick="hear('link')">ab cd</a> 0123456789</p>""")
    page.do("click", "ab cd")
    assert page.heard == ["link"]


def test_a_card_is_clicked_beside_its_inner_button(page, session):
    page.open("""<div style='width: 300px; text-align: center' onclick="hear(event.target.localName)">
      Card<br><button>Delete</button><br>text</div>""")
    session.execute(type="click", id=session.observe().elements[0].id)
    assert page.heard == ["div"]


def test_a_css_menu_opens_by_hover(page):
    page.open("""<style>li ul { display: none } li:hover > ul { display: block }</style>
      <ul><li>Reports<ul><li><a href=# onclick="hear('q1')">Q1</a></ul></ul>""")
    page.do("hover", "Reports")
    page.do("click", "Q1")
    assert page.heard == ["q1"]


@pytest.mark.parametrize("gap", [50, 2000])
def test_html_drag_and_drop_carries_its_data(page, session, gap):
    page.open(f"""<p draggable=true>Card</p><div style='margin-top: {gap}px; height: 60px'>Done</div><script>
      on('p', 'dragstart', event => event.dataTransfer.setData('text', 'card'));
      on('div', 'dragover', event => event.preventDefault());
      on('div', 'drop', event => hear(event.dataTransfer.getData('text')))</script>""")
    page.do("drag", "Card", target_selector="~Done")
    assert page.heard == ["card"]


def test_a_drag_between_points_draws_on_what_has_no_id(page, session):
    page.open("""<canvas></canvas><script>for (const type of ['pointerdown', 'pointerup'])
      on('canvas', type, event => hear([event.x, event.y]))</script>""")
    session.execute(type="drag_at", x=30, y=40, to_x=200, to_y=90)
    with pytest.raises(ActionExecutionError, match="outside the viewport"):
        session.execute(type="drag_at", x=30, y=40, to_x=9000, to_y=90)
    assert page.heard == [[30, 40], [200, 90]]


def test_a_pointer_drag_moves_by_the_offset(page):
    page.open("""<button>Knob</button><script>let from; on('button', 'pointerdown', e => from = e.x);
      on(document, 'pointerup', e => hear($('button').style.marginLeft = `${Math.round(e.x - from)}px`))</script>""")
    page.do("drag", "Knob", offset_x=120)
    assert page.heard == ["120px"]


def test_a_drag_that_nothing_responds_to_fails(page):
    page.open("<button>Knob</button>")
    with pytest.raises(ActionExecutionError, match="nothing on the page moved"):
        page.do("drag", "Knob", offset_x=120)


@pytest.mark.parametrize(
    "selector",
    [
        "#go",
        "css=form >> button:has-text('go')",
        "//form/button[1]",
        "~Go",
        'text="Go"',
        'role=button[name="Go"]',
        "button >> nth=1",
    ],
)
def test_each_kind_of_selector_finds_its_element(page, session, selector):
    page.open(f"<button hidden>Go</button><form onsubmit='return false'>{BUTTON}</form>Go on")
    session.execute(type="click", selector=selector)
    assert page.heard == ["go"]


@pytest.mark.parametrize(
    ("selector", "error", "cause"),
    [
        ("button", ElementNotFoundError, "matches 2"),
        ("#none", ElementNotFoundError, "matches nothing"),
        ("a[", InvalidArgumentError, "not valid"),
    ],
)
def test_a_selector_must_name_one_element(page, session, selector, error, cause):
    page.open("<button>A</button><button>B</button>")
    with pytest.raises(error, match=cause):
        session.execute(type="click", selector=selector, timeout=300)


def area(name, size):
    return (
        f"<div id={name} style='{size}; overflow: auto'><p style='height: 3000px'>{name}</p></div>"
    )


def test_a_scroll_moves_the_page_until_its_end(page, session):
    page.open("<style>html { scroll-behavior: smooth }</style><p style='height: 1000px'>")
    session.execute(type="scroll_down", amount=100)
    assert page.js("scrollY") == 100
    session.execute(type="scroll_down")
    with pytest.raises(ScrollActionFailedError, match="bottom"):
        session.execute(type="scroll_down")


def test_a_scroll_moves_the_largest_area_of_a_fixed_page(page, session):
    page.open(area("small", "height: 100px") + area("large", "height: 400px"))
    session.execute(type="scroll_down")
    assert page.js("[small.scrollTop, large.scrollTop]") == [0, 280]
    session.execute(type="scroll_down", selector="#small", amount=30)
    assert page.js("small.scrollTop") == 30


@pytest.mark.parametrize(
    "dialog",
    [
        "<dialog>{}</dialog><script>$('dialog').showModal()</script>",
        "<div style='position: fixed; inset: 0; padding: 200px; background: #0008'>{}</div>",
    ],
)
def test_a_scroll_moves_the_open_dialog_and_not_the_page(page, session, dialog):
    page.open("<p style='height: 3000px'>Page</p>" + dialog.format(area("terms", "height: 300px")))
    session.execute(type="scroll_down", amount=50)
    assert page.js("[scrollY, terms.scrollTop]") == [0, 50]


def test_a_scroll_moves_a_frame_that_fills_the_page(page, session, site):
    inner = site.page("<p style='height: 700px'></p><button>Far</button>", other_site=True)
    page.open(f"<iframe src='{inner}' width=900 height=600></iframe>")
    session.execute(type="scroll_down")
    assert page.names == ["Far"]


def test_a_scroll_waits_for_the_rows_that_it_loads(page, session):
    page.open("""<p style='height: 900px'></p><div>More</div><script>
      new IntersectionObserver(([seen]) => seen.isIntersecting &&
        later(300).then(() => $('div').textContent = 'Loaded')).observe($('div'))</script>""")
    session.execute(type="scroll_down")
    assert "Loaded" in page.text


def test_a_click_follows_a_button_that_leaving_a_field_shifts(page):
    page.open(
        f"<input aria-label=Email onblur=\"$('p').hidden = false\"><p hidden style='height: 40px'>Odd</p><div>{BUTTON}</div>"
    )
    page.do("fill", "Email", value="a")
    page.do("click", "Go")
    assert page.heard == ["go"]


@pytest.mark.parametrize("inner", ["div role=button", "span"])
def test_a_card_is_clicked_beside_whatever_has_a_job_of_its_own(page, inner):
    page.open(f"""<div role=button aria-label=Card style='width: 300px; height: 99px; display: grid; place-items: center'
      onclick="hear('open')"><{inner} onclick="event.stopPropagation(); hear('delete')">Delete""")
    page.do("click", "Card")
    assert page.heard == ["open"]


@pytest.mark.parametrize(
    "html",
    [
        "<a href=# style='display: contents' onclick='hear(3)'>3</a>",
        "<img usemap=#m width=99 height=99 src='data:image/svg+xml,<svg xmlns=\"http://www.w3.org/2000/svg\"/>'><map name=m><area href=# alt=3 coords=50,50,90,90 onclick='hear(3)'></map>",
        "<img usemap=#m width=99 height=99 src='data:image/svg+xml,<svg xmlns=\"http://www.w3.org/2000/svg\"/>'><map name=m><area href=# alt=4 coords=9,0,99,90><area href=# alt=3 shape=poly coords=0,0,9,0,9,90,99,90,99,99,0,99 onclick='hear(3)'></map>",
        "<svg viewBox='0 0 20 20' width=400><path role=button fill=none stroke=red stroke-width=.1 d='M1 9 A8 8 0 0 1 19 4' onclick='hear(3)'><title>3</title></path></svg>",
        "<table style='cursor: pointer' onclick='hear(+event.target.innerText)'><tr><td>1<td>2<td>3<td>4<td>5</table>",
    ],
    ids=["no-box", "image-map", "bent-region", "arc", "calendar"],
)
def test_a_control_without_a_box_or_listener_of_its_own_is_clicked(page, html):
    page.open(html)
    page.do("click", "3")
    assert page.heard == [3]


@pytest.mark.parametrize(
    ("cover", "cause"), [("", "takes no drop"), (BANNER.replace("0 0 50%", "99px 0 0"), "covered")]
)
def test_a_drop_that_cannot_land_is_a_failure(page, cover, cause):
    page.open(f"<p draggable=true>Card</p><div style='margin-top: 99px'>Done</div>{cover}")
    with pytest.raises(ActionExecutionError, match=cause):
        page.do("drag", "Card", target_selector="~Done", timeout=2000)


@pytest.mark.parametrize(
    "html",
    [
        "<div style='overflow-x: auto; display: flex; width: 300px'><p style='min-width: 400px'></p><button>Far</button></div>",
        "<div style='overflow: hidden; height: 300px' onwheel='scrollTop += event.deltaY'><p style='height: 400px'></p><button>Far</button></div>",
    ],
    ids=["sideways", "wheel-driven"],
)
def test_other_kinds_of_area_scroll(page, session, html):
    page.open(html)
    assert page.text.endswith("(more below)")
    session.execute(type="scroll_down")
    assert page.names == ["Far"]


def test_a_page_that_moves_its_content_by_script_gets_the_wheel(page, session):
    page.open("""<div style="position: fixed; inset: 0; overflow: clip"><main>First<p style="margin-top: 900px">Last</main></div>
      <script>on(window, 'wheel', event => $('main').style.translate = event.deltaY > 0 ? '0 -600px' : '0 0')</script>""")
    session.execute(type="scroll_down")
    assert page.text == "Last"
    with pytest.raises(ScrollActionFailedError, match="at its bottom"):
        session.execute(type="scroll_down")


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_a_wide_area_is_scrolled_onwards_to_its_end(page, session, direction):
    html = f"""<div dir={direction} style="width: 600px; overflow: auto; white-space: nowrap">
      <button style="margin-inline-start: 800px" onclick="hear('go')">Go</button></div>"""
    page.open(html)
    session.execute(type="scroll_down")
    assert page.names == ["Go"]
    with pytest.raises(ScrollActionFailedError):
        session.execute(type="scroll_down")
    page.open(html)
    session.act_until_done("click Go")
    assert page.heard == ["go"]


def test_a_ticking_page_that_ignores_the_wheel_has_not_scrolled(page, session):
    page.open("""<p>0</p><script>on(window, 'wheel', () => {});
      setInterval(() => $('p').textContent++, 5)</script>""")
    with pytest.raises(ScrollActionFailedError, match="at its bottom"):
        session.execute(type="scroll_down")
