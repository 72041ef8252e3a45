import contextlib

import pytest

import webtiller
from support.fuzzer import SEED, Fuzzer

FORM = """<title>Order</title><form onsubmit="return false"><label>Name <input id=name></label>
<label>Notes <textarea id=notes></textarea></label><label><input type=checkbox>Gift</label>
<label>Country <select><option>Norway<option>Türkiye<option>日本</select></label>
<label>Date <input type=date></label><label>Size <input type=range></label>
<table><tr><td>Ada<td><button type=button>Edit</button><tr><td>İpek<td><button type=button>Edit</button></table>
<button type=button id=save onclick="hear('saved')">Save</button></form>"""


@pytest.fixture
def fuzz(request):
    return Fuzzer(f"{SEED} {request.node.name}")


@pytest.fixture
def session(warm_browser, site, tmp_path):
    with webtiller.Session(allowed_domains=[site.url], downloads_path=tmp_path) as opened:
        yield opened


@pytest.fixture
def form(page):
    page.open(FORM)
    yield page
    page.open(FORM)
    page.do("click", "Save")
    assert page.heard == ["saved"], "the session no longer works"


@pytest.fixture
def trying(capfd):
    """Guards one case, and lets the given errors pass.

    A panic reaches Python as a `BrowserError`, or only the model as a failed step, so its type does
    not give it away. Rust always reports it on standard error.
    """

    @contextlib.contextmanager
    def guard(case, *allowed):
        try:
            try:
                yield
            except allowed:
                pass
            finally:
                printed = capfd.readouterr().err
                assert "panicked at" not in printed, printed
        except BaseException as error:
            error.add_note(f"The case: {case!r:.3000}")
            raise

    return guard
