import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Site, prose

from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store.keywords import query_words, searchable, terms

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
# A query, the text that it must find first, and one that is nearly it.
CASES = [
    ("care", "Take care of the boiler.", "A car."),
    ("mining", "Mining began in spring.", "Dining began."),
    ("minutes", "The minutes were read.", "A minuet."),
    ("will", "She left a will.", "A wall."),
    ("WHO", "Advice from the WHO about many long winters.", "Who knows who?"),
    ("C++", "It is all written in C++ these days.", "C, or C#."),
    ("c#", "C, or C#.", "Vitamin C."),
    (HASH, f"Fixed in {HASH}.", f"Fixed in {HASH[:-1]}9."),
    ("достопримечательности", "Главные достопримечательности города.", "Главные улицы."),
    ("Müller", unicodedata.normalize("NFD", "Frau Müller kam."), "Herr Miller kam."),
    (unicodedata.normalize("NFD", "Jürgen"), "Jürgen ging.", "Jorgen ging."),
    ("hyphenation", "Rules of hy\u00adphen\u00adation.", "A dash."),
    ("office", "The o\ufb03ce is shut.", "Off ice."),
    ("2.4.1", "Version 2.4.1 came out after a long wait.", "4.1.2, 4.1.2."),
    ("IT policy", "Our IT policy covers laptops and phones.", "Leave policy: it is a policy."),
    ("ISO9001", "Certified to ISO 9001.", "Certified to ISO 9002."),
    ("Friday", "The van comes on Friday.", "The van comes on Monday."),
]


@pytest.fixture(scope="module")
def searcher(tmp_path_factory, tiny_model):
    site = Site(tmp_path_factory.mktemp("keywords"), tiny_model)
    texts = {text for _, *pair in CASES for text in pair} | {prose(it) for it in range(20)}
    site.write_rows("rows.jsonl", [{"_id": at, "text": it} for at, it in enumerate(sorted(texts))])
    site.write("Filings/AcmeCorp_2019_10K.txt", prose(30))
    site.update()
    return Searcher(site.project)


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_the_one_chunk_with_a_word_or_code_comes_first(searcher, mode):
    replies = list(searcher.search([query for query, _, _ in CASES], SearchOptions(1, mode)))
    assert [hits[0].text for hits in replies] == [text for _, text, _ in CASES]
    assert not any(hits.weak for hits in replies)


@pytest.mark.parametrize("query", ["acme", "AcmeCorp 2019", "filings"])
def test_a_file_is_found_by_its_name_and_folders(searcher, query):
    [hits] = searcher.search([query], SearchOptions(mode="keyword"))
    assert {hit.doc_id for hit in hits} == {"Filings/AcmeCorp_2019_10K.txt"}


def test_a_keyword_reply_that_has_only_the_common_words_is_weak(searcher):
    [hits] = searcher.search(["the orbital period of Neptune"], SearchOptions(mode="keyword"))
    assert hits
    assert hits.weak


@given(st.text("aZIT19.-+#_/ é防\n", max_size=30))
def test_a_text_has_every_word_of_itself(text):
    assert {word.term for word in query_words(text)} <= terms(searchable(text))
