import random
from dataclasses import replace
from math import log2
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latechunk_assets.evaluation.labels import Labels, Span
from latechunk_assets.evaluation.metrics import Judge, Passage


def score_rankings(labels, chunks, rankings):
    return Judge(labels, chunks).score(rankings)


def relevant_chunks(labels, chunks):
    [span] = labels.spans["q"]
    return {"q": {it.chunk_id for it in Judge(labels, chunks).chunks_of(span)}}


def chunk(doc_id, start, end):
    return Passage(f"{doc_id} {start}-{end}", doc_id, start, end, "", tokens=end - start)


def labelled(span):
    return Labels({"q": "?"}, {"q": {span.doc_id: 1}}, {"q": [span]}, [])


def of_query(scores):
    return {metric: by_query["q"] for metric, by_query in scores.items() if metric != "coverage"}


A = [chunk("a", start, start + 100) for start in range(0, 1500, 100)]
B = [chunk("b", 0, 100), chunk("b", 100, 200)]


def test_a_document_ranks_by_its_best_chunk():
    scores = score_rankings(labelled(Span("b", 120, 130)), A + B, {"q": A + B})

    assert of_query(scores["document"]) == pytest.approx(
        {"ndcg@10": 1 / log2(3), "recall@10": 1, "mrr": 1 / 2, "success@5": 1, "missed": 0}
    )
    assert of_query(scores["passage"]) == pytest.approx(
        {"ndcg@10": 0, "recall@10": 0, "mrr": 1 / 17, "success@5": 0, "missed": 1}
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
        "success@5": {"q": 0},
        "missed": {"q": 1},
        "coverage": {"q": 0},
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


@given(st.lists(st.integers(0, 3), min_size=14, max_size=14).filter(any), st.randoms())
def test_the_figures_are_trec_evals(grades, rng):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    grades = {str(number): grade for number, grade in enumerate(grades) if grade}
    chunks = [chunk(str(number), 0, 9) for number in range(20)]
    hits = rng.sample(chunks, rng.randint(1, 20))
    names = {"ndcg@10": "ndcg_cut_10", "recall@10": "recall_10", "mrr": "recip_rank"}
    names["success@5"] = "success_5"
    run = {"q": {hit.doc_id: -float(rank) for rank, hit in enumerate(hits)}}

    ours = score_rankings(Labels({"q": "?"}, {"q": grades}, {}, []), chunks, {"q": hits})
    theirs = pytrec_eval.RelevanceEvaluator({"q": grades}, set(names.values())).evaluate(run)["q"]

    for name, their_name in names.items():
        assert ours["document"][name]["q"] == pytest.approx(theirs[their_name])


@pytest.mark.parametrize(("first", "rank"), [(0, 2), (1, 1), (4, 1), (5, 7)])
def test_a_page_is_found_once_by_any_hit_that_reaches_it(first, rank):
    hits = [A[first], *([] if first < 5 else A[10:]), A[2], A[3]]

    scores = score_rankings(labelled(Span("a", 199, 401, page=2)), A, {"q": hits})

    assert of_query(scores["passage"]) == pytest.approx(
        {"ndcg@10": 1 / log2(rank + 1), "recall@10": 1, "mrr": 1 / rank, "missed": 0}
        | {"success@5": int(rank <= 5)}
    )


def test_a_page_without_text_is_missed():
    scores = score_rankings(labelled(Span("a", 50, 50, page=2)), A, {"q": A})

    assert scores["passage"]["missed"] == {"q": 1}


@pytest.mark.parametrize("named", [["b"], ["c"], ["b", "c"]])
def test_a_hit_stands_for_its_copies(named):
    spans = [Span(doc_id, 120, 130) for doc_id in named]
    labels = Labels({"q": "?"}, {"q": dict.fromkeys(named, 1)}, {"q": spans}, [])
    copy = [replace(it, doc_id="c", chunk_id=f"copy of {it.chunk_id}") for it in B]

    scores = score_rankings(labels, A + B + copy, {"q": [replace(B[1], copies=("c",)), *A]})

    for level in ("passage", "document"):
        assert scores[level]["ndcg@10"] == scores[level]["recall@10"] == {"q": 1}
    assert scores["passage"]["coverage"] == {"q": 1}


def test_coverage_counts_the_answer_within_each_budget_of_tokens():
    labels = Labels({"q": "?"}, {"q": {"a": 1}}, {"q": [Span("a", 250, 350)] * 2}, [])

    scores = score_rankings(labels, A, {"q": [A[0], A[1], A[2], *A[4:8], A[3]]})

    # Half of it is in the third hit, of which 56% fits in 256 tokens. The rest is in the eighth.
    assert scores["passage"]["coverage"]["q"] == pytest.approx(fmean([0.5 * 0.56, 0.5, 1]))


def test_by_luck_larger_chunks_score_more_ndcg_but_no_more_coverage():
    rng = random.Random(0)
    starts = {str(number): rng.randrange(4_000) for number in range(2_000)}
    spans = {query: [Span("a", start, start + 40)] for query, start in starts.items()}
    labels = Labels(dict.fromkeys(spans, "?"), {query: {"a": 1} for query in spans}, spans, [])

    def by_luck(size):
        chunks = [chunk("a", start, start + size) for start in range(0, 4_096, size)]
        rankings = {query: rng.sample(chunks, 16) for query in spans}
        scores = score_rankings(labels, chunks, rankings)["passage"]
        return fmean(scores["ndcg@10"].values()), fmean(scores["coverage"].values())

    (small_ndcg, small_coverage), (large_ndcg, large_coverage) = by_luck(64), by_luck(256)

    assert large_ndcg > small_ndcg + 0.15
    assert large_coverage == pytest.approx(small_coverage, abs=0.02)
