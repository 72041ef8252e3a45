"""Each setting has its documented default, and an effect."""

import asyncio
import json

import pytest
from PIL import Image

import webtiller
from support.model import BROKEN, WAIT, Model, done, on
from webtiller import AgentSettings, InvalidArgumentError, MessageCompactionSettings

DEFAULTS = {
    "use_vision": True, "vision_detail_level": "auto", "page_extraction_llm": None, "max_actions_per_step": 5,
    "max_failures": 5, "final_response_after_failure": True, "use_thinking": True, "flash_mode": False,
    "enable_planning": True, "planning_replan_on_stall": 3, "planning_exploration_limit": 5,
    "override_system_message": None, "extend_system_message": None, "max_history_items": None,
    "message_compaction": MessageCompactionSettings(), "loop_detection_enabled": True, "loop_detection_window": 20,
    "use_judge": True, "ground_truth": None, "save_conversation_path": None, "save_conversation_path_encoding": "utf-8",
    "generate_gif": False, "llm_timeout": 60, "step_timeout": 180, "calculate_cost": False, "max_clickable_elements_length": 40000,
}  # fmt: skip


def test_the_defaults_are_the_documented_ones():
    settings = AgentSettings()
    assert {name: getattr(settings, name) for name in DEFAULTS} == DEFAULTS
    assert {"id", "class", "href", "type"} <= set(settings.include_attributes)


@pytest.mark.parametrize(
    ("name", "seconds"), [("gemini-3.5-flash", 30), ("o3-mini", 90), ("gpt-4o", 60), ("foo3", 60)]
)
def test_the_model_timeout_follows_its_name(name, seconds):
    assert (
        webtiller.Agent("Do it", Model(model=name), settings=AgentSettings()).settings.llm_timeout
        == seconds
    )


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [
        ({"max_failure": 3}, "nearest is max_failures"),
        ({"vision": None}, "nearest is use_vision"),
        ({"sensitve_data": {}}, "nearest is sensitive_data"),
        ({"max_actions_per_step": 0}, "nearest valid value is 1"),
        ({"max_failures": -2}, "nearest valid value is 1"),
        ({"max_actions_per_step": 1000}, "nearest valid value is 100"),
        ({"step_timeout": 0}, "nearest valid value is 0.001"),
        ({"use_vision": "always"}, 'true, false or "auto"'),
        ({"vision_detail_level": "medium"}, "`low`"),
        ({"flash_mode": "yes"}, "flash_mode"),
        ({"message_compaction": {"keep_last": 1}}, "nearest is keep_last_items"),
        ({"save_conversation_path_encoding": "utf-9"}, "utf-8"),
        ({"ground_truth": "42", "use_judge": False}, "use_judge"),
        ({"initial_actions": [{"navigat": {}}]}, "no action"),
        ({"tools": webtiller.Tools(exclude_actions=["serch"])}, "nearest is search"),
    ],
)
def test_a_bad_setting_fails_at_construction(keywords, advice):
    with pytest.raises(InvalidArgumentError, match=advice):
        webtiller.Agent("Do it", Model(), **keywords)


def test_a_keyword_outranks_the_settings_object(form, run):
    model = Model(done())
    run(
        model,
        settings=AgentSettings(extend_system_message="Be kind", max_actions_per_step=2),
        max_actions_per_step=3,
    )
    assert model.requests[0].system.endswith("Be kind")
    assert "the most allowed is 3" in model.requests[0].system


@pytest.mark.parametrize(
    ("mode", "images", "has_tool"),
    [(True, [1, 1, 1], True), ("auto", [0, 1, 0], True), (False, [0, 0, 0], False)],
)
def test_use_vision(form, run, mode, images, has_tool):
    model = Model({"type": "screenshot"} if mode == "auto" else WAIT, WAIT, done())
    history = run(model, use_vision=mode, vision_detail_level="low")
    assert [len(request.images) for request in model.requests] == images
    assert {image["detail"] for request in model.requests for image in request.images} <= {"low"}
    assert ("screenshot" in model.requests[0].tools) == has_tool
    assert all(history.screenshots()) == (mode is True)


def test_page_extraction_llm(form, run):
    reader, model = (
        Model({"data": "Two fields"}),
        Model({"type": "extract", "query": "the fields"}, done()),
    )
    run(model, page_extraction_llm=reader)
    assert "the fields" in reader.requests[0].text
    assert "Two fields" in model.requests[1].section("history")


def test_max_actions_per_step(form, run):
    model = Model([on("click", "Save")] * 4, done())
    run(model, max_actions_per_step=2)
    assert (len(form.heard), "no more actions" in model.requests[1].text) == (2, True)


def test_max_failures_counts_those_in_a_row(form, run):
    model = Model(BROKEN, WAIT, [WAIT, BROKEN], BROKEN, done())
    history = run(model, max_failures=2, final_response_after_failure=False)
    assert (len(model.requests), history.is_done(), "B999" in history.answer) == (4, False, True)


def test_final_response_after_failure(form, run):
    model = Model(BROKEN, done("Got halfway"))
    history = run(model, max_failures=1)
    assert (model.requests[1].tools, history.final_result(), history.is_successful()) == (
        ["done"],
        "Got halfway",
        False,
    )


THOUGHTS = [
    "thinking",
    "evaluation_previous_goal",
    "memory",
    "next_goal",
    "plan_update",
    "current_plan_item",
]


@pytest.mark.parametrize(
    ("keywords", "fields"),
    [
        ({}, THOUGHTS),
        ({"use_thinking": False}, THOUGHTS[1:]),
        ({"enable_planning": False}, THOUGHTS[:4]),
        ({"flash_mode": True, "use_thinking": True}, ["memory"]),
    ],
)
def test_the_fields_of_a_reply(form, run, keywords, fields):
    model = Model(
        {
            "thinking": "Hm",
            "plan_update": ["Look", "End"],
            "current_plan_item": 9,
            "action": [WAIT],
        },
        done(),
    )
    history = run(model, **keywords)
    assert [*model.requests[0].schema["properties"]] == [*fields, "action"]
    assert [name for name in THOUGHTS if f"- {name}:" in model.requests[0].system] == fields
    assert (history.model_thoughts()[0].thinking == "Hm") == ("thinking" in fields)
    assert model.requests[1].section("plan") == (
        "0. (done) Look\n1. (current) End" if "plan_update" in fields else ""
    )


def steps_with(model, words):
    return [
        number
        for number, request in enumerate(model.requests, 1)
        if words in request.section("notes")
    ]


@pytest.mark.parametrize(("limit", "nudged"), [(2, [3, 4]), (0, [])])
def test_planning_replan_on_stall(form, run, limit, nudged):
    model = Model({"plan_update": ["Try"], "action": [BROKEN]}, BROKEN, BROKEN, WAIT, done())
    run(model, planning_replan_on_stall=limit)
    assert steps_with(model, "Revise the plan") == nudged


@pytest.mark.parametrize(("limit", "nudged"), [(2, [2, 3]), (0, [])])
def test_planning_exploration_limit(form, run, limit, nudged):
    model = Model(WAIT, WAIT, {"plan_update": ["End"], "action": [WAIT]}, done())
    run(model, planning_exploration_limit=limit)
    assert steps_with(model, "no plan") == nudged


def test_system_messages(form, run):
    model = Model(done())
    run(model, override_system_message="Mine", extend_system_message="More")
    assert model.requests[0].system == "Mine\n\nMore"


def remembering(count):
    return [{"memory": f"note-{number}.", "action": [WAIT]} for number in range(1, count + 1)]


def test_max_history_items(form, run):
    model = Model(*remembering(5), done())
    run(model, max_history_items=2)
    assert [number for number in range(1, 6) if f"note-{number}." in model.requests[5].text] == [
        4,
        5,
    ]


@pytest.mark.parametrize(
    ("changes", "compacts"),
    [
        ({}, True),
        ({"enabled": False}, False),
        ({"compact_every_n_steps": 5}, False),
        ({"trigger_char_count": 5000}, False),
    ],
)
def test_message_compaction(form, run, changes, compacts):
    summariser, model = Model("The gist, and too much more"), Model(*remembering(4), done())
    settings = {
        "compact_every_n_steps": 4,
        "trigger_char_count": 50,
        "keep_last_items": 1,
        "summary_max_chars": 10,
    }
    run(
        model,
        message_compaction=MessageCompactionSettings(
            **settings | changes, compaction_llm=summariser
        ),
    )
    history = model.requests[4].section("history")
    assert ("The gist,…" in history, "note-3." in history, "note-4." in history) == (
        compacts,
        not compacts,
        True,
    )
    assert ["note-3." in each.text for each in summariser.requests] == [True] * compacts


def test_a_failed_compaction_loses_nothing(form, run):
    model = Model(*remembering(2), done())
    settings = {"compact_every_n_steps": 2, "trigger_char_count": 1, "keep_last_items": 0}
    history = run(model, message_compaction=settings, page_extraction_llm=Model(lambda _: 1 / 0))
    assert ("note-1." in model.requests[2].text, len(history.exceptions)) == (True, 1)


@pytest.mark.parametrize(
    ("keywords", "repeated", "idle"),
    [
        ({}, [6, 7], [7]),
        ({"loop_detection_window": 4}, [], [7]),
        ({"loop_detection_enabled": False}, [], []),
    ],
)
def test_loop_detection(form, run, keywords, repeated, idle):
    model = Model(*[on("click", "Save")] * 6, done())
    run(model, **keywords)
    assert (steps_with(model, "repeated"), steps_with(model, "not changed")) == (repeated, idle)


REJECTED = {"verdict": False, "failure_reason": "Nothing was saved"}


def test_a_rejected_claim_goes_back_to_the_agent(form, run):
    model = Model(done("Early"), on("click", "Save"), done("Late"), verdicts=[REJECTED])
    history = run(model)
    assert "Nothing was saved" in model.requests[1].section("history")
    assert (history.final_result(), history.is_successful(), history.is_validated()) == (
        "Late",
        True,
        True,
    )


def test_a_run_that_ends_rejected_has_failed(form, run):
    history = run(Model(done(), verdicts=[REJECTED] * 2), max_steps=2)
    assert (history.is_successful(), history.success, history.is_validated()) == (
        False,
        False,
        False,
    )


def test_without_a_judge_the_claim_stands(form, run):
    model = Model(done(), verdicts=[REJECTED])
    assert (run(model, use_judge=False).is_successful(), model.judged) == (True, [])


def test_a_claim_that_no_judge_could_check_is_no_success(form, run):
    history = run(Model(done(), verdicts=["Fine", "Fine"]))
    assert (history.success, history.is_successful(), history.answer) == (False, False, "Finished")
    assert "unverified" in str(history.error)


def test_the_fallback_judges_when_the_judge_fails(form, run):
    fallback = Model(done())
    assert run(Model(done(), verdicts=["Fine"]), fallback_llm=fallback).success
    assert (len(fallback.judged), fallback.requests) == (1, [])


def test_only_the_judge_sees_the_ground_truth(form, run):
    model, judge = (
        Model(done("41")),
        Model(verdicts=[{"verdict": False, "failure_reason": "It is 42-ish"}]),
    )
    run(model, ground_truth="42-ish", judge_llm=judge)
    assert judge.judged[0].section("ground_truth") == "42-ish"
    assert (len(model.requests), "42-ish" in model.requests[1].text) == (2, False)


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "UTF-16BE", "latin-1", "ascii", "cp1252", "shift_jis"],
)
def test_the_conversation_is_saved_in_its_encoding(form, run, tmp_path, encoding):
    path, task = tmp_path / "new" / "talk.json", "Café € 日本 🙂"
    run(
        Model(WAIT, done()),
        task,
        save_conversation_path=path,
        save_conversation_path_encoding=encoding,
    )
    text = path.read_text(encoding)
    first, second = json.loads(text)["steps"]
    assert (task in first["messages"][1]["content"], "Finished" in second["reply"]) == (True, True)
    assert ("é" in text) == (encoding not in ("ascii", "shift_jis"))


@pytest.mark.parametrize(
    ("given", "name"), [(True, "agent_history.gif"), ("out/run.gif", "out/run.gif")]
)
def test_generate_gif(form, run, tmp_path, monkeypatch, given, name):
    monkeypatch.chdir(tmp_path)
    run(Model(on("click", "Next"), done()), generate_gif=given)
    with Image.open(tmp_path / name) as gif:
        assert (gif.format, gif.n_frames) == ("GIF", 2)


def test_a_file_that_cannot_be_written_costs_no_result(form, run, tmp_path):
    with pytest.warns(RuntimeWarning, match="cannot be written"):
        assert run(Model(done()), report_path=tmp_path).success


@pytest.mark.parametrize(
    ("names", "shown"),
    [(None, 'class="wide" name="who"'), (["data-kind"], '<input data-kind="person">'), ([], None)],
)
def test_include_attributes(form, run, names, shown):
    model = Model(done())
    run(model, include_attributes=names)
    assert shown in model.requests[0].text if shown else "Attributes" not in model.requests[0].text
    assert ('href="/next"' in model.requests[0].text) == (names is None)


@pytest.mark.parametrize("setting", ["llm_timeout", "step_timeout"])
def test_a_timeout_cancels_the_model_and_the_run_goes_on(form, run, setting):
    cancelled = []

    async def hang(_):
        try:
            await asyncio.Future()
        finally:
            cancelled.append(True)

    history = run(Model(hang, lambda _: done(str(cancelled))), **{setting: 2})
    assert (setting in history.errors()[0], history.final_result()) == (True, "[True]")


def test_the_step_timeout_covers_actions(form, run):
    history = run(Model({"type": "wait", "time_ms": 30000}, done()), step_timeout=2)
    assert "during wait, which may have taken effect" in history.errors()[0]


@pytest.fixture
def priced(providers):
    providers.enable("openai")
    providers.otherwise = {"action": [WAIT]}
    return webtiller.ChatOpenAI("gpt-4o", price={"input": 1000, "output": 0})


@pytest.mark.parametrize(("wanted", "cost"), [(True, pytest.approx(0.2)), (False, None)])
def test_calculate_cost(form, run, priced, wanted, cost):
    usage = run(priced, max_steps=2, calculate_cost=wanted).usage
    assert (usage.total_tokens, usage.total_cost, usage.by_model["gpt-4o"].cost) == (
        220,
        cost,
        cost,
    )


@pytest.mark.parametrize("budget", [{"max_cost": 0.25}, {"max_total_tokens": 300}])
def test_a_budget_ends_the_run(form, run, priced, budget):
    history = run(priced, **budget)
    assert (len(history), type(history.error)) == (3, webtiller.BudgetExceededError)


def test_an_unknown_cost_is_not_taken_for_none(form, run):
    assert "cost is unknown" in run(Model(WAIT), max_cost=1).answer


@pytest.mark.parametrize(("limit", "cut"), [(300, True), (None, False)])
def test_max_clickable_elements_length(page, run, limit, cut):
    page.open("".join(f"<button id=b{number}>Item {number}</button>" for number in range(80)))
    model = Model(done())
    run(model, max_clickable_elements_length=limit)
    assert (
        len(model.requests[0].section("page")) < 450,
        "Item 79" not in model.requests[0].text,
    ) == (cut, cut)
