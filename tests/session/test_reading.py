import asyncio
import struct

import pytest

import webtiller
from webtiller import ScriptError

ARTICLE = """<nav><a href=/>Home</a></nav><main><h1>Tides</h1><p>See <a href=/table>the <b>table</b></a>.
  <p hidden>Hidden<ul><li>High<li>Low</ul><img src=/a.png alt=Chart>
  <table><thead><tr><th>Port<th>Time</thead><tr><td>Oban<td>06:10</table></main>"""


def test_scrape_gives_what_is_drawn_as_markdown(page, session, site):
    page.open(ARTICLE)
    markdown = session.scrape()
    for part in [
        "# Tides",
        f"[the **table**]({site.url}/table)",
        "- High\n- Low",
        "| Oban | 06:10 |",
        "Home",
    ]:
        assert part in markdown
    assert "Hidden" not in markdown
    assert "Chart" not in markdown


def test_scrape_options_narrow_it(page, session):
    page.open(ARTICLE)
    assert session.scrape("ul") == "- High\n- Low"
    markdown = session.scrape(
        only_main_content=True, scrape_links=False, scrape_images=True, ignored_tags=["table"]
    )
    assert "![Chart]" in markdown
    assert not any(word in markdown for word in ["Home", "/table", "Oban"])


def test_scrape_reads_frames_closed_roots_and_the_whole_length(page, session, site):
    page.open(f"""<p style='height: 5000px'></p><iframe src={site.page("Framed", other_site=True)}></iframe>
      <div><template shadowrootmode=closed>Shaded</template></div>""")
    assert session.scrape().split() == ["Framed", "Shaded"]


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("({a: [1, null]})", {"a": [1, None]}),
        ("undefined", None),
        ("later(10).then(() => 3)", 3),
        ("await later(10); 4", 4),
        ("() => 5", 5),
        ("const six = 6; return six", 6),
        ("window.handler = () => hear('called'); heard", []),
        ("window.handler = () => { throw 1 }", None),
        (r"'a\ud83d'", "a\ufffd"),
    ],
)
def test_a_script_gives_its_json_value(page, code, value):
    page.open("")
    assert page.js(code) == value


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("nope()", "ReferenceError"),
        ("Promise.reject(new Error('late'))", "late"),
        ("Array(200).fill().reduce(inner => [inner], 0)", "nests"),
    ],
)
def test_a_failed_script_says_why(page, code, cause):
    with pytest.raises(ScriptError, match=cause):
        page.js(code)


def test_screenshots_show_the_viewport_or_the_page(page, session):
    page.open("<body style='margin: 0; height: 2000px'><button>Go</button>")
    size = lambda png: struct.unpack(">II", png[16:24])  # noqa: E731
    assert size(session.screenshot(format="png")) == (1280, 720)
    assert size(session.screenshot(format="png", full_page=True)) == (1280, 2000)
    assert session.observe(screenshot=True).screenshot.startswith(b"\xff\xd8")


def test_marks_are_drawn_and_removed(page, session):
    page.open("<button>Go</button>")
    plain = session.screenshot(format="png")
    assert session.screenshot(format="png", marks=True) != plain
    assert session.screenshot(format="png") == plain


def test_a_pdf_has_the_paper_asked_for(page, session):
    page.open("Hello")
    assert b"/MediaBox [0 0 792 612]" in session.pdf(landscape=True)


def test_twenty_sessions_work_at_once(warm_browser, site):
    url = site.page("<input aria-label=Name>")

    async def fill(number):
        async with webtiller.Session(timeout_ms=60_000) as session:
            await session.aexecute(type="goto", url=url)
            await session.aexecute(type="fill", selector="input", value=number)
            return (await session.aobserve()).elements[0].value

    async def fill_all():
        return await asyncio.gather(*map(fill, range(20)))

    assert asyncio.run(fill_all()) == [str(number) for number in range(20)]


def test_what_is_nested_too_deeply_is_not_left_out_in_silence(page, session):
    page.open("""<body><script>let at = document.body;
      for (let n = 0; n < 1100; n++) at = at.appendChild(document.createElement('div')); at.append('Deep')</script>""")
    assert "nested too deeply" in page.text
    with pytest.raises(webtiller.WebtillerError, match="nested over 1000"):
        session.scrape()
