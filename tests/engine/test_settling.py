import pytest

from support.site import HEAD, Reply
from webtiller import PageLoadingError

SHOW = "const show = () => $('p').textContent = 'Ready';"


@pytest.mark.parametrize(
    "work",
    [
        "setTimeout(show, 600)",
        "later(300).then(reply => reply.json()).then(() => later(300)).then(show)",
        "setTimeout(() => later(300).then(() => setTimeout(show, 300)), 250)",
        "const request = new XMLHttpRequest(); request.open('GET', '/delay?ms=400'); request.onload = show; request.send()",
        "let left = 15; (function tick() { left-- ? requestAnimationFrame(tick) : show() })()",
        "let left = 15; const id = setInterval(() => left-- || (clearInterval(id), show()), 13)",
        "$('p').animate({opacity: 0}, 400).onfinish = show",
        "import('/slow.js').then(show)",
        "const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = () => setTimeout(() => postMessage(1), 400)`]))); worker.onmessage = show; worker.postMessage(1)",
        "fetch('/words').then(async reply => { const reader = reply.body.getReader(); while (!(await reader.read()).done); show() })",
        "fetch('/words').then(async reply => { for await (const _ of reply.body); show() })",
        "const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = () => postMessage(1)`]))); worker.onmessage = () => later(400).then(show); worker.postMessage(1)",
        "const source = new EventSource('/words'); source.onmessage = event => event.data === 'end' && (source.close(), show())",
        "crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']).then(key => crypto.subtle.deriveBits({name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 1e6}, key, 256)).then(show)",
        "caches.open('kept').then(cache => cache.add('/delay?ms=400')).then(show)",
        "const image = new Image(); image.src = '/delay?ms=400'; image.decode().catch(show)",
        "const canvas = Object.assign(document.createElement('canvas'), {width: 2000, height: 2000}); canvas.toBlob(show)",
        "const opening = indexedDB.open('kept'); opening.onupgradeneeded = () => opening.result.createObjectStore('rows'); opening.onsuccess = () => { const work = opening.result.transaction('rows', 'readwrite'); for (let i = 0; i < 1000; i++) work.objectStore('rows').put(i, i); work.oncomplete = show }",
        "let left = 5; (function tick() { left-- ? requestIdleCallback(tick) : show() })()",
    ],
    ids=[
        "timer",
        "fetches",
        "debounce",
        "xhr",
        "frames",
        "interval",
        "animation",
        "import",
        "worker",
        "reader",
        "iterator",
        "after-worker",
        "events",
        "crypto",
        "cache",
        "image",
        "canvas",
        "database",
        "idle",
    ],
)
def test_an_action_waits_for_what_it_started(page, site, work):
    script = Reply("", headers={"Content-Type": "text/javascript"})
    site.route("/slow.js", lambda _: site.pause(400) or script)
    words = ("data: one\n\n", "data: two\n\n", "data: end\n\n")
    site.route("/words", Reply(headers={"Content-Type": "text/event-stream"}, pieces=words))
    page.open(
        f"<button>Go</button><p></p><script>{SHOW} on('button', 'click', () => {{ {work} }})</script>"
    )
    page.do("click", "Go")
    assert "Ready" in page.text


@pytest.mark.parametrize(
    "control",
    [
        "<a href=#end>Go</a>",
        "<button onclick='end.scrollIntoView()'>Go</button>",
        "<button onclick='window.scrollBy(0, 3000)'>Go</button>",
        "<button onclick='document.documentElement.scrollTop = 3000'>Go</button>",
    ],
    ids=["anchor", "into-view", "by", "setter"],
)
def test_an_action_waits_for_a_smooth_scroll(page, control):
    page.open(f"""<style>html {{ scroll-behavior: smooth }}</style>{control}
      <p id=end style="margin-top: 3000px">Ready</p>""")
    page.do("click", "Go")
    assert "Ready" in page.text


@pytest.mark.parametrize(
    "noise",
    [
        "fetch('/hang')",
        "new EventSource('/hang')",
        "setInterval(() => later(400), 100)",
        "(async function poll() { await (await later(200)).json(); poll() })()",
        "(function tick() { $('p').title = Math.random(); requestAnimationFrame(tick) })()",
        "(function tick() { setTimeout(tick, 50) })()",
        "$('p').animate({rotate: '1turn'}, {duration: 500, iterations: Infinity})",
        "(worker => (worker.onmessage = () => worker.postMessage(1))())(new Worker(URL.createObjectURL(new Blob([`onmessage = () => setTimeout(() => postMessage(1), 50)`]))))",
        "(function tick() { requestIdleCallback(tick) })()",
        "(async function look() { await caches.match('/none'); look() })()",
    ],
    ids=[
        "request",
        "stream",
        "interval",
        "long-poll",
        "frames",
        "timer",
        "spinner",
        "worker",
        "idle",
        "cache",
    ],
)
def test_an_action_does_not_wait_for_what_ran_before(page, noise):
    # The timer is too long to be waited for, and too short to outlast the limit on settling.
    page.open(f"""<button>Go</button><p>…</p><script>{SHOW}
      on('button', 'click', () => setTimeout(show, 2500))</script>""")
    page.js(f"void {noise}")
    page.do("click", "Go")
    assert "Ready" not in page.text


def test_a_request_that_never_ends_does_not_fail_the_action(page):
    page.open("<button onclick=\"fetch('/hang'); hear('go')\">Go</button>")
    page.do("click", "Go")
    assert page.heard == ["go"]


@pytest.mark.parametrize(
    "opener",
    [
        "<a href=/next>Go</a>",
        "<form action=/next><button>Go</button></form>",
        "<button onclick=\"later(100).then(() => location = '/next')\">Go</button>",
    ],
)
def test_a_click_waits_for_the_next_page_and_its_data(page, site, opener):
    next_page = Reply(f"{HEAD}<p></p><script>{SHOW} later(200).then(show)</script>")
    site.route("/next", lambda _: site.pause(200) or next_page)
    page.open(opener)
    page.do("click", "Go")
    assert page.text == "Ready"


@pytest.mark.parametrize(
    "moves_on",
    [
        "<meta http-equiv=Refresh content='1; url=/next'>",
        "<script>setTimeout(() => location = '/next', 800)</script>",
    ],
    ids=["refresh", "timer"],
)
def test_a_click_waits_out_a_holding_page(page, site, moves_on):
    site.page("Ready", "/next")
    page.open(f"<a href='{site.page(moves_on + 'One moment')}'>Go</a>")
    page.do("click", "Go")
    assert page.text == "Ready"


def test_a_click_that_leads_nowhere_is_a_failure(page, closed_port):
    page.open(f"<a href='http://127.0.0.1:{closed_port}/'>Go</a>")
    with pytest.raises(PageLoadingError, match="nothing listens"):
        page.do("click", "Go")


def test_a_click_on_a_slow_link_says_that_it_is_loading(page):
    page.open("<a href=/hang>Go</a>")
    assert "still loading" in page.do("click", "Go").message


@pytest.mark.parametrize("unfinished", [True, False], ids=["document", "image"])
def test_a_page_that_never_finishes_loading_is_usable(page, session, site, unfinished):
    html = f"{HEAD}<img src=/hang><button onclick=\"hear('go')\">Go</button>"
    session.execute(type="goto", url=site.route("/endless", Reply(html, unfinished=unfinished)))
    page.do("click", "Go")
    assert page.heard == ["go"]


@pytest.mark.parametrize(
    "read",
    [
        "file.arrayBuffer()",
        "new Promise(done => Object.assign(new FileReader(), {onload: done}).readAsArrayBuffer(file))",
    ],
)
def test_an_upload_waits_for_the_page_to_read_the_file(page, tmp_path, read):
    (tmp_path / "large").write_bytes(bytes(20 << 20))
    page.open(f"""<input type=file aria-label=CV><script>on('input', 'change', async event => {{
      const [file] = event.target.files; await {read}; await later(100); hear('sent'); }})</script>""")
    page.do("upload_file", "CV", file_path=tmp_path / "large")
    assert page.heard == ["sent"]
