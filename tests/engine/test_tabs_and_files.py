import pytest

import webtiller
from support.site import Reply
from webtiller import ActionExecutionError, FileError, StaleElementError


@pytest.mark.parametrize(
    "opener",
    [
        "<a href=/child target=_blank>Open</a>",
        "<button onclick=\"window.open('/child', '', 'popup,width=400')\">Open</button>",
        "<button onclick=\"later(200).then(() => window.open('/child'))\">Open</button>",
        "<button onclick=\"const tab = window.open(); setTimeout(() => tab.location = '/child', 200)\">Open</button>",
        "<form action=/child target=_blank><button>Open</button></form>",
    ],
    ids=["link", "popup", "late", "blank-first", "form"],
)
def test_an_opened_tab_is_current_until_it_closes(page, session, site, opener):
    site.page("<title>Child</title><button onclick='window.close()'>Done</button>", "/child")
    page.open(f"<title>Parent</title>{opener}")
    page.do("click", "Open")
    tabs = session.observe().tabs
    assert [(tab.title, tab.current) for tab in tabs] == [("Parent", False), ("Child", True)]
    page.do("click", "Done")
    assert [tab.title for tab in session.observe().tabs] == ["Parent"]


def test_tabs_are_opened_switched_and_closed(page, session, site):
    page.open("<button>One</button>")
    one = page.find("One")
    session.execute(type="goto_new_tab", url=site.page("Two"))
    with pytest.raises(StaleElementError, match="tab 0"):
        session.execute(type="click", id=one.id)
    session.execute(type="switch_tab", tab_index=0)
    session.execute(type="click", id=one.id)
    with pytest.raises(ActionExecutionError, match="below 2"):
        session.execute(type="switch_tab", tab_index=2)
    session.execute(type="close_tab")
    assert page.text == "Two"
    session.execute(type="close_tab")
    assert session.observe().url == "about:blank"


def test_history_is_walked(page, session):
    page.open("One")
    page.open("Two")
    page.js("history.pushState(0, '', '#three')")
    session.execute(type="go_back")
    session.execute(type="go_back")
    assert page.text == "One"
    session.execute(type="go_forward")
    assert page.text == "Two"
    session.execute(type="go_forward")
    with pytest.raises(ActionExecutionError, match="no later page"):
        session.execute(type="go_forward")


ASKS = "<button onclick=\"alert('Hi'); hear(confirm('Sure?')); hear(prompt('Name', 'Ada'))\">Ask</button>"


def test_dialogs_are_accepted_and_reported(page):
    page.open(ASKS)
    result = page.do("click", "Ask")
    assert [(d.kind, d.message) for d in result.dialogs][:2] == [
        ("alert", "Hi"),
        ("confirm", "Sure?"),
    ]
    assert page.heard == [True, "Ada"]


def test_dialogs_can_be_dismissed(warm_browser, site):
    with webtiller.Session(dialogs="dismiss") as session:
        session.execute(type="goto", url=site.page(ASKS))
        session.execute(type="click", selector="button")
        assert session.evaluate_js("heard") == [False, None]


def test_a_page_that_asks_before_leaving_is_left(page):
    page.open("<button>Edit</button><script>onbeforeunload = e => e.preventDefault()</script>")
    page.do("click", "Edit")
    page.open("Next")
    assert page.text == "Next"


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "my notes é.txt"
    path.write_text("one line")
    return path


READ = "const read = files => files[0].text().then(text => hear(files[0].name + ': ' + text));"


@pytest.mark.parametrize(
    "control",
    [
        "<input type=file aria-label=Attach onchange='read(files)'>",
        "<label>Attach<input type=file hidden onchange='read(files)'></label>",
        "<button onclick=\"const i = document.createElement('input'); i.type = 'file'; i.onchange = () => read(i.files); i.click()\">Attach</button>",
        "<p ondragover='return false' ondrop='read(event.dataTransfer.files); return false'>Attach</p>",
    ],
    ids=["input", "label", "chooser", "drop-zone"],
)
def test_a_file_is_uploaded(page, notes, control):
    page.open(f"<script>{READ}</script>{control}")
    page.do("upload_file", "Attach", file_path=notes)
    assert page.heard == ["my notes é.txt: one line"]


def test_an_upload_that_cannot_work_is_a_failure(page, notes):
    page.open("<input type=file aria-label=Attach><button>Other</button>")
    with pytest.raises(FileError, match="absent"):
        page.do("upload_file", "Attach", file_path=notes.with_name("absent"))
    with pytest.raises(ActionExecutionError, match="one file"):
        page.do("upload_file", "Attach", file_path=[notes, notes])
    with pytest.raises(ActionExecutionError, match="no file input"):
        page.do("upload_file", "Other", file_path=notes)


@pytest.mark.parametrize("action", ["click", "download_file"])
@pytest.mark.parametrize(
    "control",
    [
        "<a href=/report>Get</a>",
        "<a href=/report target=_blank>Get</a>",
        "<button onclick=\"Object.assign(document.createElement('a'), {href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'report.csv'}).click()\">Get</button>",
    ],
    ids=["link", "new-tab", "blob"],
)
def test_a_download_is_saved_and_overwrites_nothing(page, site, control, action):
    site.route(
        "/report", Reply("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    )
    page.open(control)
    saved = [path for _ in range(2) for path in page.do(action, "Get").downloads]
    assert [(path.name, path.read_text()) for path in saved] == [
        ("report.csv", "a,b"),
        ("report (1).csv", "a,b"),
    ]


def test_a_download_stays_in_its_folder(page, site, tmp_path):
    site.route(
        "/report", Reply("x", headers={"Content-Disposition": 'attachment; filename="../up"'})
    )
    (path,) = page.session.execute(type="goto", url=f"{site.url}/report").downloads
    assert path.parent == tmp_path / "downloads"


def test_a_click_that_downloads_nothing_is_a_failure(page):
    page.open("<button>Get</button>")
    with pytest.raises(ActionExecutionError, match="no download"):
        page.do("download_file", "Get", timeout=500)
