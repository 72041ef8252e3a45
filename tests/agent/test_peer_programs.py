"""Programs as they are written for Notte's client and for browser-use."""

import asyncio
import json
import threading

import pytest
from pydantic import BaseModel

import webtiller
from support.canaries import assert_absent
from support.driver import wait_until
from support.model import WAIT, Model, done, on
from support.providers import KEY, reply
from webtiller import Agent, Browser, ChatBrowserUse, NotteClient

client = NotteClient()


def test_a_browser_use_program(warm_browser, providers, monkeypatch):
    monkeypatch.setenv("BROWSER_USE_API_KEY", KEY)
    monkeypatch.setenv("BROWSER_USE_LLM_URL", f"{providers.site.url}/browser-use")
    providers.script = [{"memory": "", "action": [done("Trends")]}, {"verdict": True}]
    settings = {
        "flash_mode": True,
        "max_actions_per_step": 3,
        "use_vision": "auto",
        "max_failures": 10,
    }
    agent = Agent(
        task="Summarise",
        llm=ChatBrowserUse(),
        browser=Browser(),
        extend_system_message="Be recent",
        **settings,
    )
    assert asyncio.run(agent.run()).final_result() == "Trends"


class Company(BaseModel):
    name: str
    phone: str | None


def test_the_default_model_gives_a_structured_answer(warm_browser, site, providers):
    providers.enable("gemini")
    providers.script = [{"action": [done({"name": "Acme", "phone": None})]}, {"verdict": True}]
    with client.Session() as session:
        result = client.Agent(session=session).run(
            task="Read it", url=site.page("Acme"), response_format=Company
        )
    assert (result.success, Company.model_validate_json(result.answer)) == (
        True,
        Company(name="Acme", phone=None),
    )
    assert (
        "gemini-3.5-flash" in providers.calls[0].path,
        "inlineData" in providers.calls[0].text,
    ) == (True, True)
    assert "of at most 20" in providers.calls[0].text


def test_a_missing_key_is_named_at_once(session):
    with pytest.raises(webtiller.MissingAPIKeyError, match="GEMINI_API_KEY"):
        client.Agent(session=session)


@pytest.mark.parametrize(("steps", "nearest"), [(0, 1), (151, 150)])
def test_max_steps_has_its_range(session, steps, nearest):
    with pytest.raises(webtiller.InvalidArgumentError, match=f"valid value is {nearest}$"):
        client.Agent(session=session, reasoning_model=Model(), max_steps=steps)


def test_the_vault_and_the_persona_serve_the_agent(home, page, site, session):
    page.open("<input aria-label=User><input type=password aria-label=Password>")
    client.Vault(vault_id="prod", create=True).add_credentials(
        site.url, username="ada.byron", password="Zq7-plum-4821"
    )
    persona = client.Persona(persona_id="prod", create=True)
    model = Model(
        [
            on("fill", "User", value="{{vault.username}}"),
            on("fill", "Password", value="{{vault.password}}"),
        ],
        done(),
    )
    agent = client.Agent(
        session=session,
        reasoning_model=model,
        use_vision=False,
        vault=client.Vault(vault_id="prod"),
        persona=persona,
    )
    assert agent.run(task="Log in").success
    assert page.js("[...document.querySelectorAll('input')].map(input => input.value.length)") == [
        9,
        13,
    ]
    assert (
        "{{vault.password}}" in model.requests[0].text,
        persona.info.first_name in model.requests[0].text,
    ) == (True, True)
    assert_absent(["Zq7-plum-4821", "ada.byron"], model.requests, model.judged)


@pytest.mark.parametrize(
    ("offset", "remembered"), [(None, []), (0, ["goto", "fill"]), (1, ["fill"])]
)
def test_session_offset(form, session, offset, remembered):
    session.execute(type="fill", selector="[name=who]", value="Ada")
    model = Model(done())
    client.Agent(session=session, reasoning_model=model).run(task="Go on", session_offset=offset)
    assert [
        name for name in ("goto", "fill") if f"- {name} " in model.requests[0].section("history")
    ] == remembered


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([{"action": [done("Bought")]}, {"verdict": True}], "succeeded"),
        ([{"action": [done("Sold out", success=False)]}], "Sold out"),
        ([reply({"error": {"message": "No", "code": "invalid_api_key"}}, 401)], "OPENAI_API_KEY"),
    ],
)
def test_the_notifier_hears_of_every_ending(session, providers, smtp, script, words):
    providers.enable("openai")
    providers.script = list(script)
    config = {"type": "email", "config": smtp.config}
    client.Agent(session=session, reasoning_model="openai/gpt-4o", notifier_config=config).run(
        task="Buy tea"
    )
    ((_, message),) = smtp.received
    assert words in message.get_content()


def test_start_status_wait_and_stop(form, session):
    release = threading.Event()

    async def held(_):
        await asyncio.to_thread(release.wait)
        return WAIT

    agent = client.Agent(
        session=session,
        reasoning_model=Model(WAIT, held, done("Through"), lambda _: asyncio.Future()),
    )
    started = agent.start(task="Do it")
    watcher = client.Agent(agent_id=started.agent_id)
    wait_until(lambda: watcher.status().steps)
    assert (started.status, agent.status().success, started.session_id) == (
        "active",
        None,
        session.session_id,
    )
    with pytest.raises(webtiller.WebtillerTimeoutError):
        agent.wait(timeout=0.01)
    with pytest.raises(ValueError, match="read-only"):
        watcher.stop()
    release.set()
    assert (agent.wait().answer, watcher.status().status) == ("Through", "closed")
    agent.start(task="Never end")
    stopped = agent.stop()
    assert (stopped.status, stopped.success, bool(stopped.closed_at)) == ("closed", False, True)
    assert json.dumps(stopped.history.model_dump())


def test_a_browser_profile_sets_up_the_browser(site):
    profile = webtiller.BrowserProfile(user_agent="Profiled/1")
    model = Model({"type": "goto", "url": site.page("Hello", "/hello")}, done())
    history = webtiller.Agent("Go", llm=model, browser_profile=profile).run_sync()
    assert site.requests_to("/hello")[0].headers["user-agent"] == "Profiled/1"
    assert history.usage.total_prompt_tokens == history.usage.input_tokens > 0
    with pytest.raises(webtiller.InvalidArgumentError, match="not supported"):
        webtiller.BrowserProfile(record_har_path="traffic.har")


def test_nottes_ids_and_keys(home, session):
    webtiller.Vault("mine", create=True).add_credentials(
        "site.test", username="u", password="p-1-q"
    )
    with pytest.warns(UserWarning, match="api_key is not used"):
        client = webtiller.NotteClient(api_key="sk-1")
    model = Model(done())
    client.Agent(session=session, reasoning_model=model, vault_id="mine").run(task="Log in")
    assert "vault.password" in model.requests[0].system + model.requests[0].text


@pytest.mark.parametrize("proxy", ["us", "ftp://host:1", "http://a b"])
def test_what_is_no_proxy_is_refused(proxy):
    with pytest.raises(webtiller.InvalidArgumentError, match="prox"):
        webtiller.Session(proxies=proxy)


def test_what_cells_would_not_see_is_refused():
    agent = webtiller.CodeAgent("Count", llm=Model(done()))
    agent.namespace["rows"] = [1]
    with pytest.raises(webtiller.InvalidArgumentError, match="cannot see namespace"):
        agent.run_sync()
