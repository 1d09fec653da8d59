"""One score from two. Ranks would forget how far ahead a hit is."""

import numpy as np

from latechunk_assets.arrays import Floats

DENSE_WEIGHT = 0.7
RERANKER_WEIGHT = 0.1
# A cross-encoder's logits span some twenty units.
LOGIT_SCALE = 4


def fuse(cosines: Floats, bm25: Floats) -> Floats:
    """Blend the two scores of the same candidates, each scaled to run from 0 to 1."""
    return DENSE_WEIGHT * _scaled(cosines) + (1 - DENSE_WEIGHT) * _scaled(bm25)


def _scaled(scores: Floats) -> Floats:
    spread = np.ptp(scores)
    return np.asarray((scores - scores.min()) / spread if spread else np.zeros_like(scores))


def fuse_reranked(first: Floats, logits: Floats) -> Floats:
    """Blend a reranker's verdicts into the leading hits' scores. The others stay below them."""
    scores = (1 - RERANKER_WEIGHT) * first / max(first[0], 1)  # BM25 has no upper bound.
    scores[: len(logits)] += RERANKER_WEIGHT / (1 + np.exp(-logits / LOGIT_SCALE))
    return np.asarray(scores, np.float32)
