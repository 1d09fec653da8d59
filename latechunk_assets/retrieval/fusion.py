"""One score from a dense and a keyword score. Ranks would forget how far ahead a hit is."""

import numpy as np

from latechunk_assets.arrays import Floats

DENSE_WEIGHT = 0.7
RERANKER_WEIGHT = 0.5


def fuse(cosines: Floats, bm25: Floats) -> Floats:
    """Blend the two scores of the same candidates, each scaled to run from 0 to 1."""
    return DENSE_WEIGHT * _scaled(cosines) + (1 - DENSE_WEIGHT) * _scaled(bm25)


def _scaled(scores: Floats) -> Floats:
    spread = np.ptp(scores)
    return np.asarray((scores - scores.min()) / spread if spread else np.zeros_like(scores))


def fuse_reranked(first: Floats, reranker: Floats) -> Floats:
    """Blend a reranker's scores into those of the leading hits. The others stay below them."""
    count = len(reranker)
    leading = RERANKER_WEIGHT * _scaled(reranker) + (1 - RERANKER_WEIGHT) * _scaled(first[:count])
    return np.concatenate([leading, _scaled(first)[count:] - 1])
