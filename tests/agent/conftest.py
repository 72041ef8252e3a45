import pytest

import webtiller

FORM = """<title>Sign up</title><label>Name <input name=who class=wide data-kind=person></label><label>City <input></label>
<button onclick="hear('saved ' + $('input').value); $('p').textContent = 'Saved'">Save</button><a href=/next>Next</a><p></p>"""


@pytest.fixture
def form(page, site):
    site.page("<title>Second</title><button onclick=hear('late')>Save</button>", "/next")
    page.open(FORM)
    return page


@pytest.fixture
def run(session):
    """Runs an agent on the open page, without screenshots unless they are asked for."""

    def run_with(model, task="Do it", max_steps=20, **keywords):
        agent = webtiller.Agent(task, model, browser=session, **{"use_vision": False, **keywords})
        return agent.run_sync(max_steps)

    return run_with
