"""Workbooks as people save them, and outputs as a spreadsheet opens them."""

import csv

import openpyxl
import pytest
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.table import Table

import webtiller


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in [["Code", "Full name", "Note"], [1, "Al"], [2, "Bo"], [3, "Cy"]]:
        sheet.append(row)
    return sheet


@pytest.fixture
def run(shop, sheet, tmp_path):
    def run():
        sheet.parent.save(tmp_path / "rows.xlsx")
        webtiller.run_batch(shop.flow, tmp_path / "rows.xlsx", shop.output)
        return sorted(code for code, _ in shop.orders)

    return run


@pytest.mark.parametrize(
    ("value", "cause"),
    [("=2*21", "no stored value"), ("#N/A", "error, #N/A"), (10**18 + 1, "too long a number")],
)
def test_a_cell_that_cannot_be_typed_is_named(shop, sheet, run, value, cause):
    sheet["A3"] = value
    with pytest.raises(webtiller.FileError, match=f"cell A3 .*{cause}"):
        run()
    assert shop.orders == []


def test_an_unused_cell_may_hold_anything_and_a_long_number_stays_exact(sheet, run):
    sheet["C2"], sheet["C3"], sheet["A4"] = "=2*21", "#N/A", 1234567890123456
    assert run() == ["1", "1234567890123456", "2"]


@pytest.mark.parametrize("is_a_table", [False, True])
def test_rows_that_are_filtered_out_are_not_sent(sheet, run, is_a_table):
    chosen = AutoFilter(ref="A1:C4")
    chosen.add_filter_column(1, ["Al", "Cy"])
    if is_a_table:
        sheet.add_table(Table(displayName="Orders", ref="A1:C4", autoFilter=chosen))
    else:
        sheet.auto_filter = chosen
    sheet.row_dimensions[3].hidden = True
    assert run() == ["1", "3"]


def test_rows_that_were_hidden_by_hand_are_named(sheet, run):
    sheet.row_dimensions[3].hidden = True
    with pytest.raises(webtiller.FileError, match=r"hidden rows .*\(3\)"):
        run()


def test_a_csv_output_opens_right_in_excel_and_reads_back(shop, tmp_path):
    rows, output = tmp_path / "rows.csv", tmp_path / "out.csv"
    rows.write_text("code,full_name\n+1-555-0100,José\n-5.50,Bo")
    webtiller.run_batch(shop.flow, rows, output)
    assert output.read_bytes().startswith(b"\xef\xbb\xbf")
    first, second = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert (first["code"], first["full_name"], second["code"]) == ("'+1-555-0100", "José", "-5.50")
    assert first["url"] == f"{shop.site.url}/order"
    assert "POST /order was answered 200" in first["evidence"]
    webtiller.run_batch(shop.flow, output, shop.output)
    assert shop.orders.count(("+1-555-0100", "José")) == 2


def test_a_workbook_output_holds_text(shop, tmp_path):
    rows, output = tmp_path / "rows.csv", tmp_path / "out.xlsx"
    rows.write_text("code,full_name\n00123,=1+1")
    webtiller.run_batch(shop.flow, rows, output)
    header, row = openpyxl.load_workbook(output).active.rows
    cells = {
        name.value: (cell.value, cell.data_type) for name, cell in zip(header, row, strict=True)
    }
    assert [cells[name] for name in ("status", "code", "full_name")] == [
        ("succeeded", "s"),
        ("00123", "s"),
        ("=1+1", "s"),
    ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_an_edited_output_is_never_overwritten(shop, tmp_path, name):
    rows, output = shop.rows(2), tmp_path / name
    for _ in range(2):
        webtiller.run_batch(shop.flow, rows, output)
    edited = output.read_bytes() + b"call them back"
    output.write_bytes(edited)
    with pytest.raises(webtiller.FileError, match="has been edited"):
        webtiller.run_batch(shop.flow, rows, output)
    assert output.rename(tmp_path / "notes").read_bytes() == edited
    assert (webtiller.run_batch(shop.flow, rows, output).succeeded, len(shop.orders)) == (2, 2)
