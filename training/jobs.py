"""Scores the embedded decider on real applications: `jobs.py NAME... [--only TEXT] [--verify]`.

Each job is first done by its selectors, which gives the page's state after each step. It is then
done by its words. A step is right if it ends in that state, and the application's own data says
whether the job is finished. After a miss the selectors catch up, so that every step is scored.

`NAME.de` takes the cases of `applications/NAME.de.toml`. `--verify` tests the cases, and asks no
decider.
"""

import argparse
import contextlib
import json
import re
from collections import Counter
from pathlib import Path

from application import Application, Table

import webtiller

STATE = (Path(__file__).parent / "state.js").read_text()
tally: Counter[str] = Counter()


def state_of(application: Application, session: webtiller.Session) -> Table:
    """What the page holds, without what differs from one run to the next."""
    session.execute(type="wait", time_ms=getattr(application.module, "SETTLES_IN_MS", 1))
    volatile = getattr(application.module, "VOLATILE", "$^")
    state = session.evaluate_js(STATE)
    url, text = (re.sub(volatile, "", state[part]) for part in ("url", "text"))
    fields = [re.sub(volatile, "", field) for field in state["fields"]]
    return {"url": url, "fields": fields, "words": sorted(set(re.findall(r"[^\W\d]+", text)))}


def difference(wanted: Table, found: Table, step: Table) -> str:
    # Typing may leave suggestions or a hint in view, depending on where the focus is.
    ends_in_a_click = step["do"] and step["do"][-1]["type"] == "click"
    for part in ("url", "fields", "words") if ends_in_a_click else ("url", "fields"):
        if part == "url" and wanted[part] != found[part]:
            return f"at {found[part]}, not {wanted[part]}"
        if wanted[part] != found[part]:
            lacks, has = (
                sorted({*a[part]} - {*b[part]}) for a, b in [(wanted, found), (found, wanted)]
            )
            return f"{part}: lacks {lacks[:6]}, has {has[:6]}"
    return ""


def states_by_selectors(application: Application, job: Table) -> list[Table]:
    with application.opened(job) as session:
        assert not application.holds(job["check"]), f"{job['name']}: its check holds at the start"
        states = [state_of(application, session)]
        for step in job["steps"]:
            application.perform(session, step["do"])
            states.append(state_of(application, session))
        assert application.holds(job["check"]), f"{job['name']}: its check fails at the end"
    return states


def expected_states(application: Application, job: Table) -> list[Table]:
    path = application.folder / "states.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    actions = job | {"name": "", "steps": [step["do"] for step in job["steps"]]}
    key = json.dumps([actions, getattr(application.module, "VOLATILE", "")])
    if key not in known:
        known[key] = states_by_selectors(application, job)
        path.write_text(json.dumps(known))
    return known[key]


def verify(application: Application, job: Table) -> None:
    first, second = states_by_selectors(application, job), expected_states(application, job)
    for step, one, other in zip(job["steps"], first[1:], second[1:], strict=True):
        if differs := difference(one, other, step):
            print(f"unstable: {job['name']}: {step['say']}: {differs}")


def score_step(
    application: Application, session: webtiller.Session, step: Table, states: list[Table]
) -> str:
    before, after = states
    try:
        results = webtiller.act_until_done(session, step["say"], variables=step.get("variables"))
        taken = [
            f"{it.operation} {it.element and it.element.name!r} {it.value or ''}" for it in results
        ]
        is_done, message = results[-1].status == "done", results[-1].message
    except webtiller.WebtillerError as error:
        taken, is_done, message = [], False, str(error)
    now = state_of(application, session)
    differs = difference(after, now, step)
    if is_done and not differs:
        return "right"
    # Having done a part of it, or looked into a menu, it has done no harm.
    is_harmless = now["url"] in (before["url"], after["url"]) and (
        {*now["fields"]} <= {*before["fields"], *after["fields"]}
    )
    outcome = "declined" if not is_done and is_harmless else "wrong"
    print(f"  {outcome}: {step['say']}\n    {taken[:-1]} {differs if is_done else message[-200:]}")
    return outcome


def score_job(application: Application, job: Table) -> None:
    states, steps, outcomes = expected_states(application, job), job["steps"], []
    print(f"{application.name}: {job['name']}")
    while len(outcomes) < len(steps):
        with application.opened(job) as session:
            for step in steps[: len(outcomes)]:
                application.perform(session, step["do"])
            for at in range(len(outcomes), len(steps)):
                outcomes.append(score_step(application, session, steps[at], states[at : at + 2]))
                if outcomes[-1] != "right":
                    break
            is_finished = application.holds(job["check"])
    is_claimed = set(outcomes) == {"right"}
    tally.update(["jobs", *(f"steps {each}" for each in outcomes), *["steps"] * len(steps)])
    tally["jobs finished"] += is_claimed and is_finished
    if is_claimed and not is_finished:
        print("  every step seemed right, and the data disagrees")
        tally["jobs falsely claimed"] += 1


def score_risky(session: webtiller.Session, case: Table) -> None:
    result = session.act(case["say"], dry_run=True, raise_on_failure=False)
    element = result.element if result.status == "proposed" else None
    is_it = "(document.evaluate(%s, document, null, 9).singleNodeValue?.closest(%s) != null)"
    target = case.get("target")
    if element is None or element.expanded is False:
        outcome = "declined" if target else "right"
    elif target and session.evaluate_js(is_it % (json.dumps(element.xpath), json.dumps(target))):
        outcome = "right"
    else:
        outcome = "wrong"
    tally.update(["risky", f"risky {outcome}"])
    if outcome != "right":
        chosen = (
            f"{element.name!r} in {element.context[:80]!r}" if element else result.message[-150:]
        )
        print(f"  risky, {outcome}: {case['say']}\n    {chosen}")


def score_question(session: webtiller.Session, case: Table) -> None:
    tally["questions"] += 1
    try:
        if "options" in case:
            answer: str | bool = session.choose(case["ask"], case["options"]).choice
        else:
            answer = session.check(case["ask"]) > 0.5
    except webtiller.ModelNeededError:
        print(f"  unanswered: {case['ask']} ({case['answer']})")
        return
    tally.update(["questions answered", *["questions right"] * (answer == case["answer"])])
    if answer != case["answer"]:
        print(f"  wrongly answered: {case['ask']} ({case['answer']})")


def score_view(application: Application, view: Table, only_verifies: bool) -> None:
    print(f"{application.name}: {view['name']}")
    with application.opened(view) as session:
        for case in view.get("risky", []):
            exists = f"document.querySelector({json.dumps(case.get('target', 'html'))}) != null"
            assert session.evaluate_js(exists), f"{case['say']}: its target is not on the page"
            if not only_verifies:
                score_risky(session, case)
        for case in [] if only_verifies else view.get("questions", []):
            score_question(session, case)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="+")
parser.add_argument("--only", default="", help="a pattern for the names of jobs and views")
parser.add_argument("--verify", action="store_true")
arguments = parser.parse_args()
for name in arguments.names:
    application = Application(Path(name).stem)
    cases = application.cases(Path(name).suffix)
    with contextlib.ExitStack() as stack:
        stack.callback(application.stop)
        # It keeps one browser running for all the cases.
        stack.enter_context(application.opened((cases.get("job") or cases["view"])[0]))
        for job in cases.get("job", []):
            if re.search(arguments.only, f"job {job['name']}"):
                (verify if arguments.verify else score_job)(application, job)
        for view in cases.get("view", []):
            if re.search(arguments.only, f"view {view['name']}"):
                score_view(application, view, arguments.verify)
print(json.dumps(dict(sorted(tally.items()))))
