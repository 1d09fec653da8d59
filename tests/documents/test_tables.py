"""Tables keep each value in its column, and know their caption and headers."""

import random

import pytest

from latechunk_assets.documents.builder import DocumentBuilder
from latechunk_assets.documents.grid import Cell
from latechunk_assets.documents.limits import UnreadableFile
from latechunk_assets.documents.scripts import Script, join_scripts


def table_of(rows, *above, **options):
    builder = DocumentBuilder()
    for paragraph in above:
        builder.add(paragraph)
    builder.add_table(rows, **options)
    document = builder.build("doc")
    (table,) = document.tables
    return document.text[table.start : table.end].split("\n"), table.header


def test_merged_and_empty_cells_keep_their_columns():
    lines, header = table_of(
        [
            ["Port", "Boat", "Fee"],
            [Cell("North", rows=2), "Tern | Gull", "7"],
            ["", "12"],
            [Cell("Total", columns=2), "19"],
        ]
    )
    assert lines[1:] == [r"North | Tern \| Gull | 7", "North |  | 12", "Total |  | 19"]
    assert header == "Port | Boat | Fee"


def test_a_merged_header_names_each_column_under_it():
    _, header = table_of(
        [
            [Cell("Harbour dues", columns=5)],
            [Cell("Item", rows=2), Cell("Quarter", columns=2), Cell("Year", columns=2)],
            ["2024", "2023", "2024", "2023"],
            ["Fuel", "1", "2", "3", "4"],
        ]
    )
    assert header == "Harbour dues\nItem | Quarter 2024 | Quarter 2023 | Year 2024 | Year 2023"


def test_a_row_of_values_is_a_header_only_if_the_file_says_so():
    rows = [["", ""], ["Rent", "$52"], ["Fuel", "(77)"]]
    assert table_of(rows)[1] == ""
    assert table_of(rows, header_rows=2)[1] == "Rent | $52"


@pytest.mark.parametrize(
    ("above", "caption"),
    [
        (["It rained all year.", "Costs", "(in millions)"], "Costs\n(in millions)\n"),
        (["It rained. " * 20 + "Costs were as follows:"], "Costs were as follows:\n"),
        (["Table 3. Costs. Rent is net."], "Table 3. Costs. Rent is net.\n"),
        (["It rained all year."], ""),
    ],
)
def test_the_caption_is_what_introduces_the_table(above, caption):
    assert table_of([["", "2024"], ["Fuel", "77"]], *above)[1] == caption + "| 2024"


def test_every_value_of_a_random_table_stays_in_its_column():
    chance = random.Random(0)
    for _ in range(200):
        covered, rows = set(), [[f"c{column}" for column in range(6)]]
        for row in range(5):
            rows.append([])
            for column in range(5):
                if (row, column) in covered:
                    continue
                wide = 2 if (row, column + 1) not in covered and chance.random() < 0.3 else 1
                tall = chance.choice([1, 1, 2])
                covered |= {(row + r, column + c) for r in range(tall) for c in range(wide)}
                rows[-1].append(Cell(chance.choice(["", f"c{column}", f"c{column}"]), wide, tall))
        for line in table_of(rows)[0]:
            assert all(cell.strip() in ("", f"c{n}") for n, cell in enumerate(line.split("|")))


def test_spans_cannot_blow_a_small_file_up(monkeypatch):
    monkeypatch.setattr("latechunk_assets.documents.grid.MAX_CELLS", 50_000)
    with pytest.raises(UnreadableFile, match="cells in a table"):
        table_of([[Cell("", 1000, 100_000)] * 20] + [[]] * 100_000)


@pytest.mark.parametrize(
    ("before", "text", "script", "after", "expected"),
    [
        ("10", "6", Script.SUPER, " litres", "10^6 litres"),
        ("10", "−3", Script.SUPER, "m", "10^−3 m"),
        ("x", "n+1", Script.SUPER, ".", "x^(n+1)."),
        ("21", "st", Script.SUPER, " May", "21st May"),
        ("450", "(1)", Script.SUPER, "", "450 [1]"),
        ("built.", "2,3", Script.SUPER, " Then", "built. [2,3] Then"),
        ("Brunel", "2", Script.NOTE, "", "Brunel [2]"),
        ("", "2", Script.NOTE, "See", "[2] See"),
        ("H", "2", Script.SUB, "O", "H2O"),
        ("101", "2", Script.SUB, "", "101_2"),
    ],
)
def test_raised_and_lowered_text_never_changes_a_number(before, text, script, after, expected):
    assert join_scripts([(before, Script.PLAIN), (text, script), (after, Script.PLAIN)]) == expected
