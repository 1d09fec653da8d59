import pypdfium2 as pdfium
import pytest
from pdf_pages import LEFT, PROSE, RIGHT, Sheet, rows_of, with_unnamed_font
from PIL import Image

from latechunk_assets.documents import ocr, slow_work
from latechunk_assets.documents.formats import image, pdf
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.ocr import engine, pictures
from latechunk_assets.documents.sections import page_at

INSTALL = r"pip install '\.\[ocr\]'"
LINES = [line.encode() for line in LEFT + RIGHT]
LETTERS = range(ord("a"), ord("z") + 1)


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path / "file.pdf")


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(engine, "PIXELS", 500_000)


def printed(tmp_path, draw):
    """The top left quarter of a page, as a picture."""
    page = Sheet(tmp_path / "printed.pdf")
    draw(page)
    return pdfium.PdfDocument(page.getpdfdata())[0].render(2, crop=(0, 400, 300, 0)).to_pil()


@pytest.fixture
def prose(tmp_path):
    return printed(tmp_path, lambda page: page.write(LEFT))


def add_scan(sheet, picture, stamp_at=None):
    sheet.drawInlineImage(picture, 0, 0, 600, 800)
    if stamp_at:
        sheet.write(["Scanned with PocketScan"], 400, stamp_at)
    sheet.showPage()


@pytest.mark.parametrize("stamp_at", [None, 15, 300])
def test_without_ocr_a_scan_is_refused_with_the_command(without_ocr, sheet, prose, stamp_at):
    add_scan(sheet, prose, stamp_at)
    with pytest.raises(UnreadableFile, match=f"page 1: a scan with no text layer.*{INSTALL}"):
        sheet.read()


def test_without_ocr_the_other_pages_are_read(without_ocr, sheet, prose):
    for _ in range(2):
        add_scan(sheet, prose)
    sheet.write(LEFT)
    document = sheet.read()
    assert (page_at(document, 0), document.metadata["pages_without_text"]) == (3, [1, 2])
    assert document.omissions == (f"pages 1–2: a scan with no text layer; {ocr.HOW_TO_INSTALL}",)


def test_a_slide_with_a_backdrop_and_a_searchable_scan_need_no_ocr(without_ocr, sheet, prose):
    add_scan(sheet, Image.linear_gradient("L"), stamp_at=400)
    sheet.drawInlineImage(prose, 0, 0, 600, 800)
    sheet.drawString(70, 700, LEFT[0], mode=3)
    assert sheet.read().omissions == ()


@pytest.mark.parametrize("shift", [0xE000, -ord("a") + 3, 3])
def test_without_ocr_nonsense_is_refused(without_ocr, tmp_path, shift):
    path = with_unnamed_font(tmp_path / "file.pdf", LINES, {n: n + shift for n in LETTERS})
    with pytest.raises(UnreadableFile, match=f"nonsense.*{INSTALL}"):
        pdf.read(path, "id")


@pytest.mark.parametrize("name", [0x0C, 0xE001, 0x20])
def test_without_ocr_lost_ligatures_are_reported(without_ocr, tmp_path, name):
    path = with_unnamed_font(tmp_path / "file.pdf", [b"The \xaenancial year"], {0xAE: name})
    assert "drops letters" in pdf.read(path, "id").omissions[0]


def test_ocr_reads_a_nonsense_text_layer(tmp_path):
    path = with_unnamed_font(tmp_path / "file.pdf", LINES, {n: n + 0xE000 for n in LETTERS})
    document = pdf.read(path, "id")
    assert (document.text.split(), document.omissions) == (PROSE.split(), ())


def test_ocr_reads_a_scanned_page_once_and_reports_its_progress(
    sheet, prose, tmp_path, monkeypatch
):
    sheet.write(["A typed page."])
    sheet.showPage()
    add_scan(sheet, prose)
    reports = []
    with slow_work.supporting(lambda *report: reports.append(report), tmp_path / "kept"):
        document = sheet.read()
        monkeypatch.delattr(pictures, "recognise")
        assert pdf.read(sheet.path, "id") == document
    assert document.text[document.page_starts[1] :] == " ".join(LEFT)
    assert (reports[:2], document.omissions) == ([(0, 1), (1, 1)], ())


def test_a_table_that_was_scanned_sideways_and_askew(tmp_path):
    rows = [["Item", "2023", "2024"], ["Dredging", "1,204", "310"], ["Fuel", "", "77"]]
    picture = printed(tmp_path, lambda page: page.table(rows, edges=(190, 270)))
    askew = picture.rotate(91.5, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    askew.save(tmp_path / "scan.tif")
    assert rows_of(image.read(tmp_path / "scan.tif", "id")) == rows


def test_what_ocr_cannot_make_out_is_reported(sheet, prose):
    sheet.write(["A typed page."])
    sheet.showPage()
    add_scan(sheet, prose.transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    document = sheet.read()
    assert document.text == "A typed page."
    assert "could not make out" in document.omissions[0]


def test_pictures_that_are_refused(prose, tmp_path, monkeypatch):
    path = tmp_path / "scan.png"
    path.write_bytes(b"%!PS-Adobe-3.0 EPSF-3.0\n")
    with pytest.raises(UnreadableFile, match="not a picture"):
        image.read(path, "id")
    prose.save(path)
    monkeypatch.setattr(image, "MAX_PIXELS", 1_000)
    with pytest.raises(UnreadableFile, match="pixels is over the limit"):
        image.read(path, "id")
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(UnreadableFile, match=INSTALL):
        image.read(path, "id")
