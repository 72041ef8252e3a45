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
from support.site import Reply
from support.snapshots import FORMATS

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
        "| code | full_name |\n|---|:--|\n| 00123 | Åse, Jr |\n| 7 | Bo |\n".encode(),
        'code %,code,full_name\n1,00123,"Åse, Jr"\n2,7,Bo\n'.encode(),
        'code,full_name\r\n00123,"Åse, Jr"\r\n7,Bo\r\n'.encode("cp1252"),
    ],
    ids=["clean", "semicolons", "tabs", "json-lines", "pasted", "markdown", "namesake", "windows"],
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
        [None, 8, datetime.timedelta(hours=37.5)],
    ]:
        sheet.append(row)
    book.save(tmp_path / "rows.xlsx")
    webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)
    assert sorted(shop.orders) == [("00123", "2031-03-09"), ("7", "0.3"), ("8", "37:30")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(webtiller.FileError, match="both have the columns"):
        webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)


def test_the_second_line_of_a_merged_header_is_not_run(shop, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Code", "Full name", "Address"], [None, None, "Street"], ["1", "Bo", "Quay 2"]]:
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:B2")
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(webtiller.FileError, match="repeats the header"):
        webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)


def test_a_subtotal_within_a_merged_group_is_not_run(shop, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Region", "Full name", "Code"], ["North", "Bo", 1], [None, "Subtotal", 1]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "rows.xlsx")
    with pytest.raises(webtiller.FileError, match="row 2 is a total"):
        webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)


def test_a_workbook_keeps_the_sense_of_its_formats_and_merged_cells(shop, tmp_path):
    numbers = [
        (123, "00000", "00123"),
        (1234567, r"000\-00\-0000", "001-23-4567"),
        (7, '"SKU-"000', "SKU-007"),
        (123456, "00000", "123456"),
        (0.07, "0%", "7%"),
        (0.15, r"0.00\ %", "15%"),
        (0.165, "0.##%", "16.5%"),
        (17, r"0\%", "17"),
        (18, '0"%"', "18"),
        (1200.505, '"$"#,##0.00', "1200.505"),
        (5, '0" kg"', "5"),
    ]
    book = openpyxl.Workbook()
    book.active.append(["Full name", "Code"])
    for line, (number, number_format, _) in enumerate(numbers, 2):
        book.active.cell(line, 2, number).number_format = number_format
    book.active["A2"] = "Bo"
    book.active.merge_cells("A2:A20")
    book.save(tmp_path / "rows.xlsx")
    webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)
    assert sorted(shop.orders) == sorted((shown, "Bo") for *_, shown in numbers)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"code,name\n1,Bo", "no column fills {{full_name}} .it has code, name"),
        (b"code,Code,full_name\n1,2,Bo", "several columns"),
        (b"code,full_name\n1,Bo\n2,Stone, Bo", "row 2 has more cells"),
        (b'code,full_name\n1,"Bo\n2,Cy\n', "never closed"),
        (b'code,full_name\n1,"Bo\n2,Cy\n3,"Di"\n4,E', "record 2 is never closed"),
        (b'code,full_name\n1,"Bo', "never closed"),
        (b"code,full_name\n1,Bo\ncode,full_name\n2,Cy", "row 2 repeats the header"),
        (b"code,full_name\n1,Bo\nExported today", "row 2 has only one cell"),
        (b"code,full_name\n1,Bo\nExported today,", "row 2 has only one cell"),
        (b"code,full_name,n\n1,Bo,3\nTotal,,3", "row 2 is a total"),
        (b"code,full_name\n1,#N/A", "row 1 has a formula's error"),
        (b'[{"code": 1}]', "a JSON array"),
        (b"code,full_name" + b",x" * 999 + b"\n1,Bo", "number of columns"),
        (b"code,full_name\n1,Bo\n2,#ERROR!", 'row 2 .* #ERROR!, under "full_name"'),
        (b"full_name,code\nAl,10\nBo,20\nTotal,30", "row 3 is a total"),
        (b"full_name,code\n,kg\nAl,10", "row 1 gives the columns' units"),
        (bytes.fromhex("D0CF11E0A1B11AE1"), "old .xls workbook, or is locked"),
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
        return list(csv.DictReader(output.read_text("utf-8-sig").splitlines()))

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


@pytest.mark.parametrize(
    "form",
    [
        "<form method=post action=/moved>",
        """<form onsubmit="fetch('/order', {method: 'POST', body: 'code=1'}).then(() => this.append('#1041')); return false">""",
    ],
    ids=["redirect", "fetch"],
)
def test_a_row_that_fails_after_a_post_is_uncertain(shop, site, form):
    fields = "<input aria-label=Code><input aria-label='Full name'><button>Order</button></form>"
    site.page(form + fields, "/form")
    site.route("/moved", Reply(status=303, headers={"Location": site.page("#1041") + "?id=5"}))
    flow = json.loads(shop.flow.read_text())
    del flow["steps"][-1]["expect"]
    flow["steps"].append({"action": {"type": "switch_tab", "tab_index": 7}})
    shop.flow.write_text(json.dumps(flow))
    assert webtiller.run_batch(shop.flow, shop.rows(1), shop.output).uncertain == 1


@pytest.mark.parametrize(
    ("button", "status"), [("Log in", "failed"), ("Create account", "uncertain")]
)
def test_only_a_login_commits_nothing(shop, site, button, status):
    fields = "<input aria-label=Code><input aria-label='Full name' type=password>"
    site.page(
        f"<form method=post action={site.page('Hello')}>{fields}<button>{button}</button>", "/form"
    )
    flow = json.loads(shop.flow.read_text())
    flow["steps"][-1] = {"action": {"type": "click"}, "element": {"role": "button", "name": button}}
    flow["steps"].append({"action": {"type": "switch_tab", "tab_index": 7}})
    shop.flow.write_text(json.dumps(flow))
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    assert shop.results[0]["status"] == status


def test_a_row_that_a_retry_cut_off_is_shown_before_it_is_retried(shop):
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    with shop.output.with_name("out.jsonl.journal").open("a") as journal:
        journal.write('{"reopened":1}\n{"started":1}\n')
    summary = webtiller.run_batch(shop.flow, shop.rows(1), shop.output, retry=["uncertain"])
    assert (summary.uncertain, len(shop.orders)) == (1, 1)


def test_another_job_does_not_take_the_credit_for_rows(shop):
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    shop.flow.write_text(shop.flow.read_text().replace("{{code}}", "X{{code}}"))
    with pytest.raises(webtiller.FileError, match="variables have changed"):
        webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    assert webtiller.run_batch(shop.flow, shop.rows(1), shop.output, retry=["failed"]).succeeded


def test_blank_rows_cells_of_several_lines_and_a_linked_output(shop, tmp_path):
    (tmp_path / "rows").write_text(
        'code,full_name,note\n1,Bo,"two ""real""\r\nlines"\n,,only a note\n'
    )
    (tmp_path / "real.jsonl").touch()
    shop.output.symlink_to("real.jsonl")
    summary = webtiller.run_batch(shop.flow, tmp_path / "rows", shop.output)
    assert (summary.failed, shop.orders, shop.output.is_symlink()) == (1, [("1", "Bo")], True)


def test_settings_that_would_mislead_are_refused(shop, tmp_path):
    with pytest.raises(webtiller.InvalidArgumentError, match="both a secret and a column"):
        webtiller.run_batch(shop.flow, shop.rows(1), shop.output, sensitive_data={"code": "x-1-y"})
    with pytest.raises(webtiller.FileError, match=r"order\.jsn cannot be read"):
        webtiller.run_batch("order.jsn", shop.rows(1), shop.output)
    with pytest.raises(webtiller.FileError, match="cannot be the output"):
        webtiller.run_batch(shop.flow, shop.rows(1), tmp_path / "out.xls")


def test_resuming_notices_a_changed_input_and_a_lost_journal(shop):
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    with pytest.raises(webtiller.FileError, match="input has changed"):
        webtiller.run_batch(shop.flow, shop.rows(2), shop.output)
    shop.output.with_name("out.jsonl.journal").unlink()
    with pytest.raises(webtiller.FileError, match="without its journal"):
        webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    assert len(shop.orders) == 1


def test_a_retry_takes_corrected_and_added_rows_but_no_other_change(shop, tmp_path):
    def run(rows, **options):
        (tmp_path / "rows").write_text("code,full_name\n" + rows.replace(" ", "\n"))
        return webtiller.run_batch(shop.flow, tmp_path / "rows", shop.output, **options)

    shop.on_order = {"x": "This code is not valid"}.get
    assert run("1,Al x,Bo 3,Cy").failed == 1
    for rows, cause in [("1,Al 3,Cy", "lost rows"), ("1,Al 0,Di x,Bo 3,Cy", "row 3 is not")]:
        with pytest.raises(webtiller.FileError, match=cause):
            run(rows, retry=["failed"])
    corrected = "1,Al 2,Bo 3,Cy 4,Di"
    assert [run(corrected, retry=["failed"]).succeeded, run(corrected).succeeded] == [4, 4]
    assert sorted(code for code, _ in shop.orders) == [*"1234x"]


def test_a_row_whose_form_the_browser_keeps_back_has_failed(shop, site):
    site.route("/form", Reply(shop.form.body.replace("name=name", "name=name type=email")))
    webtiller.run_batch(shop.flow, shop.rows(1), shop.output)
    [result] = shop.results
    assert (result["status"], "form was not sent" in result["error"]) == ("failed", True)


def test_a_journal_of_version_1_resumes(shop):
    shutil.copy(FORMATS / "journal-1.jsonl", shop.output.with_name("out.jsonl.journal"))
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


def test_the_rate_spaces_rows_out(shop, site):
    opened, ordered, gap = [], [], 1.25
    site.route("/form", lambda _: opened.append(time.monotonic()) or shop.form)
    shop.on_order = lambda _: ordered.append(time.monotonic())
    started = time.monotonic()
    webtiller.run_batch(shop.flow, shop.rows(4), shop.output, concurrency=2, rate=60 / gap)
    assert [at - started >= turn * gap for turn, at in enumerate(opened)] == [True] * 4
    # The browser's launch may use up the first gaps. But the third row's turn comes after an
    # order, and with no rate the fourth would follow at once.
    assert opened[3] - ordered[0] >= gap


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
