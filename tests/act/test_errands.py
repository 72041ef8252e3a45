"""Steps that are not a click or an entry: an address, a file, a drag, a wait, a login."""

import pytest

import webtiller
from support.markup import buttons


def test_an_address_is_opened_and_a_value_stays_one_part_of_it(page, session, site):
    site.page("Found", "/find")
    page.open("Start")
    session.act_until_done("go to /find?q={{q}}", variables={"q": "a& b"})
    assert site.requests[-1].query == {"q": ["a& b"]}


def test_a_file_goes_to_the_field_that_is_named(page, session, tmp_path):
    (tmp_path / "my cv.pdf").write_text("cv")
    page.open("<label>Photo <input type=file></label><label>Resume <input type=file></label>")
    with pytest.raises(webtiller.NoActionFoundError, match="field for a file"):
        session.act_until_done(f'upload "{tmp_path}/my cv.pdf"')
    session.act_until_done(f'upload "{tmp_path}/my cv.pdf" as the resume')
    names = "[...document.querySelectorAll('input')].map(it => it.files[0]?.name ?? null)"
    assert page.js(names) == [None, "my cv.pdf"]


def test_one_element_is_dragged_onto_another(page, session):
    page.open(
        "<button draggable=true>Fix login</button><p><button ondragover=event.preventDefault()"
        " ondrop=hear('dropped')>Done</button>"
    )
    session.act_until_done("drag Fix login to Done")
    assert page.heard == ["dropped"]


def test_a_wait_lasts_until_its_text_is_shown(page, session):
    page.open("<p>Working</p><script>setTimeout(() => $('p').innerText = 'Ready', 700)</script>")
    session.act_until_done('wait until "Ready" appears')
    assert "Ready" in page.text


def test_a_login_fills_both_fields_and_sends_their_form(page, session):
    page.open(
        '<form onsubmit="hear([this.user.value, this.pw.value]); return false">'
        "<label>Account <input name=user></label>"
        "<label>Password <input name=pw type=password></label><button>Sign in</button></form>"
    )
    session.act_until_done("sign in as ada with the password {{pw}}", variables={"pw": "k3y, and"})
    assert page.heard == [["ada", "k3y, and"]]


def test_doubled_braces_are_typed_as_braces_and_replayed_so(page, session, tmp_path):
    page.open(f"<label>Template <input></label>{buttons('Save')}")
    session.act_until_done('type "Dear {{{{name}}}}" in Template', variables={"name": "Ada"})
    assert page.js("$('input').value") == "Dear {{name}}"

    session.save_flow(tmp_path / "template.json")
    session.run_flow(tmp_path / "template.json")
    assert page.js("$('input').value") == "Dear {{name}}"
