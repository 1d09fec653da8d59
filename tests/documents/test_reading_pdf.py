import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from latechunk_assets.documents.formats import pdf
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.sections import page_at, split_sections

LEFT = [
    "The river rose through the night and",
    "covered the lower fields, where the",
    "barley had only just been sown by a",
    "farmer who had come that spring and",
    "knew nothing of the floods that the",
]
RIGHT = [
    "valley gets in most years, or of the",
    "marks cut in the wall of the old mill",
    "to show how high the water came in",
    "each of the winters that the miller",
    "and his father could still remember.",
]
PROSE = " ".join(LEFT + RIGHT)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.pdf"


@pytest.fixture
def canvas(path):
    return Canvas(str(path), pagesize=(600, 800))


def draw(canvas, lines, x=70, y=700, size=10, font="Helvetica"):
    canvas.setFont(font, size)
    for index, line in enumerate(lines):
        canvas.drawString(x, y - 12 * index, line)


def read(canvas, path):
    canvas.save()
    return pdf.read(path, "id")


@pytest.mark.parametrize("order", ["left first", "right first", "across", "staggered"])
def test_columns_are_read_in_order_however_they_were_drawn(canvas, path, order):
    drop = 7 if order == "staggered" else 0
    left = [(70, 700 - 12 * row, line) for row, line in enumerate(LEFT)]
    right = [(260, 700 - drop - 12 * row, line) for row, line in enumerate(RIGHT)]
    across = [line for pair in zip(left, right, strict=True) for line in pair]
    for x, y, line in {"left first": left + right, "right first": right + left}.get(order, across):
        draw(canvas, [line], x, y)
    draw(canvas, ["The Great Flood of the Lower Valley"], y=740, size=18)
    document = read(canvas, path)
    assert document.title == "The Great Flood of the Lower Valley"
    assert document.text == f"{document.title}\n\n{PROSE}"


def test_table_rows_stay_together(canvas, path):
    rows = [[f"Pump of the type {n}", f"Made in plant number {n}", f"{n}00"] for n in range(1, 7)]
    for index, row in enumerate(rows):
        for column, cell in enumerate(row):
            draw(canvas, [cell], 70 + 170 * column, 600 - 20 * index)
    assert read(canvas, path).text.splitlines() == [" | ".join(row) for row in rows]


def test_hyphens(canvas, path):
    lines = ["A load-bearing wall needs inspec-", "tion, as does every other load-"]
    draw(canvas, [*lines, "bearing part that was built in Anglo-", "Saxon times."])
    assert read(canvas, path).text == (
        "A load-bearing wall needs inspection, as does every other load-bearing part that was "
        "built in Anglo-Saxon times."
    )


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 2", "Acme Ltd, sheet {}, draft"])
def test_a_sentence_runs_on_past_headers_and_footers(canvas, path, footer):
    for number, lines in enumerate([LEFT, RIGHT], 1):
        draw(canvas, ["Annual report"], y=770)
        draw(canvas, lines)
        draw(canvas, [footer.format(number)], 280, 30)
        canvas.showPage()
    document = read(canvas, path)
    said_once = "Annual report\n\n" + "Acme Ltd, draft\n\n" * ("Acme" in footer)
    assert document.text == said_once + PROSE
    assert document.page_starts == (0, document.text.index("valley"))


def test_short_pages_that_resemble_each_other_lose_nothing(canvas, path):
    pages = [[f"Order {n} was shipped.", f"It weighed {n} kg."] for n in range(1, 5)]
    for first, second in pages:
        draw(canvas, [first], y=750)
        draw(canvas, [second], y=720)
        canvas.showPage()
    assert read(canvas, path).text.split() == " ".join(map(" ".join, pages)).split()


def test_sections_follow_the_outline(canvas, path):
    for level, title in enumerate(["Rivers", "Floods"]):
        draw(canvas, [f"{level + 1} {title}"], y=730)
        draw(canvas, LEFT + RIGHT)
        canvas.bookmarkPage(title)
        canvas.addOutlineEntry(title, title, level)
        canvas.showPage()
    draw(canvas, LEFT)
    canvas.bookmarkPage("unprinted")
    canvas.addOutlineEntry("Appendix", "unprinted", 0)
    document = read(canvas, path)
    assert [(page_at(document, s.start), s.headings) for s in split_sections(document)] == [
        (1, ("Rivers",)),
        (2, ("Rivers", "Floods")),
        (3, ("Appendix",)),
    ]


def test_without_an_outline_headings_come_from_the_type(canvas, path):
    draw(canvas, ["Rivers"], y=730, size=16)
    draw(canvas, LEFT + RIGHT)
    draw(canvas, ["Floods"], y=560, font="Helvetica-Bold")
    draw(canvas, LEFT + RIGHT, y=545)
    sections = split_sections(read(canvas, path))
    assert [section.headings for section in sections] == [("Rivers",), ("Rivers", "Floods")]


def test_a_page_set_sideways(canvas, path):
    canvas.translate(600, 0)
    canvas.rotate(90)
    draw(canvas, LEFT + RIGHT, y=500)
    assert read(canvas, path).text == PROSE


def test_a_scan_is_refused(canvas, path):
    canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 600, 800)
    with pytest.raises(UnreadableFile, match="scan with no text layer"):
        read(canvas, path)


def test_one_scanned_page_is_noted(canvas, path):
    canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 600, 800)
    canvas.showPage()
    draw(canvas, LEFT)
    document = read(canvas, path)
    assert (page_at(document, 0), document.metadata["pages_without_text"]) == (2, [1])


def test_a_blank_page_is_empty(canvas, path):
    canvas.showPage()
    assert read(canvas, path).text == ""


def test_only_a_password_to_open_is_an_obstacle(path):
    def protected(password):
        canvas = Canvas(str(path), encrypt=StandardEncryption(password, "owner", canModify=0))
        draw(canvas, ["Terms"])
        return read(canvas, path)

    assert protected("").text == "Terms"
    with pytest.raises(UnreadableFile, match="password"):
        protected("secret")


def test_a_half_copied_file(canvas, path):
    draw(canvas, LEFT)
    content = canvas.getpdfdata()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(UnreadableFile, match="half copied"):
        pdf.read(path, "id")


def test_pages_are_limited(canvas, path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    canvas.showPage()
    canvas.showPage()
    with pytest.raises(UnreadableFile, match="2 pages is over the limit"):
        read(canvas, path)
