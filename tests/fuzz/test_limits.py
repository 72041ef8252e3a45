"""Input past a limit of `docs/limits.md` is refused, with a message that names the limit."""

import json

import openpyxl
import pytest

import webtiller
from support.canaries import assert_absent
from support.deciders import Scripted
from support.driver import Driver
from support.model import Model, done, python
from support.server import Server
from support.site import Reply
from webtiller import Agent, CodeAgent, InvalidArgumentError, Session, WebtillerError

MIB = 1 << 20
WAIT = {"action": {"type": "wait", "time_ms": 0}}
FILL = {"action": {"type": "fill", "selector": "input", "value": "{{code}}"}}


def each(arguments, **cases):
    return pytest.mark.parametrize(arguments, cases.values(), ids=cases)


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def many(count):
    return {f"name{number}": f"value {number}" for number in range(count)}


def doubling(levels):
    unions = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": unions | {f"d{levels}": {"type": "object"}}}


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def flow(folder, *steps):
    path = folder / "flow.json"
    path.write_text(json.dumps({"version": 1, "steps": steps}))
    return path


@pytest.fixture(scope="module")
def session(warm_browser):
    """One serves every case, since a refusal must leave it working."""
    with Session() as opened:
        yield opened


@each(
    ("call", "limit"),
    instruction=(lambda s: s.act("é" * 20_001), "20000"),
    steps=(lambda s: s.act_until_done("click Save", 1001), "1000"),
    question=(lambda s: s.check("é" * 20_001), "20000"),
    options=(lambda s: s.choose("Which?", [str(n) for n in range(10_001)]), "10000"),
    option=(lambda s: s.choose("Which?", ["a", "é" * 2001]), "2000"),
    selector=(lambda s: s.execute(type="click", selector=":is(" * 1300), "5000"),
    variables=(lambda s: s.act("click Save", variables=many(501)), "500"),
    secrets=(lambda _: Session(sensitive_data=many(1001)), "1000"),
    schema=(lambda _: Agent("Go", llm=Model(done()), output_model_schema=doubling(40)), "100000"),
    wait=(lambda s: s.execute(type="wait", time_ms=30_001), "30000"),
    chord=(lambda s: s.execute(type="press_key", key="+".join("abcdefghi")), "8"),
    address=(lambda s: s.execute(type="goto", url="about:blank#" + "a" * 2 * MIB), "2 MiB"),
    script=(lambda s: s.evaluate_js("1" + " " * 64 * MIB + "+ 1"), "64 MiB"),
    result=(lambda s: s.evaluate_js(f"'a'.repeat({16 * MIB + 1})"), "16 MiB"),
    result_depth=(lambda s: s.evaluate_js(json.dumps(nested(130))), "120 levels"),
    argument_depth=(lambda s: s.set_cookies(nested(130)), "nests too deeply"),
    scale=(lambda s: s.pdf(scale=2.1), "0.1 to 2"),
)
def test_a_session_refuses_and_goes_on(page, call, limit):
    page.open("<button>Save</button>")
    with pytest.raises(WebtillerError, match=limit):
        call(page.session)
    assert page.names == ["Save"]


@each(
    ("options", "limit"),
    viewport=({"viewport_width": 10_001}, "10000"),
    timeout=({"timeout_ms": 86_400_001}, "a day"),
)
def test_a_session_s_option(options, limit):
    with pytest.raises(InvalidArgumentError, match=limit), Session(**options):
        pass


@pytest.mark.parametrize(
    ("kind", "name", "most"),
    [
        (Agent, "max_actions_per_step", 100),
        (Agent, "max_failures", 10_000),
        (Agent, "loop_detection_window", 10_000),
        (Agent, "step_timeout", 86_400),
        (Agent, "llm_timeout", 86_400),
        (Agent, "max_cost", 10**9),
        (CodeAgent, "max_steps", 100_000),
        (CodeAgent, "max_failures", 10_000),
        (CodeAgent, "cell_timeout", 86_400),
        (CodeAgent, "cell_cpu_seconds", 86_400),
        (CodeAgent, "cell_memory_mb", 1_048_576),
    ],
)
def test_an_agent_s_setting(kind, name, most):
    kind("Do it", Model(done()), **{name: most})
    with pytest.raises(InvalidArgumentError, match=rf"{name}.* {most}$"):
        kind("Do it", Model(done()), **{name: most + 1})


@each(
    ("call", "limit"),
    task=(lambda: Agent("é" * 200_001, Model()), "200000"),
    code_task=(lambda: CodeAgent("é" * 200_001, Model()), "200000"),
    steps=(lambda: Agent("Do it", Model()).run_sync(100_001), "100000"),
    attributes=(lambda: Agent("Do it", Model(), include_attributes=["a"] * 201), "200"),
    summary=(
        lambda: Agent(
            "Do it",
            Model(),
            message_compaction=webtiller.MessageCompactionSettings(summary_max_chars=10**6 + 1),
        ),
        "1000000",
    ),
    vault_id=(lambda: webtiller.Vault("a" * 65), "64"),
    password=(lambda: webtiller.Vault().generate_password(1025), "8 to 1024"),
)
def test_an_argument(home, call, limit):
    with pytest.raises(InvalidArgumentError, match=limit):
        call()


@pytest.mark.parametrize(("query", "limit"), [({"limit": 101}, "100"), ({"wait": 3601}, "3600")])
def test_a_reading_of_messages(home, warm_browser, query, limit):
    with (
        Session(persona=webtiller.Persona()) as session,
        pytest.raises(InvalidArgumentError, match=limit),
    ):
        session.execute(type="email_read", **query)


@each(
    ("reply", "limit"),
    blocks=("\n".join(python(f"x = {number}") for number in range(51)), "too many blocks"),
    repeats=(python("x = 1\n" * 101), "repeats itself"),
    file=(python("open('a.txt', 'w').write('a' * (64 * 2**20 + 1))"), "64 MiB"),
)
def test_a_code_agent_s_model_is_told(session, reply, limit):
    model = Model(reply, python("await done('Finished')"))
    assert CodeAgent("Do it", model, browser=session, use_vision=False).run_sync().success
    assert limit in model.requests[-1].text


def test_an_agent_s_model_is_told_of_a_file_that_is_too_large(session, tmp_path):
    path = str(sparse(tmp_path / "large.txt", 64 * MIB + 1))
    model = Model({"type": "read_file", "file_name": path}, done())
    Agent("Do it", model, browser=session, use_vision=False, available_file_paths=[path]).run_sync()
    assert "64 MiB" in model.requests[-1].text


def test_as_many_variables_as_are_allowed_are_all_masked(warm_browser, site):
    variables = {f"v{number}": f"Zebulon{number:03}" for number in range(500)}
    decider = Scripted(("click", "Save"))
    with Session() as session:
        # Which of them would be dropped depends on their order, by name or as given.
        Driver(session, site).open("<p>Zebulon000 Zebulon099 Zebulon499</p><button>Save</button>")
        session.act("click Save", variables=variables, decider=decider, dry_run=True)
    assert "{{v0}} {{v99}} {{v499}}" in str(decider.states)
    assert_absent(["Zebulon"], decider.states, decider.questions)


def test_a_page_for_extraction(page):
    page.open("<pre></pre>")
    page.js("void ($('pre').textContent = ('a'.repeat(999) + '\\n').repeat(5001))")
    with pytest.raises(InvalidArgumentError, match="5000000"):
        page.session.scrape(instructions="Count", model=Model("{}"))


@each(
    ("settings", "limit"),
    timeout=({"timeout": 86_401}, "a day"),
    reply=({}, "32 MiB.; check its base URL"),
)
def test_a_model_s_call(page, providers, settings, limit):
    providers.enable("openai")
    providers.otherwise = Reply(b" " * (32 * MIB + 1))
    page.open("Hello")
    with pytest.raises(WebtillerError, match=limit):
        page.session.scrape(instructions="Greet", model=webtiller.Chat("openai/gpt-4o", **settings))


@each(
    ("call", "limit"),
    cookies=(lambda s, at: s.set_cookies(cookie_file=sparse(at / "a", 256 * MIB + 1)), "256 MiB"),
    flow=(lambda s, at: s.run_flow(sparse(at / "a", 16 * MIB + 1)), "16 MiB"),
    steps=(lambda s, at: s.run_flow(flow(at, *[WAIT] * 10_001)), "10000 steps"),
)
def test_a_file(session, tmp_path, call, limit):
    with pytest.raises(WebtillerError, match=limit):
        call(session, tmp_path)


def wide_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["code"])
    for row in range(2, 1300):
        book.active.cell(row, 16_384, "a")
    book.save(path)


@each(
    ("write", "options", "limit"),
    size=(lambda path: sparse(path, 512 * MIB + 1), {}, "512 MiB"),
    cells=(wide_workbook, {}, "20000000"),
    concurrency=(lambda path: path.write_text("code\n1"), {"concurrency": 257}, "256"),
    rate=(lambda path: path.write_text("code\n1"), {"rate": 0.0001}, "0.001"),
)
def test_a_batch(tmp_path, write, options, limit):
    write(tmp_path / "rows")
    with pytest.raises(WebtillerError, match=limit):
        webtiller.run_batch(
            flow(tmp_path, FILL), tmp_path / "rows", tmp_path / "out.jsonl", **options
        )


def test_a_request_to_the_server(command, home, providers):
    providers.enable("gemini")
    server = Server(command, "--max-sessions=1")
    try:
        run = {"session_id": server.session().split("/")[-1], "task": "Do it"}
        for path, body, status, limit in [
            ("/sessions/start", {"user_agent": "a" * 2 * MIB}, 413, "2 MiB"),
            ("/sessions/start", {"idle_timeout_minutes": 31}, 422, "30"),
            ("/sessions/start", {"max_duration_minutes": 1441}, 422, "1440"),
            ("/sessions/start", {}, 429, "max-sessions"),
            ("/agents/start", run | {"max_steps": 151}, 422, "150"),
        ]:
            response = server.request("POST", path, body)
            assert response.status_code == status, limit
            assert limit in response.json()["message"]
    finally:
        server.kill()
