"""Has this build describe every `fit` case as its judge would see it."""

import json
from concurrent.futures import ThreadPoolExecutor

from corpus import OBSERVED

from webtiller._bridge import Call
from webtiller._native import Handle


def described(view: dict) -> list[dict]:
    elements, cases = view["page"]["elements"], []
    for case in view["cases"]:
        is_offered = any(element["xpath"] in case["targets"] for element in elements)
        if not is_offered and case["kind"] != "no_target":
            continue
        arguments = {"instruction": case["text"], "page": view["page"]}
        evidence = Call(Handle(), "decider.evidence", arguments, dict).run()
        right = [
            elements[index]["xpath"] in case["targets"] and (value or "") == case["value"]
            for index, value in evidence["options"]
        ]
        cases.append({**case, **evidence, "site": view["site"], "right": right})
    return cases


with ThreadPoolExecutor(2) as pool:
    views = pool.map(described, json.loads(OBSERVED.read_text()))
    OBSERVED.with_name("evidence.json").write_text(
        json.dumps([case for view in views for case in view])
    )
