"""`rows` reads a table or repeated cards, to the end of its pages."""

import csv
import json
import subprocess

import openpyxl
import pytest

import webtiller
from support.site import HEAD, Reply

HEADER = "<tr><th>Id<th>Name"


def lines(start, end):
    return "".join(f"<tr><td>{n}<td>Name {n}" for n in range(start, end))


def ids(rows):
    return [int(row["Id"]) for row in rows]


def test_merged_cells_and_several_header_rows(page, session, site):
    page.open("""<table><thead><tr><th rowspan=2><input type=checkbox><th rowspan=2>Town ▲
      <th colspan=2>Sales<tr><th>May<th>June<tbody><tr><td colspan=4>Norway
      <tr><td><input type=checkbox><td rowspan=2><a href=/oslo>Oslo</a><td>1<td><input value=2>
      <tr><td><input type=checkbox><td colspan=2>none<tr hidden><td><td>Bath<td>5<td>6
      <tfoot><tr><td><td>Total<td>1<td>2</table>""")
    town = {"Town": "Oslo", "Town link": f"{site.url}/oslo"}
    assert session.rows() == [
        town | {"Sales May": "1", "Sales June": "2"},
        town | {"Sales May": "none", "Sales June": "none"},
    ]


def test_cards_are_read_across_the_lines_of_their_grid(page, session, site):
    def card(n):
        sale = "<span class=badge>Sale</span>" * (n == 4)
        return f"""<div class="col-4 product"><h3><a href=/p{n}>Boat {n}</a></h3>{sale}
          <p class="text-muted price">${n}</p><dl><dt>Seats<dd>{n}</dl><button>Buy</button></div>"""

    shelves = [range(3), range(3, 6), [6]]
    menu = (
        "<nav><ul><li><a href=/a>Home</a><li><a href=/b>Boats</a><li><a href=/c>Help</a></ul></nav>"
    )
    page.open(menu + "".join(f"<div class=shelf>{''.join(map(card, it))}</div>" for it in shelves))
    rows = session.rows()
    assert [row["title"] for row in rows] == [f"Boat {n}" for n in range(7)]
    sale = {"title": "Boat 4", "price": "$4", "Seats": "4", "badge": "Sale"}
    assert rows[4] == sale | {"title link": f"{site.url}/p4"}
    assert rows[0]["badge"] == ""


def test_a_description_picks_among_lists_and_each_has_its_own_pager(page, session, site):
    more = site.page(
        f"<h2>Open</h2><table>{HEADER}{lines(0, 2)}</table><h2>Closed</h2><table>{HEADER}{lines(9, 11)}</table>"
    )
    page.open(
        f"<h2>Open</h2><table>{HEADER}{lines(0, 2)}</table>"
        f"<h2>Closed</h2><table>{HEADER}{lines(5, 9)}</table><a href={more}>Next</a>"
    )
    assert ids(session.rows("the open table", all_pages=True)) == [0, 1]
    assert ids(session.rows("the second table")) == [5, 6, 7, 8]
    with pytest.raises(webtiller.WebtillerError, match=r'"Open" \(2 rows\), "Closed"'):
        session.rows("payments")
    assert ids(session.rows("closed", all_pages=True)) == [5, 6, 7, 8, 9, 10]


PAGERS = {
    "next": lambda n: f"<a href=?p={n + 1}>Weiter ›</a>" * (n < 3),
    "disabled": lambda n: f"<li class={'disabled' if n == 3 else 'x'}><a href=?p={n + 1}>Next</a>",
    "numbers": lambda n: (
        "<p>"
        + " ".join(f"<b>{p}</b>" if p == n else f"<a href=?p={p}>{p}</a>" for p in (1, 2, 3))
        + " <a href=?p=3>»</a>"
    ),
    "unspaced": lambda n: (
        "<p>"
        + "".join(
            f"<button class={'current' if p == n else 'x'} onclick=\"location.search='p={p}'\">{p}</button>"
            for p in (1, 2, 3)
        )
    ),
    "round": lambda n: f"<a rel=next href=?p={n % 3 + 1}>→</a>",
}


def serve_pages(site, pager, last=None):
    def answer(request):
        n = int(request.query.get("p", [1])[0])
        html = f"{HEAD}<table>{HEADER}{lines(n * 4 - 4, n * 4)}</table>{PAGERS[pager](n)}"
        return last if last and n == 3 else Reply(html)

    return site.route("/list", answer)


@pytest.mark.parametrize("pager", PAGERS)
def test_pages_are_followed_to_the_last(session, site, pager):
    session.execute(type="goto", url=serve_pages(site, pager))
    assert ids(session.rows()) == list(range(4))
    assert ids(session.rows(all_pages=True)) == list(range(12))


def test_page_numbers_that_cannot_be_followed_are_not_taken_for_the_end(page, session):
    page.open(f"<table>{HEADER}{lines(0, 4)}</table><p>" + "<button>1</button><button>2</button>")
    with pytest.raises(webtiller.WebtillerError, match="stopped early, after 4 rows"):
        session.rows(all_pages=True)


def test_a_header_that_spans_past_the_last_column_adds_none(page, session):
    page.open(f"<table><tr><th>Id<th colspan=100>Name{lines(0, 2)}</table>")
    assert session.rows()[0] == {"Id": "0", "Name": "Name 0"}


LOADS = """<script>let count = 30;
async function load(replaces) {
  const reply = await fetch('/rows?from=' + count);
  if (!reply.ok) return;
  const html = await reply.text();
  if (replaces) $('tbody').innerHTML = html; else $('tbody').insertAdjacentHTML('beforeend', html);
  if ((count += 30) == 120) $('button')?.remove();
}</script>"""
LOADERS = {
    "more": "<button onclick=load()>Load more</button>",
    "replacing": "<button onclick=load(true) aria-label='Go to next page'>›</button>",
    "endless": "<p id=end>.</p><script>new IntersectionObserver(([it]) => it.isIntersecting"
    " && count < 120 && setTimeout(load, 100)).observe($('#end'))</script>",
}


def open_loading(page, site, loader, fails_from=None):
    def answer(request):
        start = int(request.query["from"][0])
        site.pause(150)
        return Reply(lines(start, start + 30), 500 if start == fails_from else 200)

    site.route("/rows", answer)
    table = f"<table style='line-height:40px'><thead>{HEADER}<tbody>{lines(0, 30)}</table>"
    page.open(table + LOADS + LOADERS[loader])


@pytest.mark.parametrize("loader", LOADERS)
def test_rows_that_a_script_loads_are_read_once(page, session, site, loader):
    open_loading(page, site, loader)
    assert ids(session.rows(all_pages=True)) == list(range(120))


@pytest.mark.parametrize("loader", LOADERS)
def test_a_failed_request_is_not_taken_for_the_end(page, session, site, loader):
    open_loading(page, site, loader, fails_from=60)
    with pytest.raises(webtiller.WebtillerError, match="stopped early, after 60 rows"):
        session.rows(all_pages=True)


@pytest.mark.parametrize("name", ["'Name ' + n", "'Tea'"])
def test_a_virtual_list_is_read_whole_even_if_its_rows_are_alike(page, session, name):
    page.open(f"""<div id=area style="height:300px;overflow:auto">
      <div class=people style="height:9000px;position:relative"></div></div><script>
      const row = n => `<div class=person style="position:absolute;top:${{n * 30}}px;height:30px">
        <span class=name>${{{name}}}</span> <span class=town>Oslo</span></div>`;
      area.onscroll = () => {{
        const first = Math.floor(area.scrollTop / 30), count = Math.min(12, 300 - first);
        $('.people').innerHTML = Array.from({{length: count}}, (_, at) => row(first + at)).join('');
      }};
      area.scrollTop = 4000; area.onscroll();</script>""")
    wanted = ["Tea" if name == "'Tea'" else f"Name {n}" for n in range(300)]
    assert [row["name"] for row in session.rows()] == wanted


def test_a_row_that_is_pushed_onto_the_next_page_is_not_doubled(page, session, site):
    second = site.page(f"<table>{HEADER}{lines(3, 7)}</table>")
    page.open(f"<table>{HEADER}{lines(0, 4)}</table><a href={second}>Next</a>")
    assert ids(session.rows(all_pages=True)) == list(range(7))


def test_the_next_of_a_form_is_not_pressed(page, session, site):
    page.open(f"""<form method=post action=/order><table>{HEADER}{lines(0, 3)}</table>
      <label>Note <input name=note></label><button>Next</button></form>""")
    assert ids(session.rows(all_pages=True)) == [0, 1, 2]
    assert site.requests_to("/order") == []


def test_a_table_in_a_frame_and_an_empty_one(page, session, site):
    inner = site.page(f"<table>{HEADER}{lines(0, 2)}</table>", other_site=True)
    page.open(f"<iframe src={inner}></iframe>")
    assert ids(session.rows()) == [0, 1]
    page.open(f"<table>{HEADER}<tr><td colspan=2>Nothing yet</table>")
    assert session.rows() == []


def test_a_secret_in_a_cell_is_masked(warm_browser, site, tmp_path):
    with webtiller.Session(sensitive_data={"key": "s3cret-Key-77"}) as session:
        html = f"<table>{HEADER}<tr><td>1<td>s3cret-Key-77</table>"
        session.execute(type="goto", url=site.page(html))
        session.save_rows(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text("utf-8-sig") == "Id,Name\n1,{{key}}\n"


def read(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    text = path.read_text("utf-8-sig").splitlines()
    return list(csv.DictReader(text) if path.suffix == ".csv" else map(json.loads, text))


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx", "rows.jsonl"])
def test_the_command_writes_a_file(command, site, tmp_path, name):
    arguments = ["rows", serve_pages(site, "next"), "--all-pages", "--output", tmp_path / name]
    subprocess.run([command, *arguments], check=True)
    assert read(tmp_path / name) == [{"Id": str(n), "Name": f"Name {n}"} for n in range(12)]


@pytest.mark.parametrize("last", [Reply("Try later", 503), Reply("Please log in")])
def test_a_list_that_stops_early_says_so_and_keeps_its_rows(command, site, tmp_path, last):
    url, path = serve_pages(site, "next", last), tmp_path / "rows.csv"
    done = subprocess.run(
        [command, "rows", url, "--all-pages", "--output", path], capture_output=True, text=True
    )
    assert (done.returncode, ids(read(path))) == (1, list(range(8)))
    assert "stopped early, after 8 rows" in done.stderr


def test_a_cell_does_not_become_a_formula(command, site):
    url = site.page(f"<table>{HEADER}<tr><td>007<td>=1+1</table>")
    done = subprocess.run([command, "rows", url], capture_output=True, text=True, check=True)
    assert done.stdout == "Id,Name\n007,'=1+1\n"


def card(number, tag="div"):
    return f"<{tag} class=card><h3>Boat {number}</h3><span class=price>{number}</span></{tag}>"


@pytest.mark.parametrize(
    "markup",
    [
        "".join(card(n, "article" if n == 2 else "div") for n in range(6)),
        "".join(f"<h2>Day</h2><ul>{card(n, 'li')}{card(n + 1, 'li')}</ul>" for n in (0, 2, 4)),
    ],
    ids=["featured", "under headings"],
)
def test_cards_of_one_list_are_all_read(session, site, markup):
    session.execute(type="goto", url=site.page(markup))
    assert [it["price"] for it in session.rows()] == list("012345")


def test_a_pager_of_ranges_is_followed(session, site):
    site.page("<table><tr><th>N<tr><td>3</table><p><a href=/a>1-2</a> <b>3-3</b>", "/b")
    first = "<table><tr><th>N<tr><td>1<tr><td>2</table><p><b>1-2</b> <a href=/b>3-3</a>"
    session.execute(type="goto", url=site.page(first, "/a"))
    assert [it["N"] for it in session.rows(all_pages=True)] == list("123")


@pytest.mark.parametrize(
    "below",
    [
        "Showing 1-2 of 35",
        "<button onclick=\"this.outerHTML = '<p>Something went wrong'\">Load more</button>",
    ],
)
def test_rows_that_cannot_be_reached_are_not_passed_over(session, site, below):
    session.execute(
        type="goto", url=site.page(f"<table><tr><th>N<tr><td>1<tr><td>2</table>{below}")
    )
    with pytest.raises(webtiller.WebtillerError, match="stopped early, after 2 rows"):
        session.rows(all_pages=True)


def test_a_wizards_next_is_no_next_page(session, site):
    form = "<form method=post action=/order><button>Next</button></form>"
    session.execute(type="goto", url=site.page(f"<table><tr><th>N<tr><td>1<tr><td>2</table>{form}"))
    assert (len(session.rows(all_pages=True)), site.requests_to("/order")) == (2, [])


def test_an_icon_that_stands_alone_is_its_cells_value(page, session):
    icons = ["class='fa fa-check-circle'", "class='fa fa-minus-circle'", "title=Late"]
    page.open(
        "<table><tr><th>Name<th>Paid"
        + "".join(f"<tr><td>N{n}<td><i {it}></i>" for n, it in enumerate(icons))
    )
    assert [row["Paid"] for row in session.rows()] == ["yes", "no", "Late"]
