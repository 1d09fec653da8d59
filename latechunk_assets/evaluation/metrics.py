"""Score rankings against labels, by passage and by document."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import log2
from statistics import fmean
from typing import Any

from latechunk_assets.evaluation.labels import Labels, Span
from latechunk_assets.evaluation.results import COVERAGE, NDCG

Scores = dict[str, dict[str, dict[str, float]]]
"""Level ("document" or "passage"), then metric, then query id."""

MIN_SHARED_PERCENT = 30
TOKEN_BUDGETS = (256, 512, 1024)


@dataclass(frozen=True, slots=True)
class Passage:
    chunk_id: str
    doc_id: str
    start: int
    end: int
    text: str
    tokens: int = 1
    copies: tuple[str, ...] = ()
    """As a hit: the documents with the same text, for which it stands too."""

    @property
    def doc_ids(self) -> tuple[str, ...]:
        return (self.doc_id, *self.copies)


class Judge:
    """Knows which of one set of chunks answer each labelled query."""

    def __init__(self, labels: Labels, chunks: Iterable[Passage]) -> None:
        self.labels = labels
        by_document = defaultdict(list)
        for chunk in chunks:
            by_document[chunk.doc_id].append(chunk)
        labelled = {doc_id for grades in labels.documents.values() for doc_id in grades}
        self._documents = {doc_id: _ChunkedText(by_document[doc_id]) for doc_id in labelled}

    def score(self, rankings: Mapping[str, Sequence[Passage]]) -> Scores:
        """Score each ranked query at every level that it has labels for."""
        scores: Scores = {}
        for query, hits in rankings.items():
            for level in ("document", "passage") if query in self.labels.spans else ("document",):
                coverage = {COVERAGE: self._coverage(query, hits, level)}
                for metric, value in (_metrics(*self.gains(query, hits, level)) | coverage).items():
                    scores.setdefault(level, {}).setdefault(metric, {})[query] = value
        return scores

    def gains(self, query: str, hits: Sequence[Passage], level: str) -> tuple[list[int], list[int]]:
        """The grade that each rank earns, and the grades of the answers that none found."""
        if level == "document":
            ranked = {hit.doc_id: hit.doc_ids for hit in hits}
            return _gains(ranked.values(), self.labels.documents[query])
        # Each chunk of a quote is an answer. A page is one answer, in whichever chunk it is found.
        answers_in: dict[tuple[str, int, int], list[object]] = defaultdict(list)
        grades: dict[object, int] = {}
        for span in self.labels.spans[query]:
            chunks = self.chunks_of(span)
            for chunk in chunks:
                answers_in[span.doc_id, chunk.start, chunk.end].append(span if span.page else chunk)
            grades |= dict.fromkeys([span] if span.page or not chunks else chunks, 1)
        found = (
            [it for doc_id in hit.doc_ids for it in answers_in[doc_id, hit.start, hit.end]]
            for hit in hits
        )
        return _gains(found, grades)

    def touching(self, span: Span) -> list[Passage]:
        return self._documents[span.doc_id].touching(span)

    def chunks_of(self, span: Span) -> list[Passage]:
        """Those on a page. For a quote, those that share enough, or else the one with most."""
        touching = self.touching(span)
        if span.page:
            return touching

        def shares_enough(chunk: Passage) -> bool:
            shorter = min(chunk.end - chunk.start, span.end - span.start)
            return 100 * _shared(chunk, span) >= MIN_SHARED_PERCENT * shorter

        closest = sorted(touching, key=lambda chunk: -_shared(chunk, span))[:1]
        return list(filter(shares_enough, touching)) or closest

    def _coverage(self, query: str, hits: Sequence[Passage], level: str) -> float:
        """How much of the answer is in the first tokens retrieved, of as much as could be.

        A token's chance to be retrieved by luck is the same whatever the size of its chunk,
        provided that the hit which crosses a budget counts in proportion.
        """
        whole = (Span(it, 0, self._documents[it].end) for it in self.labels.documents[query])
        spans = _joined(self.labels.spans[query] if level == "passage" else whole)
        size = sum(self._documents[span.doc_id].tokens_in(span) for span in spans)
        found, spent = dict.fromkeys(TOKEN_BUDGETS, 0.0), 0
        for hit in hits:
            shared = sum(_shared(hit, span) for span in spans if span.doc_id in hit.doc_ids)
            for budget in found if shared else ():
                found[budget] += (
                    shared / (hit.end - hit.start) * max(0, min(hit.tokens, budget - spent))
                )
            spent += hit.tokens
        return fmean(min(1, found[it] / min(it, size)) for it in found) if size else 0


def first_rank(gains: Sequence[int]) -> int | None:
    return next((rank for rank, gain in enumerate(gains, start=1) if gain), None)


class _ChunkedText:
    def __init__(self, chunks: Iterable[Passage]) -> None:
        self._chunks = sorted(chunks, key=lambda chunk: (chunk.start, chunk.end))
        self._starts = [chunk.start for chunk in self._chunks]
        # Chunks may overlap, so their ends need not be in order. The furthest end so far is.
        self._reaches = list(accumulate((chunk.end for chunk in self._chunks), max))
        self.end = max(self._reaches, default=0)

    def touching(self, span: Span) -> list[Passage]:
        first, stop = bisect_right(self._reaches, span.start), bisect_left(self._starts, span.end)
        return [chunk for chunk in self._chunks[first:stop] if _shared(chunk, span)]

    def tokens_in(self, span: Span) -> float:
        return sum(
            it.tokens * _shared(it, span) / (it.end - it.start) for it in self.touching(span)
        )


def _shared(chunk: Passage, span: Span) -> int:
    return max(0, min(chunk.end, span.end) - max(chunk.start, span.start))


def _joined(spans: Iterable[Span]) -> list[Span]:
    """The same text, with no character twice."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.doc_id, span.start)):
        if joined and joined[-1].doc_id == span.doc_id and joined[-1].end >= span.start:
            last = joined.pop()
            span = Span(span.doc_id, last.start, max(last.end, span.end))
        joined.append(span)
    return joined


def _gains(
    ranked: Iterable[Iterable[object]], grades: Mapping[Any, int]
) -> tuple[list[int], list[int]]:
    """An answer counts once. Several that one hit holds, as copies do, count as one."""
    unfound = dict(grades)
    gains = [max((unfound.pop(it, 0) for it in answers), default=0) for answers in ranked]
    return gains, list(unfound.values())


def _metrics(gains: list[int], unfound: list[int]) -> dict[str, float]:
    """As trec_eval defines them."""
    ideal, rank = sorted(filter(None, gains + unfound), reverse=True), first_rank(gains)
    return {
        NDCG: _dcg(gains) / _dcg(ideal),
        "recall@10": sum(map(bool, gains[:10])) / len(ideal),
        "mrr": 1 / rank if rank else 0,
        "success@5": float(any(gains[:5])),
        "missed": float(not any(gains[:10])),
    }


def _dcg(gains: Sequence[int]) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains[:10], start=1))
