"""A model reads PDFs that Chromium has printed, and Word files that python-docx has written."""

import io
import random
import zipfile
import zlib

import docx
import PIL.Image
import pytest

import webtiller
from support.canaries import assert_absent
from support.model import Model, done, on, python
from support.site import Reply

SECRET = "office-hunter2Zq9xKw81"
BODY = '<document xmlns="w"><body>{}</body></document>'


def word(*paragraphs):
    document, saved = docx.Document(), io.BytesIO()
    for runs in paragraphs:
        paragraph = document.add_paragraph()
        for text in runs:
            paragraph.add_run(text)
    cells = document.add_table(2, 2)._cells
    for cell, text in zip(cells, ["Item", "Price", "Kayak", "20 €"], strict=True):
        cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Boats Ltd"
    document.save(saved)
    return saved.getvalue()


def archive(name, text):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr(name, text)
    return saved.getvalue()


def scan():
    saved = io.BytesIO()
    PIL.Image.new("RGB", (40, 40)).save(saved, "pdf")
    return saved.getvalue()


def swelling():
    """A PDF of 1 MiB, whose page unpacks to over 1 GiB."""
    packer = zlib.compressobj()
    first, more = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "ab")
    packed = first + more * 1100
    stream = b"<</Filter/FlateDecode/Length %d>> stream\n%b\nendstream" % (len(packed), packed)
    return one_page(b"/Contents 4 0 R", stream)


def one_page(entries, fourth_object):
    return b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]%b>> endobj
4 0 obj %b endobj
trailer <</Root 1 0 R>>""" % (entries, fourth_object)


@pytest.fixture
def printed(page):
    def print_page(html):
        page.open(html)
        pdf = page.session.pdf()
        page.open("<p>Nothing")
        return pdf

    return print_page


@pytest.fixture
def read(run, tmp_path):
    """The result of `read_file` for each of the files, which are given by name."""

    def read_all(files, **keywords):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        model = Model(*({"type": "read_file", "file_name": name} for name in files), done())
        paths = [tmp_path / name for name in files]
        history = run(model, max_steps=99, max_failures=99, available_file_paths=paths, **keywords)
        read_all.seen = history, model.requests
        return history.action_results()[:-1]

    return read_all


def test_a_downloaded_pdf_is_read_by_lines_columns_and_pages(page, site, run, printed):
    pdf = printed(
        "<h1>Office invoice</h1><p>Größe: <b>12</b> m<sup>2</sup><table width=600><tr><td>Kayak<td>20 €</table><p style=break-before:page>Thank you<p>שלום עולם"
    )
    site.route("/bill", Reply(pdf, headers={"Content-Disposition": "attachment; filename=a.pdf"}))
    page.open("<a href=/bill>Invoice</a>")
    model = Model(on("click", "Invoice"), {"type": "read_file", "file_name": "a.pdf"}, done())
    assert run(model).extracted_content()[1] == (
        "[Page 1]\nOffice invoice\nGröße: 12 m2\nKayak\t20 €\n\n[Page 2]\nThank you\nשלום עולם"
    )
    assert "Thank you" in model.requests[2].text


def test_a_form_s_values_are_read_with_their_names(page, read):
    button = b"<</Subtype/Widget/Parent 4 0 R>>"
    fields = b"/Annots[<</Subtype/Widget/T(Name)/V(Ada)>>%b%b]" % (button, button)
    [result] = read({"form.pdf": one_page(fields, b"<</T(Size)/V/Large/Parent 4 0 R>>")})
    assert result.extracted_content == "[Page 1]\n[Field Name] Ada\n[Field Size] Large"


def test_a_word_file_is_read_with_its_tables_and_without_deleted_text(page, read):
    changed = "<p><del><r><t>Old</t></r></del><ins><r><t>New &#233;</t></r></ins></p>"
    files = {
        "offer.docx": word(["Dear ", "A", "da & <Bob>"]),
        "download": archive("word/document.xml", BODY.format(changed)),
    }
    assert [result.extracted_content for result in read(files)] == [
        "Dear Ada & <Bob>\nItem | Price\nKayak | 20 €\n\n[Footer]\nBoats Ltd",
        "New é",
    ]


def test_a_secret_is_masked_however_a_document_breaks_it(page, read, printed):
    files = {
        "a.pdf": printed(f"<p style='width:60px;word-break:break-all'>{SECRET}"),
        "b.pdf": printed(f"<p style=letter-spacing:6px>{SECRET}"),
        "c.docx": word([SECRET[:5], SECRET[5:]]),
    }
    results = read(files, sensitive_data={"key": SECRET})
    assert ["{{key}}" in result.extracted_content for result in results] == [True] * 3
    assert_absent([SECRET[:9], SECRET[-6:]], read.seen[1])


def test_a_file_that_cannot_be_read_says_why(page, read):
    long = BODY.format(f"<p><t>{'a' * 2**20}</t></p>" * 17)
    cases = {
        "scan.pdf": (scan(), "has no text, as with a scan"),
        "login.pdf": (b"<html>Log in", "neither a PDF nor a Word file"),
        "empty.docx": (b"", "neither a PDF nor a Word file"),
        "cut.pdf": (b"%PDF-1.7\n1 0 obj <<", "damaged"),
        "cut.docx": (word(["Hello"])[:900], "damaged"),
        "tags.docx": (archive("word/document.xml", "<p><t>a</p>"), "damaged"),
        "other.docx": (archive("notes.txt", "Hello"), "not a Word file"),
        "old.doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old format"),
        "long.docx": (archive("word/document.xml", long), "over 16 MiB of text"),
        "swelling.pdf": (swelling(), "over 1 GiB of memory"),
        "large.pdf": (b"%PDF-" + bytes(64 << 20), "over 64 MiB"),
    }
    results = read({name: content for name, (content, _) in cases.items()})
    for (name, (_, cause)), result in zip(cases.items(), results, strict=True):
        assert cause in result.error, name


def test_damage_costs_at_most_the_step(page, read, printed):
    chance, files = random.Random(1), {}
    for kind, whole in {"pdf": printed("<p>Invoice 42"), "docx": word(["Invoice 42"])}.items():
        for number in range(10):
            damaged = bytearray(whole)
            for _ in range(3**number // 20 + 1):
                damaged[chance.randrange(len(whole))] = chance.randrange(256)
            files[f"{number}.{kind}"] = damaged
    assert (len(read(files)), read.seen[0].success) == (20, True)


def test_a_cell_reads_the_whole_of_a_document(page, tmp_path):
    (tmp_path / "long.docx").write_bytes(word(["a" * 70_000], ["The end"]))
    source = "text = await read_file('long.docx')\nawait done(text[70_001:70_008])"
    given = {"browser": page.session, "available_file_paths": [tmp_path / "long.docx"]}
    assert (
        webtiller.CodeAgent("Read", Model(python(source)), **given).run_sync().answer == "The end"
    )
