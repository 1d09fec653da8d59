import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Site, prose

from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.fusion import fuse
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher

MODES = ["dense", "keyword", "hybrid"]
ODD_ID = 'it\'s "odd"\\ OR 1=1'


@pytest.fixture(scope="module")
def library(tmp_path_factory, tiny_model):
    site = Site(tmp_path_factory.mktemp("library") / "a [b] c#%20é", tiny_model)
    site.set(chunker={"max_tokens": 32})
    site.write("notes/long.md", f"# Diary\n\n{prose(0)}\n\nA zebra came by.\n\n{prose(1)}")
    site.write("de.txt", "Die Häuser stehen an der Straße.")
    site.write("zh.txt", "黑豹队的防守在联赛中排名第六。")
    site.write("zh2.txt", "夏季剧院位于附近的花园。")
    rows = [
        {"_id": ODD_ID, "text": "One zebra.", "metadata": {"year": 2024, "tags": ["a", "b"]}},
        {"_id": "plain", "text": "Another zebra.", "metadata": {"year": 2023}},
    ]
    site.write_rows("rows.jsonl", rows)
    site.update()
    return site


@pytest.fixture(scope="module")
def searcher(library):
    return Searcher(library.project)


@pytest.mark.parametrize("mode", MODES)
def test_hits_are_best_first_and_point_into_their_document(library, mode):
    hits = library.search("harbour zebra", mode, k=5, paths=("*.md",))
    text = (library.docs / "notes/long.md").read_text()
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [hit.text for hit in hits] == [text[hit.start : hit.end] for hit in hits]
    assert hits[0].headings == ["Diary"]


def test_dense_scores_are_cosines_with_the_exported_vectors(library, searcher):
    query = searcher.embedder.queries(["zebra"])[0].vector
    cosines = sorted((np.dot(row["vector"], query) for row in library.exported()), reverse=True)
    scores = [hit.score for hit in library.search("zebra", "dense", k=5)]
    assert scores == pytest.approx(cosines[:5], abs=1e-5)


@pytest.mark.parametrize(("query", "doc_id"), [("防守排名", "zh.txt"), ("HÄUSER", "de.txt")])
def test_keywords_in_other_languages(library, query, doc_id):
    assert library.found(query) == {doc_id}


def test_the_language_chooses_the_stems(site):
    site.write("de.txt", "Die Kinder spielen.")
    site.set(search={"language": "German"})
    site.update()
    assert site.found("Kindern") == {"de.txt"}


@settings(max_examples=40)
@given(st.text(min_size=1).filter(str.strip) | st.sampled_from(['"a zebra"', "a AND (", "'", "*"]))
def test_any_query_is_only_text(searcher, query):
    assert len(next(searcher.search([query], SearchOptions(k=3)))) == 3


@pytest.mark.parametrize("mode", MODES)
def test_filters(library, mode):
    assert library.found("zebra", mode=mode, where={"year": "2024", "tags": "b"}) == {ODD_ID}
    assert library.found("zebra", mode=mode, paths=("notes/",)) == {"notes/long.md"}
    assert library.found("zebra", mode=mode, paths=("notes/",), where={"year": "2024"}) == set()


def test_neighbours_are_the_chunks_on_either_side(library):
    [hit] = library.search("zebra", paths=("notes",), neighbours=2)
    ids = [row["chunk_id"] for row in library.exported() if row["doc_id"] == hit.doc_id]
    place = ids.index(hit.chunk_id)
    assert [it.chunk_id for it in (*hit.before, hit, *hit.after)] == ids[place - 2 : place + 3]


def test_the_catalog_opens_in_a_folder_with_an_odd_name(library):
    assert library.json("sql", "SELECT count(*) n FROM documents") == [{"n": 6}]


def test_matryoshka_truncation_encodes_nothing_again(site):
    site.write("a.txt", prose(0))
    site.set(model={"matryoshka": [16]})
    site.update()
    full = np.array(site.exported()[0]["vector"][:16])
    site.set(embedding={"dimensions": 16})
    assert site.update() == 0
    assert site.exported()[0]["vector"] == pytest.approx(full / np.linalg.norm(full), abs=1e-6)
    assert site.search("harbour", "hybrid")
    site.set(embedding={"dimensions": 20})
    assert "[16, 32]" in site.run("index", status=2).stderr


def test_fusion_keeps_a_clear_lead_that_ranks_would_lose():
    cosines, bm25 = np.array([0.80, 0.79, 0.5]), np.array([1.0, 20.0, 0.0])
    assert fuse(cosines, bm25).argmax() == 1


@pytest.mark.parametrize("query", ["", " ", "a" * 10_001])
def test_an_empty_or_endless_query_is_refused(library, query):
    with pytest.raises(UsageError):
        library.search(query)
