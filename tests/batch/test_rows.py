"""Reading rows, running them, and writing their results."""

import csv
import datetime
import json
import shutil
import time

import openpyxl
import pytest

import webtiller
from support.canaries import assert_absent
from support.model import Model, done, on

ORDERS = [("00123", "Åse, Jr"), ("7", "Bo")]


@pytest.mark.parametrize(
    "saved",
    [
        'code,full_name\n00123,"Åse, Jr"\n7,Bo\n'.encode(),
        "Orders for May;\r\n;\r\n CODE ;Full Name\r\n00123;Åse, Jr\r\n;\r\n7;Bo".encode(
            "utf-8-sig"
        ),
        "Orders\tMay\tdraft\nfull name\tcode\nÅse, Jr\t00123\n\nBo\t7\n".encode("utf-16"),
        '{"code": "00123", "Full name": "Åse, Jr"}\n\n{"Full name": "Bo", "code": 7}\n'.encode(),
        "```csv\ncode; full_name\n00123; Åse, Jr\n7; Bo\n```\n".encode(),
    ],
    ids=["clean", "semicolons", "tabs", "json-lines", "pasted"],
)
def test_a_table_gives_the_same_orders_however_it_was_saved(shop, tmp_path, saved):
    (tmp_path / "rows").write_bytes(saved)
    summary = webtiller.run_batch(shop.flow, tmp_path / "rows", shop.output)
    assert (summary.succeeded, sorted(shop.orders)) == (2, ORDERS)
    assert [(each["row"], each["status"], each["answer"]) for each in shop.results] == [
        (1, "succeeded", "Order 00123 placed"),
        (2, "succeeded", "Order 7 placed"),
    ]


def test_a_workbook(shop, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Orders")
    for row in [
        ["Orders"],
        [],
        [None, "Code", "Full name"],
        [None, "00123", datetime.date(2031, 3, 9)],
        [None, 7.0, 0.1 + 0.2],
    ]:
        sheet.append(row)
    book.save(tmp_path / "rows.xlsx")
    webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)
    assert sorted(shop.orders) == [("00123", "2031-03-09"), ("7", "0.3")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(webtiller.FileError, match="both have the columns"):
        webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"code,name\n1,Bo", 'no column fills {{full_name}} .the nearest is "name"'),
        (b"code,Code,full_name\n1,2,Bo", "several columns"),
        (b"code,full_name\n1,Bo\n2,Stone, Bo", "row 2 has more cells"),
        (b'code,full_name\n1,"Bo\n2,Cy\n', "never closed"),
        (b"code,full_name\n1,\xc5se", "not UTF-8"),
        (b"code,full_name\n", "no rows"),
        (b'{"code": 1, "full_name": null}\n[1]', "line 2 is not"),
        (b'{"code": 1, "ful_name": "Bo"}', "line 1 has no"),
        (b"PK\x03\x04 broken", "not a readable workbook"),
    ],
)
def test_a_doubtful_file_is_refused_before_a_browser_starts(shop, tmp_path, saved, cause):
    (tmp_path / "rows").write_bytes(saved)
    with pytest.raises(webtiller.FileError, match=cause):
        webtiller.run_batch(
            shop.flow, tmp_path / "rows", shop.output, executable_path=tmp_path / "no-browser"
        )


def test_a_refused_row_has_failed_and_a_doubtful_one_is_uncertain(shop, tmp_path):
    shop.on_order = {"00001": "=This code is not valid", "00002": "Server error"}.get
    rows, output = tmp_path / "rows.csv", tmp_path / "out.csv"
    rows.write_text("code,full_name\n00001,=cmd()\n00002,B\n00003,C\n")

    def run(**options):
        webtiller.run_batch(shop.flow, rows, output, **options)
        return list(csv.DictReader(output.read_text().splitlines()))

    first = run()
    assert [each["status"] for each in first] == ["failed", "uncertain", "succeeded"]
    assert (first[0]["full_name"], "is not valid" in first[0]["error"]) == ("'=cmd()", True)
    shop.on_order = lambda _: None
    assert (run(), len(shop.orders)) == (first, 3)
    assert [each["status"] for each in run(retry=["failed"])] == [
        "succeeded",
        "uncertain",
        "succeeded",
    ]
    assert {each["status"] for each in run(retry=["uncertain"])} == {"succeeded"}
    assert len(shop.orders) == 5


def test_resuming_notices_a_changed_input_and_a_lost_journal(shop):
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    with pytest.raises(webtiller.FileError, match="input has changed"):
        webtiller.run_batch(shop.flow, shop.rows(2), shop.output)
    shop.output.with_name("out.jsonl.journal").unlink()
    with pytest.raises(webtiller.FileError, match="without its journal"):
        webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    assert len(shop.orders) == 1


def test_a_journal_of_version_1_resumes(shop, request):
    shutil.copy(
        request.path.with_name("journal-1.jsonl"), shop.output.with_name("out.jsonl.journal")
    )
    webtiller.run_batch(shop.flow, shop.rows(3), shop.output)
    assert ([each["status"] for each in shop.results], shop.orders) == (
        ["succeeded", "uncertain", "succeeded"],
        [("00003", "Name 3")],
    )


def test_rows_share_a_saved_login_and_nothing_else(shop, site, tmp_path):
    login = tmp_path / "login.json"
    login.write_text(
        json.dumps([{"name": "who", "value": "ada", "domain": "127.0.0.1", "path": "/"}])
    )
    site.page(
        "<script>document.cookie = `row${Math.random()}=1`</script>"
        + "<form method=post action=/order><input name=code aria-label=Code><input name=name aria-label='Full name'><button>Order</button></form>",
        "/form",
    )
    (tmp_path / "codes.csv").write_text("code\n1\n2\n3\n")
    webtiller.run_batch(
        shop.flow,
        tmp_path / "codes.csv",
        shop.output,
        concurrency=1,
        storage_state=login,
        sensitive_data={"full_name": "hunter2-Zq9"},
    )
    cookies = [
        dict(each.headers.items())[next(name for name in each.headers if name.lower() == "cookie")]
        for each in site.requests_to("/order")
    ]
    assert [(each.count("who=ada"), each.count("row")) for each in cookies] == [(1, 1)] * 3
    assert_absent([shop.orders[0][1]], tmp_path)


def test_the_rate_spaces_rows_out(shop):
    started = time.monotonic()
    webtiller.run_batch(shop.flow, shop.rows(3), shop.output, rate=30)
    assert time.monotonic() - started >= 4


def test_an_agent_solves_the_first_row_of_a_task_and_the_rest_replay(shop):
    model = Model(
        [
            on("fill", "Code", value="{{code}}"),
            on("fill", "Full name", value="{{full_name}}"),
            on("click", "Order"),
        ],
        done("Ordered"),
    )
    summary = webtiller.run_batch(
        f"Order {{{{code}}}} for {{{{full_name}}}} at {shop.url}",
        shop.rows(5),
        shop.output,
        llm=model,
    )
    assert (summary.succeeded, summary.usage.calls) == (5, 3)
    assert sorted(shop.orders) == [(f"0000{number}", f"Name {number}") for number in range(1, 6)]
