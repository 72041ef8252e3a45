import pytest

import webtiller
from support.model import Model, python


@pytest.fixture
def shop(page, site):
    """Three pages of products, the first of them open."""
    for number in (3, 2, 1):
        rows = "".join(f"<tr><td>Item {number}.{each}<td>{each},50" for each in range(2))
        link = f"<a class=next href=/{number + 1}>Next</a>" if number < 3 else ""
        url = site.page(
            f"<title>Page {number}</title><input aria-label=Name><button onclick=hear($('input').value)>Save</button><table><tr><th>Name<th>Price{rows}</table>{link}",
            f"/{number}",
        )
    page.session.execute(type="goto", url=url)
    return page


@pytest.fixture
def agent(session, tmp_path):
    def build(model, task="Do it", **keywords):
        usual = {"browser": session, "use_vision": False, "file_system_path": tmp_path}
        return webtiller.CodeAgent(task, model, **usual | keywords)

    return build


@pytest.fixture
def files(tmp_path):
    return tmp_path / "browseruse_agent_data"


@pytest.fixture
def cells(agent):
    """Runs each source as a reply of its own, and then ends the run."""

    def run(*sources, **keywords):
        run.model = Model(*map(python, sources), python("await done('Finished')"))
        return agent(run.model, **keywords).run_sync()

    return run
