"""Scores the embedded decider in a browser: `evaluate.py held_out [--questions] [--misses]`."""

import json
import statistics
import sys
import time
from collections import defaultdict

from corpus import CASES, Case, opened, read

import webtiller

ACTING = ("CLICK", "TYPE_TEXT", "SELECT")
tallies: dict[str, list[float]] = defaultdict(list)


def score_instruction(session: webtiller.Session, case: Case) -> bool:
    started = time.perf_counter()
    result = session.act(case.text, dry_run=True, raise_on_failure=False)
    milliseconds = (time.perf_counter() - started) * 1000
    acted = result.status == "proposed" and result.operation in ACTING
    hit = acted and result.element.xpath in case.targets and (result.value or "") == case.value
    is_right = hit if case.targets else not acted
    is_confident = acted and result.confidence >= 0.9
    for name, value in {
        "right": is_right,
        case.kind: is_right,
        "wrong": acted and not hit,
        "confident": is_confident,
        "ms": milliseconds,
    }.items():
        tallies[name].append(value)
    tallies["right when confident"] += [hit] * is_confident
    if not is_right and "--misses" in sys.argv:
        chosen = f"WRONG {result.element.name!r} {result.value}" if acted else result.message[-150:]
        print(f"{case.kind}: {case.text} -> {chosen}")
    return is_right


def score_question(session: webtiller.Session, case: Case) -> bool:
    try:
        if case.kind == "check":
            answer = "yes" if session.check(case.text) > 0.5 else "no"
        else:
            answer = session.choose(case.text, sorted(case.targets)).choice
        tallies["right when answered"].append(answer == case.targets[0])
    except webtiller.ModelNeededError:
        answer = None
    tallies["answered"].append(answer is not None)
    if "--misses" in sys.argv and answer is None:
        print("refused: ", end="")
    return answer == case.targets[0]


for path in sorted((CASES / sys.argv[1]).glob("*.tsv")):
    for view in read(path):
        cases = [
            each
            for each in view.cases
            if each.kind in ("check", "choose") or "--questions" not in sys.argv
        ]
        if not cases:
            continue
        with opened(view) as session:
            for case in cases:
                score = score_question if case.kind in ("check", "choose") else score_instruction
                is_right = score(session, case)
                if not is_right and score is score_question and "--misses" in sys.argv:
                    print(path.stem, case.text, case.targets[:1])

print(f"median ms: {statistics.median(tallies.pop('ms', [0])):.0f}")
print(
    json.dumps(
        {name: f"{statistics.mean(all):.1%} of {len(all)}" for name, all in tallies.items()},
        indent=2,
    )
)
