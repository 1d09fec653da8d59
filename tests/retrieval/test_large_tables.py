"""A table with a vector index, which here counts as large from 300 rows."""

from dataclasses import replace

import numpy as np
import pytest
from support import prose

from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher
from latechunk_assets.store import lance_table


def indexed_columns(site):
    project = site.project
    table = lance_table.open_version(project.state, project.generations.live().vectors)
    return {index.columns[0] for index in table.list_indices()}


@pytest.fixture
def large(site, monkeypatch):
    monkeypatch.setattr(lance_table, "LARGE_TABLE_ROWS", 300)
    monkeypatch.setattr(lance_table, "UNINDEXED_WRITES", 2)
    site.write_rows("rows.jsonl", [{"_id": str(it), "text": prose(it, 1)} for it in range(400)])
    site.write("a.txt", "Zebra.")
    site.update()
    assert indexed_columns(site) == {"keywords", "vector", "doc_id"}
    return site


def test_the_index_finds_the_nearest_chunks_with_their_true_cosines(large):
    rows, searcher = large.exported(), Searcher(large.project)
    vectors = np.array([row["vector"] for row in rows], np.float32)
    [query] = searcher.embedder.queries(["any"])
    queries = [replace(query, vector=vector) for vector in vectors[:20]]
    found = searcher.search(queries, SearchOptions(mode="dense"))
    for query, hits in zip(vectors, found, strict=False):
        expected = np.sort(vectors @ query)[:-11:-1]
        assert [hit.score for hit in hits] == pytest.approx(expected, abs=1e-4)
    assert large.found("harbour", mode="dense", paths=["a.txt"]) == {"a.txt"}


@pytest.mark.parametrize("mode", ["hybrid", "dense", "keyword"])
def test_filters_of_any_breadth_hold_and_leave_enough_hits(large, mode):
    searcher, rng = Searcher(large.project), np.random.default_rng(0)
    for size in (15, 100, 390):
        allowed = frozenset(map(str, rng.choice(400, size, replace=False)))
        [hits] = searcher.search(["harbour crane ledger"], SearchOptions(5, mode, doc_ids=allowed))
        assert len(hits) == 5
        assert {hit.doc_id for hit in hits} <= allowed


def test_each_generation_has_its_own_text_before_and_after_the_indices_catch_up(large, tmp_path):
    readers = {"Zebra.": Searcher(large.project)}
    for text in ("Okapi.", "Tapir.", "Gibbon.", "Marmot."):
        large.write("a.txt", text)
        large.update()
        readers[text] = Searcher(large.project)
    for text, reader in readers.items():
        for mode in ("keyword", "dense"):
            options = SearchOptions(1_000, mode)
            [hits] = reader.search([" ".join(readers)], options)
            assert [hit.text for hit in hits if hit.doc_id == "a.txt"] == [text]
    large.run("doctor")
    large.assert_equals_rebuild(tmp_path / "fresh")


def test_a_table_that_shrinks_is_searched_exactly_again(large):
    (large.docs / "rows.jsonl").unlink()
    large.update(allow_shrink=True)
    assert indexed_columns(large) == {"keywords"}
    assert large.found("zebra", mode="hybrid") == {"a.txt"}
