import json

import pytest

import webtiller
from support.contracts import schema_in
from support.providers import KEY, answers, reply
from webtiller import JevDecider, LlmDecider, LlmWriter, NoActionFoundError

FORM = (
    "<label>Name <input></label><button onclick=\"hear('saved')\">Save</button><a href=#>Help</a>"
)
CLICK_SAVE = ("CLICK", "Save")
TYPE_NAME = ("TYPE_TEXT", "Name")
LLM_CLICK = {"operation": "CLICK", "click_target": "B1", "type_text_target": "I1"}
REFUSAL = reply({"choices": [{"message": {"refusal": "Not that."}}]})


@pytest.fixture
def form(page):
    page.open(FORM)
    return page


def models_asked(providers):
    return [(call.provider, call.body["model"]) for call in providers.calls]


def use_own_endpoint(providers, monkeypatch, prefix="NOTTE"):
    for name, value in {
        "BASE_URL": providers.url("own"),
        "API_KEY": KEY,
        "MODEL": "house-model",
    }.items():
        monkeypatch.setenv(f"{prefix}_LLM_{name}", value)


def test_typesafe_outranks_openrouter_which_then_writes(form, session, providers, monkeypatch):
    providers.enable("typesafe", "openrouter")
    monkeypatch.setenv("TYPESAFE_MODEL", "jev-1.14.0")
    providers.script = [TYPE_NAME, {"text": "Ada"}]
    result = session.act("sign as Ada")
    assert models_asked(providers) == [
        ("typesafe", "jev-1.14.0"),
        ("openrouter", "inception/mercury-3"),
    ]
    assert (result.decider, result.confidence, form.find("Name").value) == ("jev", 0.75, "Ada")


def test_an_openrouter_key_selects_jev_there_before_another_endpoint(
    form, session, providers, monkeypatch
):
    providers.enable("openrouter")
    use_own_endpoint(providers, monkeypatch)
    providers.script = [CLICK_SAVE]
    session.act("save")
    assert models_asked(providers) == [("openrouter", "~typesafe/jev-latest")]
    assert form.heard == ["saved"]


def test_another_endpoint_decides_and_writes_with_its_one_model(
    form, session, providers, monkeypatch
):
    use_own_endpoint(providers, monkeypatch)
    providers.script = [LLM_CLICK | {"operation": "TYPE_TEXT"}, {"text": "Ada"}]
    session.act("sign as Ada")
    assert models_asked(providers) == [("own", "house-model")] * 2


def test_the_decider_can_be_forced_and_our_variables_outrank_nottes(
    form, session, providers, monkeypatch
):
    providers.enable("typesafe", "openrouter")
    monkeypatch.setenv("NOTTE_ACT_DECIDER", "jev")
    monkeypatch.setenv("WEBTILLER_ACT_DECIDER", "llm")
    providers.script = [LLM_CLICK]
    result = session.act("save")
    assert models_asked(providers) == [("openrouter", "google/gemini-3.1-flash-lite")]
    assert schema_in(providers.calls[0].body)["properties"]["click_target"]["enum"] == [
        "I1",
        "B1",
        "L1",
    ]
    assert (result.confidence, result.probabilities) == (None, {})
    providers.script = [LLM_CLICK]
    with pytest.raises(webtiller.InvalidArgumentError, match="leave min_confidence out"):
        session.act("save", min_confidence=0.5)


def test_the_embedded_decider_can_be_forced_over_a_key(form, session, providers, monkeypatch):
    providers.enable("typesafe")
    monkeypatch.setenv("NOTTE_ACT_DECIDER", "local")
    assert session.act("click Save").decider == "embedded"


@pytest.mark.parametrize("forced", ["jev", "llm", "oracle"])
def test_a_forced_decider_without_its_key_lists_the_options(session, monkeypatch, forced):
    monkeypatch.setenv("NOTTE_ACT_DECIDER", forced)
    with pytest.raises(webtiller.DeciderNotAvailableError, match=r"TYPESAFE_API_KEY.*LLM_BASE_URL"):
        session.act("save")


def test_jev_alone_clicks_but_does_not_type(form, session, providers):
    providers.enable("typesafe")
    providers.script = [CLICK_SAVE, TYPE_NAME]
    assert session.act("save").success
    with pytest.raises(NoActionFoundError, match="writes no text"):
        session.act("sign as Ada")


def test_a_refused_text_is_written_by_the_fallback_model(form, session, providers, monkeypatch):
    providers.enable("openrouter")
    monkeypatch.setenv("NOTTE_ACT_TEXT_MODEL", "a/writer")
    monkeypatch.setenv("NOTTE_ACT_MODEL", "b/fallback")
    providers.script = [TYPE_NAME, REFUSAL, {"text": "Ada"}]
    assert session.act("sign as Ada").value == "Ada"
    assert [model for _, model in models_asked(providers)[1:]] == ["a/writer", "b/fallback"]


def test_a_text_that_both_refuse_blocks_with_the_reason(form, session, providers):
    providers.enable("openrouter")
    providers.script = [TYPE_NAME, REFUSAL, REFUSAL]
    result = session.act("sign as Ada", raise_on_failure=False)
    assert (result.status, "Not that." in result.message) == ("blocked", True)


def test_each_decision_is_one_request_on_one_connection(form, session, providers):
    providers.enable("typesafe")
    providers.otherwise = CLICK_SAVE
    for _ in range(3):
        session.act("save")
    assert len(providers.calls) == 3
    assert len({call.client_port for call in providers.calls}) == 1
    usage = session.usage(calculate_cost=True)
    assert (usage.input_tokens, usage.cost) == (1050, pytest.approx(1050 * 0.042 / 1e6))


@pytest.mark.parametrize("limit", [255, 26, 2])
def test_more_candidates_than_the_limit_meet_in_a_final(page, session, providers, limit):
    page.open("".join(f"<a href=# onclick='hear({n})'>{n}</a> " for n in range(400)))
    providers.max_options, providers.otherwise = limit, ("CLICK", "377")
    decider = JevDecider(url=f"{providers.url('own')}/systemone", api_key=KEY, max_options=limit)
    result = session.act("open 377", decider=decider)
    assert (page.heard, len(result.probabilities)) == ([377], 400)
    assert limit == 2 or len(providers.calls) == 2


@pytest.mark.parametrize("decider", ["jev", "llm"])
def test_an_invalid_answer_for_an_unused_target_does_no_harm(
    form, session, providers, monkeypatch, decider
):
    providers.enable("openrouter")
    monkeypatch.setenv("NOTTE_ACT_DECIDER", decider)
    bare = {
        "operation": {"type": "choice", "choice": "CLICK"},
        "click_target": {"type": "choice", "choice": "B1"},
    }
    providers.script = [
        bare | {"type_text_target": {"type": "refusal"}}
        if decider == "jev"
        else LLM_CLICK | {"type_text_target": "none"}
    ]
    session.act("save")
    assert form.heard == ["saved"]


def test_a_refusal_by_jev_is_not_asked_again(form, session, providers):
    providers.enable("openrouter")
    providers.otherwise = lambda call: (
        answers(call.body["questions"]) | {"operation": {"type": "refusal"}}
    )
    with pytest.raises(webtiller.ContentFilterError):
        session.act("save")
    assert len(providers.calls) == 1


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (reply({"detail": "Invalid key"}, 401), webtiller.InvalidAPIKeyError),
        (
            reply({"detail": {"error_type": "max_tokens_exceeded"}}, 400),
            webtiller.ContextWindowExceededError,
        ),
        (
            reply({"detail": [{"msg": "Field required", "input": "echoed page"}]}, 422),
            webtiller.LLMProviderError,
        ),
        (reply({}, 529, retry_after_ms="1"), webtiller.LLMProviderError),
    ],
)
def test_jevs_failures_are_typed(form, session, providers, answer, kind):
    providers.enable("typesafe")
    providers.otherwise = answer
    with pytest.raises(kind) as failure:
        session.act("save")
    assert "echoed" not in str(failure.value)


def test_an_llm_answers_questions_with_certainty(form, session, providers):
    providers.enable("openrouter")
    providers.script = [{"answer": False}, {"answer": "form"}]
    decider = LlmDecider("google/gemini-3.1-flash-lite")
    assert session.check("Is it a shop?", decider=decider) == 0.0
    assert session.choose("What is it?", ["shop", "form"], decider=decider).probabilities == {
        "shop": 0,
        "form": 1,
    }


@pytest.mark.parametrize("bad", ["I would click Save", {"text": "Ada", "why": "asked"}])
def test_a_reply_that_is_not_the_json_asked_for_is_asked_again(form, session, providers, bad):
    providers.enable("openrouter")
    providers.script = [TYPE_NAME, bad, {"text": "Ada"}]
    assert session.act("sign as Ada").value == "Ada"


class OwnModel:
    model = "own"

    async def ainvoke(self, messages, output_format=None):
        self.roles = [message.role for message in messages]
        wanted = output_format.model_json_schema()["properties"]
        said = {"text": "Ada"} if "text" in wanted else LLM_CLICK | {"operation": "TYPE_TEXT"}
        usage = {"prompt_tokens": 5, "completion_tokens": 1}
        return webtiller.Completion(output_format.model_validate_json(json.dumps(said)), usage)


def test_an_object_with_ainvoke_serves_as_a_model(form, session):
    model = OwnModel()
    session.act("sign as Ada", decider=LlmDecider(model))
    assert (form.find("Name").value, model.roles) == ("Ada", ["system", "user"])
    usage = session.usage(calculate_cost=True)
    assert (usage.input_tokens, usage.cost) == (10, None)


def test_a_decider_of_ones_own_can_wrap_ours(form, session, providers):
    class Logged(JevDecider):
        async def choose(self, state, questions):
            self.title = state["page"]["url"]
            return await super().choose(state, questions)

    providers.enable("typesafe")
    providers.script = [TYPE_NAME]
    decider = Logged(writer=LlmWriter(OwnModel()))
    assert session.act("sign as Ada", decider=decider).value == "Ada"
    assert decider.title.startswith("http")


def test_questions_too_long_for_one_request_are_spread_over_several(page, session, providers):
    options = "".join(f"<option>A rather long option, number {n}" for n in range(50))
    page.open(
        "".join(
            f"<select aria-label=L{n} style='width: 30px'>{options}</select>" for n in range(40)
        )
    )
    providers.enable("typesafe")
    providers.otherwise = ("SELECT", "I33:7")
    assert session.act("pick it").target == "I33:7"
    assert max(len(call.text) for call in providers.calls) < 32_768 * 3.7
