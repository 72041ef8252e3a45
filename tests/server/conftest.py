import pytest

from support.canaries import assert_absent
from support.server import KEY, Server


@pytest.fixture
def serve(command, home, providers):
    providers.enable("openai", "gemini", "anthropic")
    started = []

    def start(*flags):
        started.append(Server(command, *flags))
        return started[-1]

    yield start
    for server in started:
        assert_absent([KEY], server.banner, server.kill())


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def form(site):
    """Posts its field to `/saved`."""
    site.page("", "/saved")
    return site.page(
        """<title>Contact</title><label>Name <input></label>
      <button onclick="fetch('/saved', {method: 'POST', body: $('input').value}); $('p').textContent = 'Saved'">Save</button><p></p>""",
        "/form",
    )


@pytest.fixture
def saved(site):
    return lambda: [request.body.decode() for request in site.requests_to("/saved")]
