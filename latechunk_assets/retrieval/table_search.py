"""The best rows of one table for a query. Evaluations search their trial tables with it too."""

import heapq
from dataclasses import dataclass

import numpy as np

from latechunk_assets.config import Settings
from latechunk_assets.encoding.encoded import Query
from latechunk_assets.encoding.layouts.head import under_header
from latechunk_assets.retrieval.fusion import fuse_reranked
from latechunk_assets.retrieval.hits import CHUNK_COLUMNS
from latechunk_assets.retrieval.ranking import Ranker, Way
from latechunk_assets.store.tables import Row

RERANKED = 30
_COLUMNS = [*CHUNK_COLUMNS, "head"]


@dataclass(frozen=True, slots=True)
class Found:
    rows: list[Row]
    """Best first, each with its `score` and its `number` in the table."""
    weak: bool


def search_table(
    ranker: Ranker, query: Query | str, way: Way, k: int, *, rerank_by: Settings | None = None
) -> Found:
    depth = max(k, RERANKED) if rerank_by else k
    ranking = ranker.rank(query, way, depth)
    if not (scores := ranking.scores):
        return Found([], weak=True)
    cut = heapq.nlargest(depth, scores.values())[-1]
    best = [number for number, score in scores.items() if score >= cut]
    read = zip(best, ranker.table.read(best, _COLUMNS).to_pylist(), strict=True)
    rows = [row | {"number": number, "score": scores[number]} for number, row in read]
    # The id settles ties, so that the order of the rows on disk does not.
    rows = sorted(rows, key=lambda row: (-row["score"], row["chunk_id"]))[:depth]
    if rerank_by:
        rows = _reranked(query if isinstance(query, str) else query.text, rows, rerank_by)
    return Found(rows[:k], ranking.weak)


def _reranked(query: str, rows: list[Row], settings: Settings) -> list[Row]:
    from latechunk_assets.retrieval.reranker import load_reranker  # Seconds, for torch.

    model = settings.model
    reranker = load_reranker(settings.search.reranker, model.precision, model.device)
    # Without the head, a reranker would undo what the context found.
    passages = [
        f"{row['head'] or ''}\n\n{under_header(row.get('table_header') or '', row['text'])}"
        for row in rows[:RERANKED]
    ]
    first_scores = np.array([row["score"] for row in rows], dtype=np.float32)
    scores = fuse_reranked(first_scores, reranker.scores(query, passages))
    rescored = [row | {"score": float(score)} for row, score in zip(rows, scores, strict=True)]
    return sorted(rescored, key=lambda row: -row["score"])
