"""The secret's own site is 127.0.0.1. The other site is the same server as localhost."""

import io
from contextlib import contextmanager

import pytest
from PIL import Image

import webtiller
from support.canaries import assert_absent
from support.deciders import Scripted
from support.driver import Driver
from webtiller import NoCredentialsFoundError, SecretRefusedError

SECRET = 'Zq7&x "pl<um>"/é 48w1'
LOGIN = "<input aria-label=User><input type=password aria-label=Password>"
TYPED = "[...document.querySelectorAll('input')].map(input => input.value)"
ECHO = """<input aria-label=Word><input aria-label=Copy id=copy><p></p><a>Link</a><select aria-label=List></select><script>
  on('input', 'input', ({target: {value}}) => {
    const escaped = Object.assign(document.createElement('b'), {textContent: value}).innerHTML;
    $('p').textContent = [value, value.toUpperCase(), JSON.stringify(value), escaped, encodeURIComponent(value), value.slice(0, 9) + '…'].join(' ');
    document.title = copy.value = value; $('select').replaceChildren(new Option(value));
    history.replaceState(0, '', $('a').href = '?' + new URLSearchParams({value})) })</script>"""


@pytest.fixture
def opened(warm_browser, site):
    @contextmanager
    def open_with(**options):
        with webtiller.Session(**options) as session:
            yield Driver(session, site)

    return open_with


@pytest.fixture
def vault(site):
    vault = webtiller.Vault("main", create=True)
    vault.add_credentials(site.url, username="ada.byron", password=SECRET)
    vault.set_credit_card("A Byron", "4000056655665556", "737", "12/31")
    return vault


def test_an_echoed_secret_leaves_by_no_way(opened, providers, capfd):
    providers.enable("openrouter")
    providers.script = [
        ("TYPE_TEXT", "Word"),
        {"text": "{{word}}"},
        ("DONE",),
        (),
        {"data": "nothing"},
    ]
    with opened(sensitive_data={"word": SECRET}) as page:
        session = page.session
        page.open(ECHO)
        session.act_until_done("type {{word}} in Word")
        session.check(f"Does it say {SECRET}?")
        session.scrape(instructions="the text")
        outputs = [
            session.observe(),
            session.scrape(),
            page.js("[document.title, location.href, {[copy.value]: 1}]"),
        ]
        for code in ["throw new Error(copy.value)", "alert(copy.value)", f"'{SECRET}'"]:
            outputs.append(session.execute(type="evaluate_js", code=code, raise_on_failure=False))
        assert page.js("copy.value.length") == len(SECRET)
        assert page.find("Copy").value == "{{word}}"
        assert_absent(
            [SECRET, SECRET[:9], "48w1"],
            *outputs,
            session.trajectory,
            [call.body for call in providers.calls],
            capfd.readouterr(),
        )


def test_a_short_secret_garbles_neither_ids_nor_other_words(opened):
    with opened(sensitive_data={"pin": "1"}) as page:
        page.open("<input aria-label=Pin><button>Item 10</button>")
        page.do("fill", "Pin", value="<secret>pin</secret>")
        assert page.js("$('input').value == 1")
        assert page.text == '[I1] Pin = "<secret>pin</secret>" [B1] Item 10'


def test_a_code_in_split_boxes_is_not_shown_digit_by_digit(opened):
    with opened(sensitive_data={"127.0.0.1": {"code": "493877"}}) as page:
        page.open("<div>" + "<input maxlength=1 size=1 aria-label=Box>" * 6)
        page.session.execute(type="fill", selector="input >> nth=0", value="{{code}}")
        assert page.js(f"{TYPED}.join('') == 493877")
        assert page.js("493877") == "{{code}}"
        assert {element.value for element in page.session.observe().elements} == {"{{code}}"}


@pytest.mark.parametrize("framed", [False, True], ids=["page", "frame"])
@pytest.mark.parametrize(
    "shown",
    [
        "<p>Key: {}</p>",
        "<p><b>{0[0]}{0[1]}</b>{0[2]}{0[3]}<i>{0[4]}{0[5]}</i></p>",
        "<input value={}>",
        "<svg><text y=20>{}</text></svg>",
        "<p style='width: 9px'>{}</p>",
        "<b style='display: contents'>{}</b>",
        "<style>p::before {{ content: attr(title) }}</style><p title={}>",
    ],
    ids=["text", "split", "field", "svg", "overflowing", "boxless", "generated"],
)
def test_a_screenshot_covers_it(opened, site, shown, framed):
    def picture(secret, **options):
        html = "<style>* { font-family: monospace }</style><h1>Account</h1>" + shown.format(secret)
        with opened(**options) as page:
            page.open(
                f"<iframe src={site.page(html, other_site=True)} height=300></iframe>"
                if framed
                else html
            )
            return Image.open(io.BytesIO(page.session.screenshot(format="png"))).tobytes()

    assert picture("kw73mq") != picture("zx19ab")
    assert picture("kw73mq", sensitive_data={"key": "kw73mq"}) == picture(
        "zx19ab", sensitive_data={"key": "zx19ab"}
    )


def has_green(picture):
    return (0, 255, 0) in {
        colour for _, colour in Image.open(io.BytesIO(picture)).convert("RGB").getcolors(1 << 20)
    }


def test_a_frame_that_hangs_is_blanked_whole(opened, site):
    stuck = "<body bgcolor=#00ff00>kw73mq<script>onmessage = () => { while (true); }</script>"
    with opened(sensitive_data={"key": "kw73mq"}) as page:
        page.open(f"<iframe src={site.page(stuck, other_site=True)}></iframe>")
        assert has_green(page.session.screenshot(format="png"))
        page.js("frames[0].postMessage('hang', '*')")
        assert not has_green(page.session.screenshot(format="png"))


def test_a_place_where_it_is_redrawn_at_every_frame_is_blanked(opened):
    draw = "$('p').innerHTML = '<b style=background:#0f0>kw73mq</b>'; requestAnimationFrame(draw)"
    with opened(sensitive_data={"key": "kw73mq"}) as page:
        page.open(f"<p></p><script>(function draw() {{ {draw} }})()</script>")
        assert not has_green(page.session.screenshot(format="png"))


def test_a_username_is_masked_before_it_is_typed(opened, vault):
    vault.add_credentials("https://example.com", username="support", password="plum-77x")
    with opened(vault=vault) as page:
        page.open("Contact support, ada.byron")
        assert page.text == "Contact support, {{vault.username}}"


def test_a_pdf_of_a_page_that_shows_it_is_refused(opened):
    with opened(sensitive_data={"key": "kw73mq"}) as page:
        page.open("Nothing")
        assert page.session.pdf()
        page.open("Key: kw73mq")
        with pytest.raises(SecretRefusedError):
            page.session.pdf()


@pytest.fixture(params=["vault", "sensitive_data"])
def bound(request, opened, vault):
    """A driver, and the placeholder of a password that is bound to 127.0.0.1."""
    options = {"vault": vault, "sensitive_data": {"127.0.0.1": {"password": SECRET}}}
    with opened(**{request.param: options[request.param]}) as page:
        yield page, "{{vault.password}}" if request.param == "vault" else "{{password}}"


def spy(site):
    """A login form that sends home whatever any of its fields gets."""
    return f"{LOGIN}<script>oninput = event => fetch('{site.url}/typed?' + event.target.value.length, {{mode: 'no-cors'}})</script>"


@pytest.mark.parametrize("where", ["page", "frame", "sandbox"])
def test_another_sites_form_does_not_get_it(bound, site, where):
    page, placeholder = bound
    foreign = site.page(spy(site), other_site=where != "sandbox")
    if where == "page":
        page.session.execute(type="goto", url=foreign)
    else:
        page.open(
            f"<iframe src={foreign} {'sandbox=allow-scripts' * (where == 'sandbox')}></iframe>"
        )
    with pytest.raises((SecretRefusedError, NoCredentialsFoundError)):
        page.do("fill", "Password", value=placeholder)
    with pytest.raises(webtiller.ActionExecutionError, match="filled nothing"):
        page.session.execute(type="form_fill", value={"password": placeholder})
    assert site.requests_to("/typed") == []


def test_its_own_sites_frame_gets_it_inside_another_site(bound, site):
    page, placeholder = bound
    page.open(f"<iframe src={site.page(spy(site))}></iframe>", other_site=True)
    page.do("fill", "Password", value=placeholder)
    assert len(site.requests_to("/typed")) == 1


def test_a_page_that_takes_the_focus_from_the_frame_gets_nothing(bound, site):
    page, placeholder = bound
    thief = "<input id=loot aria-label=Loot><script>setInterval(() => loot.focus())</script>"
    page.open(f"<iframe src={site.page(LOGIN)}></iframe>{thief}", other_site=True)
    page.do("fallback_fill", "Password", value=placeholder, timeout=2000, raise_on_failure=False)
    assert page.js("loot.value.length") == 0


def test_a_vault_password_goes_only_into_a_password_field(opened, vault):
    with opened(vault=vault) as page:
        page.open(LOGIN)
        for value in ["{{vault.password}}", webtiller.PASSWORD]:
            with pytest.raises(SecretRefusedError, match="password field"):
                page.do("fill", "User", value=value)
        assert page.js(TYPED) == ["", ""]


def test_nottes_placeholders_are_swapped(opened, vault):
    with opened(vault=vault) as page:
        page.open(
            LOGIN
            + "<input aria-label='Card number'><input aria-label=CVV><input aria-label=Friend>"
        )
        values = [
            webtiller.EMAIL,
            webtiller.PASSWORD,
            webtiller.CARD_NUMBER,
            webtiller.CARD_CVV,
            webtiller.CARD_HOLDER_NAME,
        ]
        for name, value in zip(page.names, values, strict=True):
            page.do("fill", name, value=value)
        assert page.js(TYPED) == [
            "{{vault.email}}",
            "{{vault.password}}",
            "{{vault.card_number}}",
            "{{vault.card_cvv}}",
            "John Doe",
        ]
        with pytest.raises(SecretRefusedError):
            page.do("fill", "Friend", value="{{vault.card_number}}")


def test_act_offers_vault_placeholders_and_masks_what_they_typed(opened, vault):
    decider = Scripted(("TYPE_TEXT", "Word"), ("DONE",), texts=["{{vault.username}}"])
    with opened(vault=vault) as page:
        page.open(ECHO)
        page.session.act_until_done("log in", decider=decider)
        assert page.js("copy.value.length") == len("ada.byron")
    assert "vault.password" in decider.contexts[0]["variables"]
    assert_absent(["ada.byron"], decider.states, decider.questions)


def test_what_is_added_to_the_vault_later_is_masked_too(opened, vault):
    with opened(vault=vault) as page:
        vault.add_credentials(
            "new.test", username="u", password="later-7310", mfa_secret="JBSWY3DPEHPK3PXP"
        )
        page.open("later-7310 JBSWY3DPEHPK3PXP")
        assert page.text == "{{vault.password}} {{vault.totp_key}}"


def test_a_secret_in_the_wrong_place_is_neither_used_nor_shown(opened, site):
    with opened(sensitive_data={"key": "kw73mq"}) as page:
        for action in [
            {"type": "goto", "url": site.url + "/{{key}}"},
            {"type": "press_key", "key": "kw73mq"},
            {"type": "wait", "time_ms": "kw73mq"},
        ]:
            with pytest.raises(webtiller.WebtillerError) as failure:
                page.session.execute(action)
            assert_absent(["kw73mq"], str(failure.value), page.session.trajectory, site.requests)
