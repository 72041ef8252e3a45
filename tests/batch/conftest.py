import json
from collections import Counter
from urllib.parse import parse_qs

import pytest

from support.site import HEAD, Reply

FORM = "<form method=post action=/order><label>Code <input name=code></label> <label>Full name <input name=name></label> <button>Order</button></form>"


class Shop:
    """Counts the orders that reach it, and has a flow that places one."""

    def __init__(self, site, folder):
        self.site, self.flow, self.output = site, folder / "order.json", folder / "out.jsonl"
        self.form = Reply(HEAD + FORM)
        self.url = site.route("/form", self.form)
        self.on_order = lambda code: None
        site.route("/order", self._answer)
        fills = [
            {
                "action": {"type": "fill", "value": value},
                "element": {"role": "textbox", "name": name},
            }
            for name, value in [("Code", "{{code}}"), ("Full name", "{{full_name}}")]
        ]
        order = {
            "action": {"type": "click"},
            "element": {"role": "button", "name": "Order"},
            "expect": {"text": "Order * placed"},
        }
        self.flow.write_text(
            json.dumps(
                {
                    "version": 1,
                    "steps": [{"action": {"type": "goto", "url": self.url}}, *fills, order],
                }
            )
        )

    def _answer(self, request):
        [code] = parse_qs(request.body.decode())["code"]
        said = self.on_order(code) or f"Order {code} placed"
        status = 422 if "is not valid" in said else 200
        return Reply(f"<!doctype html><meta charset=utf-8><h1>{said}</h1>", status=status)

    @property
    def orders(self):
        return [
            tuple(values[0] for values in parse_qs(each.body.decode()).values())
            for each in self.site.requests_to("/order")
        ]

    def rows(self, count):
        path = self.flow.with_name("rows.csv")
        path.write_text(
            "code,full_name\n"
            + "".join(f"{number:05},Name {number}\n" for number in range(1, count + 1))
        )
        return path

    @property
    def results(self):
        return [json.loads(line) for line in self.output.read_text().splitlines()]

    def statuses(self, count):
        """Checks that no row was lost or done twice, and counts each status."""
        received = Counter(code for code, _ in self.orders)
        assert [each["row"] for each in self.results] == list(range(1, count + 1))
        assert max(received.values()) == 1
        succeeded = [each for each in self.results if each["status"] == "succeeded"]
        assert all(received[each["input"]["code"]] for each in succeeded)
        return Counter(each["status"] for each in self.results)


@pytest.fixture
def shop(site, tmp_path):
    return Shop(site, tmp_path)
