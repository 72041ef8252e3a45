"""A history is repeated as browser-use's programs ask for it, through the run's flow."""

import asyncio
import json

import pytest

import webtiller
from support.canaries import assert_absent
from support.model import Model, done, on
from support.site import HEAD, Reply
from support.snapshots import FORMATS

PIN = "hunter2-Zq9"
FORM = """<title>Order</title><label>First name <input id=who></label><label>PIN <input id=pin></label>
<button onclick="fetch('/order', {{method: 'POST', body: who.value + ' ' + pin.value}}).then(reply => $('p').textContent = reply.ok ? 'Order placed for ' + who.value : '')">{button}</button>{more}<p role=status></p>"""


class Shop:
    def __init__(self, site, session):
        self.site, self.session = site, session
        self.show()
        site.route("/order", Reply("{}"))
        self.first = self.agent(
            Model(
                [on("fill", "First name", value="Ada"), on("fill", "PIN", value="{{pin}}")],
                on("click", "Save"),
                {"type": "evaluate_js", "code": "document.title"},
                done(),
            )
        )
        self.history = self.first.run_sync()
        assert self.history.errors() == [None] * 5
        site.requests.clear()

    def show(self, button="Save", more=""):
        self.url = self.site.page(FORM.format(button=button, more=more), "/form")

    def agent(self, model=None, **keywords):
        usual = {"sensitive_data": {"127.0.0.1": {"pin": PIN}}, "allow_scripts_near_secrets": True}
        return webtiller.Agent(
            f"Order at {self.url}",
            model,
            browser=self.session,
            use_vision=False,
            **usual | keywords,
        )

    def rerun(self, agent=None, **options):
        agent = agent or self.agent(Model("unused"), approve=lambda *_: True)
        return asyncio.run(agent.rerun_history(self.history, **options))

    @property
    def orders(self):
        return [request.body.decode() for request in self.site.requests_to("/order")]


@pytest.fixture
def shop(site, session):
    return Shop(site, session)


def test_a_saved_history_is_rerun_with_other_values_and_no_model(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.first.save_history()
    assert shop.first.detect_variables()["first_name"].original_value == "Ada"
    model = Model("unused")
    agent = webtiller.Agent("Again", model, sensitive_data={"127.0.0.1": {"pin": PIN}})
    *steps, whole = asyncio.run(agent.load_and_rerun(variables={"first_name": "Grace"}))
    assert (shop.orders, model.requests) == ([f"Grace {PIN}"], [])
    assert (len(steps), steps[-1].extracted_content) == (5, "Order")
    assert (whole.is_done, whole.success) == (True, True)
    assert whole.extracted_content.endswith("The page says: Order placed for Grace")
    assert_absent([PIN], tmp_path, steps, whole)
    assert (tmp_path / "AgentHistory.json").stat().st_mode & 0o777 == 0o600


def test_a_rerun_heals_a_renamed_button(shop):
    shop.show("Save changes")
    assert ("Healed" in shop.rerun()[-1].extracted_content, shop.orders) == (True, [f"Ada {PIN}"])


def test_the_agent_s_model_heals_what_no_decider_can(shop):
    shop.show("Zzz", "<button>Yyy</button>")
    results = shop.rerun(shop.agent(Model(on("click", "Zzz"), done())))
    assert (results[-1].success, shop.orders) == (True, [f"Ada {PIN}"])


def test_a_step_that_may_have_taken_effect_is_never_sent_again(shop):
    shop.site.route("/order", Reply("", 500))
    with pytest.raises(webtiller.WebtillerError, match="may be partly done: step 4"):
        shop.rerun(max_retries=3)
    assert len(shop.orders) == 1
    results = shop.rerun(skip_failures=True)
    assert [bool(result.error) for result in results] == [False, False, False, True, False, False]
    assert (results[-1].success, results[-2].extracted_content) == (False, "Order")


def test_a_rerun_that_did_nothing_is_tried_again(shop):
    pages = iter([Reply("Down", 503), Reply(HEAD + FORM.format(button="Save", more=""))])
    shop.site.route("/form", lambda _: next(pages))
    summary = Model({"success": True, "data": {"summary": "It was placed"}})
    whole = shop.rerun(max_retries=2, summary_llm=summary)[-1]
    assert (whole.extracted_content, shop.orders) == ("It was placed", [f"Ada {PIN}"])


def test_what_cannot_be_rerun_is_refused_before_it_begins(shop, run, tmp_path):
    with pytest.raises(webtiller.InvalidArgumentError, match=r"no variable city.*first_name"):
        shop.rerun(variables={"city": "Oslo"})
    with pytest.raises(webtiller.WebtillerError, match="pin"):
        shop.rerun(shop.agent(Model("unused"), sensitive_data=None))
    tools = webtiller.Tools()

    @tools.action("Pays")
    def pay() -> None:
        pass

    shop.history = run(Model({"type": "pay"}, done()), tools=tools)
    with pytest.raises(webtiller.InvalidArgumentError, match="the run used pay"):
        shop.rerun()
    assert shop.orders == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_history_of_each_version_opens_whole(version):
    path = FORMATS / f"history-{version}.json"
    history, saved = webtiller.AgentHistoryList.load_from_file(path), json.loads(path.read_text())
    assert history.action_names() == ["goto", "fill", "click", "done"]
    assert (history.is_successful(), history.final_result()) == (True, "Finished")
    assert history.model_dump() | saved | {"version": 2} == history.model_dump()
    if version == 1:
        with pytest.raises(webtiller.InvalidArgumentError, match="without its flow"):
            asyncio.run(webtiller.Agent("Again", Model("unused")).rerun_history(history))


@pytest.mark.parametrize("text", ["", "[]", '{"history": []}', '{"version": 3}', '{"version": 2}'])
def test_a_file_that_is_no_history_is_refused(text, tmp_path):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(webtiller.FileError, match="cannot be read as a history"):
        webtiller.AgentHistoryList.load_from_file(tmp_path / "other.json")
