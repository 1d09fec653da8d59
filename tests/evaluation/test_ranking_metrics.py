from math import log2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.evaluation.labels import Labels, Span
from latechunk_assets.evaluation.metrics import Passage, relevant_chunks, score_rankings


def chunk(doc_id, start, end):
    return Passage(f"{doc_id} {start}-{end}", doc_id, start, end, "")


def labelled(span):
    return Labels({"q": "?"}, {"q": {span.doc_id: 1}}, {"q": [span]}, [])


def of_query(scores):
    return {metric: by_query["q"] for metric, by_query in scores.items()}


A = [chunk("a", start, start + 100) for start in range(0, 1500, 100)]
B = [chunk("b", 0, 100), chunk("b", 100, 200)]


def test_a_document_ranks_by_its_best_chunk():
    scores = score_rankings(labelled(Span("b", 120, 130)), A + B, {"q": A + B})

    assert of_query(scores["document"]) == pytest.approx(
        {"ndcg@10": 1 / log2(3), "recall@10": 1, "mrr": 1 / 2, "missed": 0}
    )
    assert of_query(scores["passage"]) == pytest.approx(
        {"ndcg@10": 0, "recall@10": 0, "mrr": 1 / 17, "missed": 1}
    )


def test_grades_weigh_documents_and_no_spans_means_no_passage_level():
    labels = Labels({"q": "?"}, {"q": {"a": 1, "b": 3}}, {}, [])

    scores = score_rankings(labels, A + B, {"q": A + B})

    assert list(scores) == ["document"]
    assert scores["document"]["ndcg@10"]["q"] == pytest.approx(
        (1 + 3 / log2(3)) / (3 + 1 / log2(3))
    )


def test_an_empty_ranking_scores_zero_and_an_absent_one_is_not_scored():
    labels = Labels({"q": "?", "r": "?"}, {"q": {"a": 1}, "r": {"a": 1}}, {}, [])

    assert score_rankings(labels, A, {"q": []})["document"] == {
        "ndcg@10": {"q": 0},
        "recall@10": {"q": 0},
        "mrr": {"q": 0},
        "missed": {"q": 1},
    }


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [(70, 229, [0, 1]), (71, 230, [1, 2]), (97, 107, [0, 1]), (98, 108, [1])],
)
def test_a_chunk_is_relevant_from_30_percent_of_the_shorter(start, end, expected):
    relevant = relevant_chunks(labelled(Span("a", start, end)), A + B)

    assert relevant == {"q": {A[index].chunk_id for index in expected}}


def test_a_span_that_no_chunk_shares_enough_of_counts_the_closest():
    chunks = [chunk("a", 0, 100), chunk("a", 200, 300)]

    assert relevant_chunks(labelled(Span("a", 95, 210)), chunks) == {"q": {"a 200-300"}}


stretches = st.tuples(st.integers(0, 60), st.integers(1, 40)).map(lambda s: (s[0], s[0] + s[1]))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(stretches, min_size=1, max_size=12, unique=True), stretches)
def test_relevance_follows_its_definition_when_chunks_overlap(edges, answer):
    shared = {edge: len(set(range(*edge)) & set(range(*answer))) for edge in edges}
    enough = {e for e in edges if 10 * shared[e] >= 3 * min(len(range(*e)), len(range(*answer)))}
    chunks = [chunk("a", *edge) for edge in edges]

    ids = relevant_chunks(labelled(Span("a", *answer)), chunks).get("q", set())

    found = {(c.start, c.end) for c in chunks if c.chunk_id in ids}
    if enough or not any(shared.values()):
        assert found == enough
    else:
        assert [shared[edge] for edge in found] == [max(shared.values())]
