import random
from itertools import product

import pytest
from pdf_pages import BOLD, LEFT, PROSE, RIGHT, Sheet, rows_of
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from latechunk_assets.documents.formats import pdf
from latechunk_assets.documents.formats.pdf.assembly import assemble
from latechunk_assets.documents.formats.pdf.page import Page, Span

COSTS = [
    ["Item", "2023", "2024"],
    ["Dredging", "1,204", "(310)"],
    ["Fuel", "", "77"],
    ["Rent", "52"],
]
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
LINES = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path / "file.pdf")


def typeset(tmp_path, *tables):
    SimpleDocTemplate(str(tmp_path / "file.pdf")).build(list(tables))
    return pdf.read(tmp_path / "file.pdf", "id")


def without_trailing_blanks(row):
    return row[: max(at for at, cell in enumerate(row, 1) if cell)]


@pytest.mark.parametrize("seed", range(40))
def test_every_value_stays_in_its_column(tmp_path, seed):
    chance = random.Random(seed)
    width, align = chance.randint(2, 6), chance.choice(["LEFT", "CENTER", "RIGHT"])

    def figure():
        number = chance.choice(["{:,}", "({:,})", "{}.5%", "${:,}"])
        return number.format(chance.randrange(10 ** chance.randint(1, 5)))

    rows = [["Item", *(f"FY {2018 + at}" for at in range(width))]]
    for name in chance.sample(["Fuel", "Rent", "Dredging", "Pilot fees", "Wages", "Tax"], 5):
        kept = chance.sample(range(width), chance.randint(1, width))
        rows.append([name, *(figure() if at in kept else "" for at in range(width))])
    style = [("ALIGN", (1, 0), (-1, -1), align), *chance.choice([[], GRID, LINES])]
    document = typeset(tmp_path, Table(rows, [70] + [62] * width, style=style))
    assert rows_of(document) == list(map(without_trailing_blanks, rows))


def test_a_table_comes_with_its_caption_and_units(sheet):
    sheet.write(LEFT + RIGHT, y=780)
    sheet.write(["Harbour costs", "(in thousands)"], y=620, font=BOLD)
    sheet.table(COSTS, y=580)
    document = sheet.read()
    assert rows_of(document) == COSTS
    assert document.tables[0].header == "Harbour costs (in thousands)\nItem | 2023 | 2024"


@pytest.mark.parametrize("ruled", [False, True])
def test_a_period_names_each_column_below_it_wherever_it_was_drawn(sheet, ruled):
    rows = [["", "2022", "2021", "2022", "2021"], ["EPS", "1.33", "1.77", "6.73", "7.81"]]
    sheet.table([*rows, ["Tax", "681", "100", "3,784", "1,898"]], edges=(260, 340, 440, 520))
    sheet.write(["See the notes below."], y=560)
    for period, x in (("Fourth Quarter", 288), ("Full Year", 468)):
        sheet.centre(period, x, 668)
        if ruled:
            sheet.line(x - 60, 663, x + 60, 663)
    document = sheet.read()
    names = ["Fourth Quarter 2022", "Fourth Quarter 2021", "Full Year 2022", "Full Year 2021"]
    assert rows_of(document)[0] == ["", *names]
    assert document.text.endswith("1,898\n\nSee the notes below.")


def test_signs_join_their_figures_and_labels_their_second_lines(sheet):
    rows = [["", "2023", "2024"], ["Sales", "900", "950"], ["Costs:"], ["Purchases of ropes and"]]
    sheet.table([*rows, ["other gear", "(12", "40"]])
    sheet.write(["$"], 270, 634)
    sheet.write(["$"], 340, 634)
    sheet.write([")"], 333, 586)
    assert rows_of(sheet.read())[1:] == [
        ["Sales", "$ 900", "$ 950"],
        ["Costs:"],
        ["Purchases of ropes and other gear", "(12)", "40"],
    ]


@pytest.mark.parametrize("style", [GRID, LINES, []])
@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
def test_cells_of_prose_wrap_within_their_row(tmp_path, style, valign):
    rows = [
        ["Risk", "What happens", "Owner"],
        ["Flood", " ".join(LEFT[:3]), "Miller"],
        ["Drought", "The wheel stands still", "Farmer"],
        ["Frost", "Ice covers " + " ".join(RIGHT[1:3]), "Warden"],
    ]
    cells = [[Paragraph(cell, getSampleStyleSheet()["Normal"]) for cell in row] for row in rows]
    table = Table(cells, [80, 200, 80], style=[*style, ("VALIGN", (0, 0), (-1, -1), valign)])
    assert rows_of(typeset(tmp_path, table)) == rows


@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("values", [["12.5", "80"], ["Short", "Waived"]])
def test_a_long_table_has_its_header_on_every_page(tmp_path, repeated, values):
    boats = map("".join, product(["Sea", "Sun", "Sky", "Bay"], "abcdef", "uvwxy"))
    rows = [["Berth", "Length", "Fee"]] + [[boat, *values] for boat in boats]
    document = typeset(tmp_path, Table(rows, 100, 22, repeatRows=repeated))
    assert len(document.tables) == len(document.page_starts) > 3
    assert {table.header for table in document.tables} == {"Berth | Length | Fee"}
    assert all(" | ".join(row) in document.text for row in rows)


def test_a_caption_may_stand_below(sheet):
    sheet.table(COSTS)
    sheet.write(["Table 2: Costs of the harbour."], y=575)
    sheet.write(LEFT + RIGHT, y=540)
    assert sheet.read().tables[0].header == "Table 2: Costs of the harbour.\nItem | 2023 | 2024"


def test_a_second_header_begins_a_second_table(sheet):
    sheet.table(COSTS)
    sheet.table([["Item", "2021", "2022"], *COSTS[1:]], y=570)
    headers = [table.header for table in sheet.read().tables]
    assert headers == ["Item | 2023 | 2024", "Item | 2021 | 2022"]


def test_a_table_beside_a_column_of_prose_takes_none_of_it(sheet):
    sheet.write(LEFT + RIGHT)
    sheet.table(COSTS, y=700, pitch=12, left=300, edges=(430, 530))
    document = sheet.read()
    assert (document.text.startswith(PROSE), rows_of(document)) == (True, COSTS)


def test_tables_side_by_side_stay_apart(sheet):
    sheet.table(COSTS, edges=(190, 250))
    sheet.table(COSTS, left=320, edges=(440, 500))
    document = sheet.read()
    assert rows_of(document, 0) == rows_of(document, 1) == COSTS


def test_a_numbered_list_is_no_table(sheet):
    for at, line in enumerate(LEFT):
        sheet.write([f"{at + 1}."], y=700 - 14 * at)
        sheet.write([line], 110, 700 - 14 * at)
    assert sheet.read().tables == ()


def test_a_table_in_hebrew_begins_on_the_right():
    rows = [["סירה", "נמל", "מחיר"], ["שחף", "חיפה", "מאה"], ["גל", "עכו", "אלף"]]
    spans = [
        Span(cell, 520 - 120 * column - 6 * len(cell), 520 - 120 * column, 200 + 16 * at, 11)
        for at, row in enumerate(rows)
        for column, cell in enumerate(row)
    ]
    assert rows_of(assemble("id", [Page(spans, 800)])) == rows


@pytest.mark.parametrize("seed", range(60))
def test_no_layout_loses_a_word(seed):
    chance = random.Random(seed)
    forms = ["{}", "({})", "$ {}", "Total {}", "cost of {}", "{} rose through the night and"]
    lefts, baseline, spans = sorted(chance.sample(range(20, 560, 60), 4)), 200, []
    for _ in range(12):
        baseline += chance.choice([6, 12, 12, 16, 30])
        size, bold = chance.choice([7, 10, 10, 16]), chance.random() < 0.3
        for left in sorted(chance.sample(lefts, chance.randint(1, 4))):
            text = chance.choice(forms).format(100 + len(spans))
            spans.append(Span(text, left, left + 4 * len(text), baseline, size, bold))
    text = assemble("id", [Page(spans, 800)]).text
    assert [n for n in range(100, 100 + len(spans)) if str(n) not in text] == []


def test_a_grid_has_its_columns_even_where_every_row_merges_some(tmp_path):
    rows = [["Quay", "Goods", "Tonnes", "Dues"], ["East", "Closed", "", "None"]]
    style = [*GRID, ("SPAN", (1, 1), (2, 1)), ("SPAN", (1, 2), (2, 2))]
    table = Table([*rows, ["West", "Silted", "", "Waived"]], 80, style=style)
    between = Paragraph("And next year", getSampleStyleSheet()["Normal"])
    document = typeset(tmp_path, table, between, table)
    assert rows_of(document, 0)[:2] == rows_of(document, 1)[:2] == rows
