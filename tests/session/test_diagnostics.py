"""The console, requests, routes, emulation and video."""

import json
from pathlib import Path

import jsonschema
import pytest
from PIL import Image, ImageChops, ImageSequence
from referencing import Registry, Resource

import webtiller
from support.canaries import assert_absent
from support.driver import Driver, wait_until
from support.site import Reply

SCHEMAS = Path(__file__).parents[2] / "node_modules/har-schema/lib"
SECRET = "hunter2 Zq9&é"


def test_frames_and_workers_are_heard(page, session, site):
    script = "console.warn('%s has %d', WHO, 2); fetch('/' + WHO); throw new Error(WHO)"
    site.route(
        "/w.js",
        Reply(script.replace("WHO", "'worker'"), headers={"Content-Type": "text/javascript"}),
    )
    frame = site.page(f"<script>{script.replace('WHO', repr('frame'))}</script>", other_site=True)
    page.open(
        f"<iframe src={frame}></iframe><script>new Worker('/w.js'); console.log({{a: 1}}, [2])</script>"
    )
    wait_until(lambda: len(session.requests(failed=True)) == 2 and len(session.console()) >= 5)
    assert {(it.level, it.text.splitlines()[0]) for it in session.console()} == {
        ("info", "{a: 1} [2]"),
        *[("warning", f"{who} has 2") for who in ("frame", "worker")],
        *[("uncaught", f"Error: {who}") for who in ("frame", "worker")],
    }
    (failed,) = wait_until(
        lambda: [it for it in session.requests("/worker", bodies=True) if it.timing.ended]
    )
    assert (failed.status, failed.response_body) == (404, "Not found")


def test_the_buffers_keep_the_newest(page, session):
    page.open("<script>for (let n = 1; n <= 1500; n++) console.log(n, 'x'.repeat(9000))</script>")
    messages = wait_until(lambda: (all := session.console())[-1].number == 1500 and all)
    assert (len(messages), max(len(it.text) for it in messages) <= 4001) == (1000, True)


def test_a_step_carries_its_own_errors_and_no_older_ones(page, site):
    site.route("/save", Reply("", 500))
    page.open("""<script>console.error('old')</script>
      <button onclick="fetch('/save', {method: 'POST'}); team.id">Save</button>""")
    done = page.do("click", "Save", raise_on_failure=False)
    error, request = done.effect.problems
    assert error.startswith("uncaught: ReferenceError: team is not defined")
    assert (request, error in str(done.exception)) == (f"#2 POST {site.url}/save 500", True)


def test_routes_come_after_the_domain_policy(site, warm_browser):
    with webtiller.Session(prohibited_domains=["localhost"]) as session:
        page = Driver(session, site)
        page.open("")
        session.route("/api/*/items", body={"n": 1})
        session.route("/api/1/", status=503, method="post")
        session.route("*.png")
        session.route("localhost", body="hello")

        def fetched(*arguments):
            return page.js(
                f"fetch(...{json.dumps(arguments)}).then(async it => [it.status, await it.text()], () => null)"
            )

        assert fetched("/api/1/items") == [200, '{"n":1}']
        assert fetched("/api/1/items", {"method": "POST"}) == [503, ""]
        assert (fetched("/a.png"), len(site.requests)) == (None, 1)
        with pytest.raises(webtiller.DomainNotAllowedError):
            session.execute(type="goto", url=site.other_url)
        page.open("")
        session.unroute()
        assert fetched("/a.png") == [404, "Not found"]
        with pytest.raises(webtiller.InvalidArgumentError, match="header"):
            session.route("/", status=200, headers={"A": "b\r\nC: d"})


def test_a_phone_in_another_place(site, warm_browser):
    place = {"latitude": 52.5, "longitude": 13.4}
    settings = {
        "device": "phone",
        "locale": "de-DE",
        "timezone_id": "Asia/Tokyo",
        "geolocation": place,
    }
    with webtiller.Session(**settings) as session:
        page = Driver(session, site)
        page.open(
            "<meta name=viewport content='width=device-width'><button onclick=hear(1)>Go</button>"
        )
        page.do("click", "Go")
        facts = page.js("""new Promise(tell => navigator.geolocation.getCurrentPosition(({coords}) => tell([
          innerWidth, navigator.maxTouchPoints, (1.5).toLocaleString(), new Date(0).getHours(), coords.latitude, heard])))""")
    assert facts == [412, 5, "1,5", 9, 52.5, [1]]
    headers = site.requests[0].headers
    assert (headers["accept-language"][:5], "Mobile" in headers["user-agent"]) == ("de-DE", True)


@pytest.mark.parametrize(
    "setting",
    [
        {"locale": "German"},
        {"timezone_id": "Berlin"},
        {"device": "tv"},
        {"video_path": "a.mp4"},
        {"geolocation": {"latitude": 91, "longitude": 0}},
    ],
)
def test_a_wrong_setting_is_refused(setting, warm_browser):
    with pytest.raises(webtiller.InvalidArgumentError), webtiller.Session(**setting):
        pass


def test_a_har_is_valid_and_a_secret_is_in_no_har_log_or_frame(site, warm_browser, tmp_path):
    site.route("/in", Reply("", 302, {"Location": "/home?a=1", "Set-Cookie": "id=cookie-value"}))
    site.page(f"<p style='color: #0f0; font: bold 60px serif'>{SECRET}</p>", "/home")
    video, har = tmp_path / "run.gif", tmp_path / "run.har"
    with webtiller.Session(sensitive_data={"PIN": SECRET}, video_path=video) as session:
        page = Driver(session, site)
        page.open("""<form method=post action=/in onsubmit="console.log(code.value);
          fetch('/log?c=' + encodeURIComponent(code.value), {method: 'POST', keepalive: true,
            body: JSON.stringify([code.value]), headers: {Authorization: 'Bas' + 'ic ' + btoa('a:' + code.value)}})">
          <label>Code <input name=code style='color: #0f0; font-size: 60px'></label>
          <input type=hidden name=password><button onclick="password.value = 'by-' + 'hand'">Send</button></form>""")
        page.do("fill", "Code", value="{{PIN}}")
        session.execute(type="wait", time_ms=500)
        page.do("click", "Send")
        assert session.save_har(har) == 4
        told = [str(session.console()), str(session.requests(bodies=True)), har.read_text()]
        kept = str(session.requests(credentials=True))
    assert ("cookie-value" in kept, all("{{PIN}}" in it for it in told)) == (True, True)
    assert_absent([SECRET, "cookie-value", "by-hand", "Basic "], told)

    schemas = {
        it.name: Resource.from_contents(json.loads(it.read_text())) for it in SCHEMAS.glob("*.json")
    }
    validator = jsonschema.Draft6Validator(
        schemas["har.json"].contents, registry=Registry().with_resources(schemas.items())
    )
    validator.validate(json.loads(har.read_text()))
    assert not validator.is_valid({"log": {"entries": [{}]}})

    frames = [frame.convert("RGB").split() for frame in ImageSequence.Iterator(Image.open(video))]
    assert len(frames) > 1
    assert max(ImageChops.subtract(green, red).getextrema()[1] for red, green, _ in frames) < 100
