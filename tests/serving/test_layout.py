import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latechunk import Document, StoredChunk
from latechunk_assets.serve.blocks import plain
from latechunk_assets.serve.layout import chunk_blocks, document_blocks
from latechunk_assets.serve.matching_words import MatchingWords

NO_WORDS = MatchingWords("", "English")


def blocks_of(text, path="a.md", header="", headings=()):
    chunk = StoredChunk(path, 0, len(text), text, None, list(headings), "", table_header=header)
    return chunk_blocks(chunk, path, NO_WORDS)


def grid(table):
    return [list(map(plain, row)) for row in (table.header, *table.rows)]


def test_markdown_loses_its_marks_and_other_text_keeps_them():
    text = "## Kit\n**Warm**\n[socks](x)\n\n1. Rope\n   - Spare\n> Said\n> so\n```\n# a\n\n*b*\n```"
    assert [(it.kind, it.label, plain(it.runs)) for it in blocks_of(text, headings=["Kit"])] == [
        ("paragraph", "", "Warm socks"),
        ("item", "1.", "Rope"),
        ("item", "•", "Spare"),
        ("quote", "", "Said so"),
        ("code", "", "# a\n\n*b*"),
    ]
    [block] = blocks_of("## 2 ** 8 | x\nand **y**", "a.txt")
    assert plain(block.runs) == "## 2 ** 8 | x\nand **y**"


@pytest.mark.parametrize("above", ["", "In $\n\n| Quarter\nItem | 2023 | 2024\n"])
def test_rows_stand_under_their_columns_whole_names(above):
    header = "In $\nItem | Quarter 2023 | Quarter 2024"
    blocks = blocks_of(f"{above}Costs\nFuel |  | 77\n| 1 \\| 2", "a.pdf", header)
    assert [plain(it.runs) for it in blocks if it.runs] == ["In $"]
    assert grid(blocks[-1]) == [
        ["Item", "Quarter 2023", "Quarter 2024"],
        ["Costs"],
        ["Fuel", "", "77"],
        ["", "1 | 2"],
    ]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("Who pays for shipping?", "Who shipped it, and will pay?", ["shipped", "pay"]),
        ("the who", "The Who", ["The", "Who"]),
        ("müller 2.4.1", "Mu\u0308ller has 4.1.2 and 2.4.1.", ["Mu\u0308ller", "2.4.1"]),
        ("防守排名", "黑豹队的防守在联赛中排名第六。", ["防守", "排名"]),
    ],
)
def test_the_words_of_the_query_are_found_in_any_form(query, text, marked):
    pieces = list(MatchingWords(query, "English").split(text))
    assert [piece for piece, is_word in pieces if is_word] == marked
    assert "".join(piece for piece, _ in pieces) == text


PIECES = ["w", "w ", "\n", "\n\n", " | ", "|", "- ", "## ", "**", "> ", "---", "`", "  "]


@given(
    st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["a.md", "a.pdf"]), st.data()
)
def test_no_word_is_lost_or_repeated_wherever_the_hit_and_the_pages_fall(text, path, data):
    text = text.replace("```", "")  # What follows a fence names a language, and is not shown.
    start, end, page = (data.draw(st.integers(0, len(text))) for _ in range(3))
    document = Document(path, text, page_starts=(0, page))
    blocks = document_blocks(document, path, NO_WORDS, range(len(text)), range(start, end))
    runs = [
        run
        for it in blocks
        for row in ([it.runs], it.header, *it.rows)
        for cell in row
        for run in cell
    ]
    assert plain(runs).count("w") == text.count("w")
    found = [run for run in runs if "hit" in run.styles]
    assert plain(found).count("w") >= text[start:end].count("w")


def test_the_terminal_shows_tables_in_columns_and_lists_as_lists(office):
    printed = office.run("search", "socks Eiger Hull late", "--mode", "keyword").stdout
    assert "   Bring warm socks:\n   • Two ropes\n     • One spare\n" in printed
    names, row = (re.search(rf"^ +{it} .*\d", printed, re.M)[0] for it in ("Site", "Hull"))
    assert (names.split(), row.split()) == (["Site", "2023", "2024"], ["Hull", "7"])
    assert len(names) == len(row)
    assert ", in rows.jsonl" in printed
