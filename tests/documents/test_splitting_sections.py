import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.documents.document import Document, Heading, Section
from latechunk_assets.documents.sections import MAX_SECTION_LENGTH, page_at, split_sections


def pieces(text, **fields):
    return [text[s.start : s.end] for s in split_sections(Document("d", text, **fields))]


def test_a_heading_without_a_body_joins_the_next_section():
    text = "\nBook\nOne\nText.\nTwo\nMore."
    headings = (Heading(1, 1, "Book"), Heading(6, 2, "One"), Heading(16, 2, "Two"))
    assert split_sections(Document("d", text, headings=headings)) == [
        Section(0, 16, ("Book", "One")),
        Section(16, len(text), ("Book", "Two")),
    ]


@settings(derandomize=True, deadline=None)
@given(
    st.text("ab \n", min_size=1, max_size=40),
    st.lists(st.builds(Heading, st.integers(-2, 45), st.integers(0, 4), st.just("h")), max_size=8),
)
def test_sections_tile_the_text_whatever_a_reader_returns(text, headings):
    found = pieces(text, headings=tuple(headings))
    assert "".join(found) == text
    assert all(found)


def test_text_without_headings_is_one_section():
    text = "A paragraph.\n\n" * 7_000
    assert pieces(text) == [text]


def test_an_early_insertion_leaves_later_cuts_alone():
    numbers = random.Random(0)
    text = "".join(f"{numbers.random()} {'word ' * 60}\n\n" for _ in range(3_000))
    before, after = pieces(text), pieces("A new opening paragraph.\n\n" * 20 + text)
    assert len(before) > 9
    assert all(piece.endswith("\n\n") for piece in before)
    assert before[1:] == after[1:]


@pytest.mark.parametrize("unit", ["x", "word ", "句子。", "line\n"])
def test_a_long_text_without_paragraphs_is_still_cut(unit):
    text = unit * (350_000 // len(unit))
    found = pieces(text)
    assert "".join(found) == text
    assert all(len(piece) <= MAX_SECTION_LENGTH and piece.endswith(unit) for piece in found)


def test_pages_are_the_next_best_edges():
    document = Document("d", "word " * 60_000, page_starts=tuple(range(0, 300_000, 3_000)))
    cuts = {section.start for _, section in pairwise(split_sections(document))}
    assert cuts
    assert cuts <= set(document.page_starts)


def test_page_at_passes_over_blank_pages():
    document = Document("d", "one three", page_starts=(0, 4, 4))
    assert [page_at(document, offset) for offset in (0, 3, 4, 8)] == [1, 1, 3, 3]
    assert page_at(Document("d", "text"), 0) is None
