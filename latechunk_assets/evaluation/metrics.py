"""Score rankings against labels, by document and by passage. trec_eval does the arithmetic."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import ir_measures

from latechunk_assets.evaluation.labels import Labels, Span
from latechunk_assets.evaluation.results import NDCG

Scores = dict[str, dict[str, dict[str, float]]]
"""Level ("document" or "passage"), then metric, then query id."""

MEASURES = {
    ir_measures.nDCG @ 10: NDCG,
    ir_measures.R @ 10: "recall@10",
    ir_measures.RR: "mrr",
}
MIN_SHARED_PERCENT = 30


@dataclass(frozen=True, slots=True)
class Passage:
    chunk_id: str
    doc_id: str
    start: int
    end: int
    text: str


def score_rankings(
    labels: Labels, chunks: Sequence[Passage], rankings: Mapping[str, Sequence[Passage]]
) -> Scores:
    """Score each ranked query at every level that it has labels for."""
    ranked_documents = {query: [hit.doc_id for hit in hits] for query, hits in rankings.items()}
    scores = {"document": _score(labels.documents, ranked_documents)}
    if relevant := relevant_chunks(labels, chunks):
        ranked_chunks = {query: [hit.chunk_id for hit in hits] for query, hits in rankings.items()}
        grades = {query: dict.fromkeys(chunk_ids, 1) for query, chunk_ids in relevant.items()}
        scores["passage"] = _score(grades, ranked_chunks)
    return scores


def relevant_chunks(labels: Labels, chunks: Sequence[Passage]) -> dict[str, set[str]]:
    """The ids of the chunks that answer each query, for the queries that have some."""
    labelled = {span.doc_id for spans in labels.spans.values() for span in spans}
    by_document = defaultdict(list)
    for chunk in chunks:
        if chunk.doc_id in labelled:
            by_document[chunk.doc_id].append(chunk)
    documents = {doc_id: _ChunkedDocument(by_document[doc_id]) for doc_id in labelled}
    relevant = {
        query: {chunk.chunk_id for span in spans for chunk in documents[span.doc_id].answers(span)}
        for query, spans in labels.spans.items()
    }
    return {query: chunk_ids for query, chunk_ids in relevant.items() if chunk_ids}


class _ChunkedDocument:
    def __init__(self, chunks: Iterable[Passage]) -> None:
        self._chunks = sorted(chunks, key=lambda chunk: (chunk.start, chunk.end))
        self._starts = [chunk.start for chunk in self._chunks]
        # Chunks may overlap, so their ends need not be in order. The furthest end so far is.
        self._reaches = list(accumulate((chunk.end for chunk in self._chunks), max))

    def answers(self, span: Span) -> list[Passage]:
        """The chunks that share enough with `span`, or else the one that shares most."""

        def shared(chunk: Passage) -> int:
            return min(chunk.end, span.end) - max(chunk.start, span.start)

        def shares_enough(chunk: Passage) -> bool:
            shorter = min(chunk.end - chunk.start, span.end - span.start)
            return 100 * shared(chunk) >= MIN_SHARED_PERCENT * shorter

        first, stop = bisect_right(self._reaches, span.start), bisect_left(self._starts, span.end)
        nearby = self._chunks[first:stop]
        return list(filter(shares_enough, nearby)) or sorted(nearby, key=shared, reverse=True)[:1]


def _score(
    grades: Mapping[str, Mapping[str, int]], rankings: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, float]]:
    queries = [query for query in rankings if query in grades]
    # trec_eval is C: it gets plain numbers for ids, whatever characters the real ones hold.
    aliases: dict[str, str] = defaultdict(lambda: str(len(aliases)))
    qrels, run = {}, {}
    for number, query in enumerate(queries):
        qrels[str(number)] = {aliases[id_]: grade for id_, grade in grades[query].items()}
        best_first = dict.fromkeys(rankings[query])
        run[str(number)] = {aliases[id_]: -float(rank) for rank, id_ in enumerate(best_first)}

    scores = {metric: dict.fromkeys(queries, 0.0) for metric in MEASURES.values()}
    for result in ir_measures.pytrec_eval.iter_calc(list(MEASURES), qrels, run):
        scores[MEASURES[result.measure]][queries[int(result.query_id)]] = result.value
    scores["missed"] = {query: float(recall == 0) for query, recall in scores["recall@10"].items()}
    return scores
