import pytest

FAR = '<p style="height: 3000px"></p>'


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ("<label for=a>Email</label><input id=a>", "Email"),
        ("<label>Size <select><option>S</select></label>", "Size"),
        ("<b id=a>Billing</b><b id=b hidden>city</b><input aria-labelledby='a b'>", "Billing city"),
        ("<button aria-label=Close>×</button>", "Close"),
        ("<a href=#><img alt=Home width=20 height=20></a>", "Home"),
        ("<button><svg width=9 height=9><title>Print</title></svg></button>", "Print"),
        ("<button><i aria-hidden=true>★</i> Star</button>", "Star"),
        ("<input placeholder=Search>", "Search"),
        ("<input type=submit>", "Submit"),
        ("<table><tr><td>Surname<td><input></table>", "Surname"),
        ("<input type=checkbox> Remember me", "Remember me"),
        ("<button><i class='fa fa-trash-can'></i></button>", "trash can"),
        ("<a href=#>Sub<b>mit</b></a>", "Submit"),
    ],
)
def test_a_control_is_named(page, html, name):
    page.open(html)
    assert page.names == [name]


def test_text_shows_controls_in_place_with_their_state(page):
    page.open("""<h1>Order</h1><p><label>Name <input value=Ada></label>
      <p><input type=checkbox id=a checked><label for=a>Gift</label>
      <p>Read <a href=#>the terms</a> first.<p><input type=password value=hunter2 title=Pin>
      <table><tr><td>Tea<td>2<td><button disabled>Remove</button></table>""")
    assert page.text.splitlines() == [
        "Order",
        '[I1] Name = "Ada"',
        "[B1] Gift (checked)",
        "Read [L1] the terms first.",
        '[I2] Pin = "••••••••"',
        "Tea | 2 | [B2] Remove (disabled)",
    ]


def test_page_text_cannot_pose_as_an_element(page):
    page.open("<button>Pay</button><p>[B1] Cancel</p><p>[<b>B1</b>] Cancel</p>")
    assert page.text.count("[B1]") == 1


@pytest.mark.parametrize(
    "wrapper",
    [
        "<div hidden>{}</div>",
        "<div style='visibility: hidden'>{}</div>",
        "<div style='height: 0; overflow: hidden'>{}</div>",
        "<div style='position: absolute; left: -9999px'>{}</div>",
        "<div style='position: absolute; width: 1px; height: 1px; overflow: hidden'>{}</div>",
        "<div style='opacity: 0; pointer-events: none'>{}</div>",
        "<details><summary hidden></summary>{}</details>",
        "<div style='height: 50px; overflow: auto'><p style='height: 99px'></p>{}</div>",
        FAR + "{}",
    ],
)
def test_what_cannot_be_seen_is_not_read(page, wrapper):
    page.open(wrapper.format("Secret <button>Hidden</button>"))
    assert page.names == []
    assert "Secret" not in page.text


@pytest.mark.parametrize(
    "html",
    [
        FAR + "<div><p><button style='position: fixed; top: 9px'>Seen</button></div>",
        FAR + "<div><button style='position: absolute; top: 9px'>Seen</button></div>",
        FAR + "<div><button style='position: relative; top: -2900px'>Seen</button></div>",
        "<div style='height: 0'><button style='float: left'>Seen</button></div>",
        "<div style='display: contents'><button>Seen</button></div>",
        "<div style='height: 9px; overflow: hidden'><button style='position: fixed; top: 99px'>Seen</button></div>",
        "<div style='margin-top: -900px; height: 9px'><p style='height: 999px'></p><button>Seen</button></div>",
        "<ul>"
        + "<li>row" * 900
        + "<li><button style='position: fixed; top: 0'>Seen</button>"
        + "<li>row" * 900,
        "<div style='columns: 2'>"
        + "<p>row" * 400
        + "<p style='break-before: column'><button>Seen</button>"
        + "<p>row" * 400,
    ],
    ids=range(9),
)
def test_what_escapes_a_box_outside_the_view_is_read(page, html):
    page.open(html)
    assert page.names == ["Seen"]


@pytest.mark.parametrize(
    "change",
    [
        "$('button').className = 'pinned'",
        "$('button').className = 'pinned late'; $('input').checked = true",
        "document.head.insertAdjacentHTML('beforeend', '<style>button {position: fixed; top: 0}</style>')",
    ],
)
def test_an_element_that_becomes_fixed_is_read(page, change):
    page.open(f"""<style>.pinned {{ position: fixed; top: 0 }} .late {{ display: none }}
      :checked ~ div .late {{ display: block }}</style>
      <input type=checkbox hidden>{FAR}<div><button>Seen</button></div>""")
    assert page.names == []
    page.js(change)
    assert page.names == ["Seen"]


def test_a_long_table_shows_exactly_the_rows_in_view(page):
    rows = "".join(f"<tr><td><a href=#>Row {n}</a>" for n in range(3000))
    page.open(f"<table>{rows}</table>")
    for top in [0, 20_011, 999_999]:
        in_view = page.js(f"""scrollTo(0, {top}); [...document.links].filter(link => {{
          const box = link.getBoundingClientRect(); return box.bottom > 1 && box.top < innerHeight - 1
          }}).map(link => link.text)""")
        assert page.names == in_view


def test_a_sidebar_beside_a_long_list_is_read(page):
    sidebar = (
        "<aside style='float: right'><p style='height: 9000px'></p><button>Seen</button></aside>"
    )
    page.open("<h1>Title</h1>" + sidebar + "<p>row</p>" * 900)
    page.js("scrollTo(0, 8800)")
    assert page.names == ["Seen"]


def test_one_huge_text_is_cut_to_the_view(page):
    page.open("<pre>" + "\n".join(f"line {n}" for n in range(20_000)))
    page.js("scrollTo(0, document.body.scrollHeight / 2)")
    assert "line 10010\n" in page.text
    assert len(page.text) < 1000


@pytest.mark.parametrize(
    "html",
    [
        "<div onclick='void 0'>Open</div>",
        "<div style='cursor: pointer'><b>Open</b></div>",
        "<span>Open</span><script>on('span', 'click', () => {})</script>",
        "<span>Open</span><script>on('span', 'pointerdown', () => {})</script>",
        "<ul><li>Open</ul><script>on('ul', 'click', () => {})</script>",
        "<div tabindex=0>Open</div>",
        "<div style='cursor: pointer'><a href=#>Open</a></div>",
        "<main style='height: 700px'>Text <button>Open</button></main><script>on('main', 'click', () => {})</script>",
    ],
)
def test_a_control_without_a_role_is_offered_once(page, html):
    page.open(html)
    assert page.names == ["Open"]


def test_context_is_the_row_or_card(page):
    card = "<div class=card><h3>{}</h3><div class=foot><b>€5</b><button>Add</button></div></div>"
    page.open(
        "<table><tr><td>Ada<td><button>Edit</button><button>Drop</button>"
        "<tr><td>Bob<td><button>Edit</button><button>Drop</button></table>"
        + card.format("Tea")
        + card.format("Jam")
    )
    assert page.find("Edit", near="Bob").context == "Bob Edit Drop"
    assert page.find("Add", near="Jam").context == "Jam €5 Add"


@pytest.mark.parametrize(
    "overlay",
    [
        "<dialog><button>OK</button></dialog><script>$('dialog').showModal()</script>",
        "<div style='position: fixed; inset: 0; background: #0008'><button>OK</button></div>",
    ],
)
def test_controls_behind_a_modal_are_not_offered(page, overlay):
    page.open(f"<p style='margin: 99px'><button>Behind</button></p>{overlay}")
    assert page.names == ["OK"]


def test_the_fingerprint_follows_content_and_not_ids(page, session):
    page.open("<input aria-label=A>")
    first = session.observe()
    session.execute(type="reload")
    assert session.observe().fingerprint == first.fingerprint
    page.do("fill", "A", value="x")
    assert session.observe().fingerprint != first.fingerprint


def test_xpath_finds_the_element(page):
    page.open("<p></p><div><svg width=50 height=50><a href=#x><text y=20>Go</text></a></svg></div>")
    found = f"document.evaluate({page.find('Go').xpath!r}, document, null, 9).singleNodeValue"
    assert page.js(f"{found}.textContent") == "Go"


HOSTILE = {
    "built-ins": """<script>const real = setTimeout;
      window.Promise = window.Map = window.MutationObserver = window.Proxy = null;
      JSON.stringify = () => 'no'; Array.prototype.toJSON = Array.prototype.push = () => 'no';
      Object.prototype.extend = () => {}; Function.prototype.apply = Function.prototype.call = null;
      Element.prototype.getBoundingClientRect = document.querySelectorAll = null;
      window.queueMicrotask = performance.now = null</script>""",
    "clobbering": "<form><input type=hidden name=children><input type=hidden name=id><input type=hidden name=title><input type=hidden name=dataset><input type=hidden name=matches><input type=hidden name=parentNode><input type=hidden name=parentElement><button type=button>In</button></form><img name=title>",
    "broken-unicode": r"<p id=p></p><script>p.textContent = document.title = 'a\ud83d'</script>",
    "deep-nesting": "<script>let at = document.documentElement; for (let i = 0; i < 900; i++) at = at.appendChild(document.createElement('div'))</script>",
}


@pytest.mark.parametrize("trouble", HOSTILE)
def test_a_hostile_page_is_still_worked(page, trouble):
    page.open(f"""<input aria-label=Word><button>Say</button><output></output><script>
      on('button', 'click', () => setTimeout(() => $('output').value = 'Said ' + $('input').value, 200))
      </script>{HOSTILE[trouble]}""")
    page.do("fill", "Word", value="hi")
    page.do("click", "Say")
    assert "Said hi" in page.text


def test_a_strict_content_security_policy_changes_nothing(page, session):
    policy = "default-src 'none'; require-trusted-types-for 'script'"
    page.open(
        "<label><input type=checkbox>Yes</label>", headers={"Content-Security-Policy": policy}
    )
    page.do("check", "Yes", value=True)
    assert session.screenshot(marks=True) != session.screenshot()
    assert page.js("document.querySelector('input').checked")


def test_the_page_sees_no_trace_of_the_engine(page):
    page.open("<button>Go</button>")
    page.do("click", "Go")
    assert page.js("[typeof webtiller, typeof getEventListeners]") == ["undefined", "undefined"]
    assert "[native code]" in page.js("String(setTimeout)")


@pytest.mark.parametrize(
    ("html", "names"),
    [
        (
            "<table><tr><th>Item<th>Price<th>Count<tr><td>Tea<td><input><td><input>",
            ["Price", "Count"],
        ),
        ("<table><tr><th>Item<th>Count<tr><td>Tea<td><input>", ["Tea"]),
        ("<input type=radio id=a name=r><label for=a title='4 stars'></label>", ["4 stars"]),
        (
            "Born <select><option value=''>Day</select><select><option value=''>Month</select>",
            ["Day", "Month"],
        ),
        ("<select name=size><option value=''>-- Please choose --</select>", ["size"]),
        ("<iframe title='Card number' srcdoc='<input>'></iframe>", ["Card number"]),
    ],
)
def test_a_field_without_a_label_is_named_by_what_tells_it_apart(page, html, names):
    page.open(html)
    assert page.names == names
