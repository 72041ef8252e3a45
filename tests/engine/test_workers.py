"""A page's workers run as they would for a person."""

import pytest

from support.driver import wait_until
from support.site import Reply

SCRIPTS = {
    "/plain.js": "postMessage('ran')",
    "/outer.js": "new Worker('/plain.js').onmessage = event => postMessage(event.data)",
    "/shared.js": "onconnect = event => event.ports[0].postMessage('ran')",
    "/service.js": "",
    "/worklet.js": "",
}


@pytest.mark.parametrize("in_frame", [False, True], ids=["page", "frame"])
@pytest.mark.parametrize(
    "start",
    [
        "new Worker('/plain.js').onmessage = ran",
        "new Worker('/outer.js', {type: 'module'}).onmessage = ran",
        "new SharedWorker('/shared.js').port.onmessage = ran",
        "navigator.serviceWorker.register('/service.js'); navigator.serviceWorker.ready.then(ran)",
        "new AudioContext().audioWorklet.addModule('/worklet.js').then(ran)",
    ],
    ids=["dedicated", "nested", "shared", "service", "worklet"],
)
def test_a_worker_runs_and_holds_up_no_action(page, site, start, in_frame):
    for path, script in SCRIPTS.items():
        site.route(path, Reply(script, headers={"Content-Type": "text/javascript"}))
    # The timer is too long to be waited for, and too short to outlast the limit on settling.
    html = f"""<button>Go</button><p></p><script>const ran = () => $('p').append('Ran ');
      on('button', 'click', () => {{ {start}; setTimeout(() => $('p').append('Late'), 2500) }})</script>"""
    page.open(f"<iframe src='{site.page(html, other_site=True)}'></iframe>" if in_frame else html)
    page.do("click", "Go")
    assert "Late" not in page.text
    wait_until(lambda: "Ran" in page.text)
