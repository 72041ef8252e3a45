"""The allowed site is 127.0.0.1, and the forbidden one is the same server as localhost."""

import pytest

import webtiller
from support.site import Reply
from webtiller import DomainNotAllowedError


@pytest.fixture(
    params=[{"allowed_domains": ["127.0.0.1"]}, {"prohibited_domains": ["localhost"]}],
    ids=["allowed", "prohibited"],
)
def session(request, warm_browser):
    with webtiller.Session(**request.param) as opened:
        yield opened


@pytest.fixture
def forbidden(site):
    url = site.page("Forbidden", "/forbidden", other_site=True)
    site.route("/bounce", Reply(status=302, headers={"Location": url}))
    yield url
    assert site.requests_to("/forbidden") == []


@pytest.mark.parametrize("action", ["goto", "goto_new_tab"])
def test_going_there_is_refused(session, site, forbidden, action):
    for url in [forbidden, f"{site.url}/bounce"]:
        with pytest.raises(DomainNotAllowedError, match="localhost"):
            session.execute(type=action, url=url)


@pytest.mark.parametrize(
    "control",
    [
        "<a href={}>Go</a>",
        "<a href=/bounce>Go</a>",
        "<a href={} target=_blank>Go</a>",
        "<form action={} method=post><button>Go</button></form>",
        "<button onclick=\"setTimeout(() => location = '{}', 100)\">Go</button>",
        "<button onclick=\"window.open('{}')\">Go</button>",
        "<button onclick=\"window.open('/bounce', '', 'noopener')\">Go</button>",
    ],
)
def test_the_page_cannot_lead_there(page, forbidden, control):
    page.open(control.format(forbidden))
    with pytest.raises(DomainNotAllowedError):
        page.do("click", "Go")
    assert page.names == ["Go"]


def test_a_frame_cannot_show_it(page, site, forbidden):
    nested = site.page(f"Inner <iframe src={forbidden}></iframe>")
    page.open(f"<iframe src=/bounce></iframe><iframe src={nested}></iframe>")
    assert "Inner" in page.text
    assert "Forbidden" not in page.text
