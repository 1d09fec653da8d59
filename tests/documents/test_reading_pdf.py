from itertools import product

import pytest
from pdf_pages import BOLD, LEFT, PROSE, RIGHT, Sheet, with_unnamed_font
from reportlab.lib.pdfencrypt import StandardEncryption

from latechunk_assets.documents.formats import pdf
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.sections import page_at, split_sections


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.pdf"


@pytest.fixture
def sheet(path):
    return Sheet(path)


@pytest.mark.parametrize("order", ["left first", "right first", "across", "staggered"])
def test_columns_are_read_in_order_however_they_were_drawn(sheet, order):
    drop = 7 if order == "staggered" else 0
    left = [(70, 700 - 12 * row, line) for row, line in enumerate(LEFT)]
    right = [(260, 700 - drop - 12 * row, line) for row, line in enumerate(RIGHT)]
    across = [line for pair in zip(left, right, strict=True) for line in pair]
    for x, y, line in {"left first": left + right, "right first": right + left}.get(order, across):
        sheet.write([line], x, y)
    sheet.write(["The Great Flood of the Lower Valley"], y=740, size=18)
    document = sheet.read()
    assert document.title == "The Great Flood of the Lower Valley"
    assert document.text == f"{document.title}\n\n{PROSE}"


def test_table_rows_stay_together(sheet):
    rows = [[f"Pump of the type {n}", f"Made in plant number {n}", f"{n}00"] for n in range(1, 7)]
    for index, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write([cell], 70 + 170 * column, 600 - 20 * index)
    assert sheet.read().text.splitlines() == [" | ".join(row) for row in rows]


def test_hyphens(sheet):
    lines = ["A load-bearing wall needs inspec-", "tion, as does every other load-"]
    sheet.write([*lines, "bearing part that was built in Anglo-", "Saxon times."])
    assert sheet.read().text == (
        "A load-bearing wall needs inspection, as does every other load-bearing part that was "
        "built in Anglo-Saxon times."
    )


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 2", "Acme Ltd, sheet {}, draft"])
def test_a_sentence_runs_on_past_headers_and_footers(sheet, footer):
    for number, lines in enumerate([LEFT, RIGHT], 1):
        sheet.write(["Annual report"], y=770)
        sheet.write(lines)
        sheet.write([footer.format(number)], 280, 30)
        sheet.showPage()
    document = sheet.read()
    said_once = "Annual report\n\n" + "Acme Ltd, draft\n\n" * ("Acme" in footer)
    assert document.text == said_once + PROSE
    assert document.page_starts == (0, document.text.index("valley"))


def test_short_pages_that_resemble_each_other_lose_nothing(sheet):
    pages = [[f"Order {n} was shipped.", f"It weighed {n} kg."] for n in range(1, 5)]
    for first, second in pages:
        sheet.write([first], y=750)
        sheet.write([second], y=720)
        sheet.showPage()
    assert sheet.read().text.split() == " ".join(map(" ".join, pages)).split()


def test_sections_follow_the_outline(sheet):
    for level, title in enumerate(["Rivers", "Floods"]):
        sheet.write([f"{level + 1} {title}"], y=730)
        sheet.write(LEFT + RIGHT)
        sheet.bookmarkPage(title)
        sheet.addOutlineEntry(title, title, level)
        sheet.showPage()
    sheet.write(LEFT)
    sheet.bookmarkPage("unprinted")
    sheet.addOutlineEntry("Appendix", "unprinted", 0)
    document = sheet.read()
    assert [(page_at(document, s.start), s.headings) for s in split_sections(document)] == [
        (1, ("Rivers",)),
        (2, ("Rivers", "Floods")),
        (3, ("Appendix",)),
    ]


def test_without_an_outline_headings_come_from_the_type(sheet):
    sheet.write(["Rivers"], y=730, size=16)
    sheet.write(LEFT + RIGHT)
    sheet.write(["Floods"], y=560, font=BOLD)
    sheet.write(LEFT + RIGHT, y=545)
    sections = split_sections(sheet.read())
    assert [section.headings for section in sections] == [("Rivers",), ("Rivers", "Floods")]


def test_a_page_set_sideways(sheet):
    sheet.translate(600, 0)
    sheet.rotate(90)
    sheet.write(LEFT + RIGHT, y=500)
    assert sheet.read().text == PROSE


def test_a_blank_page_is_empty(sheet):
    sheet.showPage()
    assert sheet.read().text == ""


def test_only_a_password_to_open_is_an_obstacle(path):
    def protected(password):
        sheet = Sheet(path, encrypt=StandardEncryption(password, "owner", canModify=0))
        sheet.write(["Terms"])
        return sheet.read()

    assert protected("").text == "Terms"
    with pytest.raises(UnreadableFile, match="password"):
        protected("secret")


def test_a_half_copied_file(sheet, path):
    sheet.write(LEFT)
    content = sheet.getpdfdata()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(UnreadableFile, match="half copied"):
        pdf.read(path, "id")


def test_pages_are_limited(sheet, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    sheet.showPage()
    sheet.showPage()
    with pytest.raises(UnreadableFile, match="2 pages is over the limit"):
        sheet.read()


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    ("before", "raised", "after", "expected"),
    [
        ("It holds 10", "6", " litres", "It holds 10^6 litres"),
        ("A fee of 450", "1", ", paid once", "A fee of 450^1, paid once"),
        ("So said Brunel.", "2", " He was right", "So said Brunel. [2] He was right"),
        ("An area (km", "2", ") of land", "An area (km^2) of land"),
        ("On the 21", "st", " of May", "On the 21st of May"),
    ],
)
def test_raised_text_joins_no_number_or_word(sheet, late, before, raised, after, expected):
    x = 70 + sheet.stringWidth(before, "Helvetica", 10)
    sheet.write([before])
    if not late:
        sheet.write([raised], x, 704, size=6)
    sheet.write([after], x + sheet.stringWidth(raised, "Helvetica", 6))
    sheet.write(LEFT, y=600)
    if late:
        sheet.write([raised], x, 704, size=6)
    assert sheet.read().text == f"{expected}\n\n{' '.join(LEFT)}"


def test_private_codes_of_the_symbol_font(path):
    with_unnamed_font(path, [b"50 ~g"], {ord("~"): 0xF06D})
    path.write_text(path.read_text().replace("Helvetica", "ABCDEF+SymbolMT"))
    assert "µ" in pdf.read(path, "id").text


def test_form_fields_stand_beside_their_labels(sheet):
    sheet.write(["Name of boat:"])
    sheet.write(["Password:"], y=600)
    sheet.write(["Insured"], x=90, y=500)
    sheet.acroForm.textfield(value="Kittiwake", x=160, y=692, height=20)
    sheet.acroForm.textfield(value="hunter2", x=160, y=592, height=20, fieldFlags="password")
    sheet.acroForm.checkbox(checked=True, x=70, y=496, size=12)
    sheet.acroForm.choice(value="n", options=[("North quay", "n")], x=70, y=400, height=20)
    lines = sheet.read().text.split("\n\n")
    assert lines == ["Name of boat: Kittiwake", "Password:", "☒ Insured", "North quay"]


@pytest.mark.parametrize("size", [8, 10])
def test_a_number_that_counts_up_need_not_be_the_pages(sheet, size):
    for number in (1041, 1042, 1043):
        sheet.write([f"Invoice {number}"], y=760, size=size)
        sheet.write(LEFT + RIGHT)
        sheet.write(["Harbour Ltd, registered in Leith"], y=30, size=8)
        sheet.showPage()
    document = sheet.read()
    pages = [page_at(document, document.text.index(f"Invoice {n}")) for n in (1041, 1042, 1043)]
    assert (pages, document.text.count("Harbour Ltd")) == ([1, 2, 3], 1)


@pytest.mark.parametrize("angle", [0, 30, 90])
def test_a_tiled_watermark_is_said_once(sheet, angle):
    for _ in range(2):
        sheet.write(LEFT + RIGHT)
        sheet.setFillGray(0.8)
        for x, y in product((80, 330), (100, 380, 665)):
            sheet.saveState()
            sheet.translate(x, y)
            sheet.rotate(angle)
            sheet.write(["Licensed to reader 4471"], 0, 0, size=14)
            sheet.restoreState()
        sheet.showPage()
    document = sheet.read()
    assert (document.text.count("Licensed"), document.text.count(PROSE)) == (1, 2)
    assert (document.title, document.headings) == ("", ())


def test_text_that_is_printed_twice_to_look_bold_is_read_once(sheet):
    for shift in (0, 0.4):
        sheet.write(LEFT + RIGHT, x=70 + shift)
    assert sheet.read().text == PROSE


def test_a_stamp_in_the_margin_is_no_title(sheet):
    sheet.write(["Tides of the Estuary"], y=740, size=16)
    sheet.write(LEFT + RIGHT)
    sheet.rotate(90)
    sheet.write(["Preprint 0000.00000v1"], 300, -30, size=20)
    document = sheet.read()
    assert document.title == "Tides of the Estuary"
    assert document.text == f"{document.title}\n\n{PROSE}\n\nPreprint 0000.00000v1"


@pytest.mark.parametrize(("size", "title"), [(12, ""), (20, "Harbour Ltd")])
def test_a_forms_letterhead_is_no_title(sheet, size, title):
    sheet.centre("THE NATIONAL REGISTRY OF COMPANIES", 300, 770, size=14)
    for at, line in enumerate(["FORM 7", "Annual return", "For 2024", "Leith", "Scotland"]):
        sheet.centre(line, 300, 740 - 30 * at, size=12)
    sheet.centre("Harbour Ltd", 300, 580, size=size)
    sheet.write(LEFT + RIGHT, y=540)
    assert sheet.read().title == title


def headings_by_page(document):
    sections = split_sections(document)
    return [
        next(section.headings for section in sections if section.end > start)
        for start in document.page_starts
    ]


def test_a_statement_is_not_cited_under_the_heading_before_it(sheet):
    for y, name in ((700, "WEBCAST"), (500, "CONTACTS")):
        sheet.write([name], y=y + 30, size=12, font=BOLD)
        sheet.write(LEFT + RIGHT, y=y)
    sheet.showPage()
    sheet.centre("BALANCE SHEETS", 300, 700, size=8)
    sheet.table([["", "2023", "2024"], ["Cash", "5", "6"], ["Debt", "7", "8"]], edges=(430, 530))
    sheet.showPage()
    sheet.write(LEFT + RIGHT)
    assert headings_by_page(sheet.read())[1:] == [("BALANCE SHEETS",), ()]


def test_a_heading_does_not_reach_across_missing_pages(sheet):
    for number in (1, 2, 40):
        if number == 1:
            sheet.write(["Floods"], y=715, font=BOLD)
        sheet.write(LEFT + RIGHT)
        sheet.write([str(number)], 300, 30)
        sheet.showPage()
    assert headings_by_page(sheet.read()) == [("Floods",), ("Floods",), ()]


def test_the_files_properties_are_metadata_unless_a_program_made_them_up(path):
    sheet = Sheet(path, invariant=True)
    sheet.setAuthor("Harbour office")
    sheet.setKeywords("tides, fees")
    sheet.write(LEFT)
    assert sheet.read().metadata == {
        "author": "Harbour office",
        "keywords": ["tides", "fees"],
        "created": "2000-01-01",
    }
