"""A token's vector in a few dozen bytes: on which side of each of some fixed planes it lies.

A query's tokens are not rounded. Their cosine to a stored token is estimated from its code.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from latechunk_assets.arrays import Floats

# Raise this when the same token states would give other codes.
VERSION = 1
BITS = 256
BYTES = BITS // 8
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1


@cache
def planes(dimensions: int) -> Floats:
    """A column for each bit. Planes at right angles repeat the least of each other."""
    # NumPy promises that this generator, unlike its newer ones, never changes its numbers.
    random = np.random.RandomState(0)
    groups = []
    for first in range(0, BITS, dimensions):
        drawn = random.standard_normal((dimensions, min(dimensions, BITS - first)))
        axes, triangle = np.linalg.qr(drawn)
        groups.append(axes * np.sign(triangle.diagonal()))  # Libraries differ in these signs.
    return np.hstack(groups).astype(np.float32)


def pack(sides: np.ndarray) -> bytes:
    """The codes of some tokens, from whether each lies above each plane."""
    return np.packbits(sides, axis=1).tobytes()


def best_matches(projected: Floats, chunks: Sequence[bytes]) -> Floats:
    """For each chunk and each query token, the highest cosine to any of the chunk's tokens.

    `projected` has a row for each query token, with its distance from each plane.
    """
    from scipy.sparse import csr_array  # Indexing has no need of it.

    # What each value of each byte of a code adds to each cosine. A token matches itself at 1.
    scaled = projected / np.abs(projected).sum(axis=1, keepdims=True).clip(min=1e-12)
    shares = (_SIGNS_OF_BYTE @ scaled.T.reshape(BYTES, 8, -1)).reshape(BYTES * 256, -1)
    codes = np.frombuffer(b"".join(chunks), np.uint8).reshape(-1, BYTES)
    # On one thread. Torch's would go on spinning afterwards, on the cores that LanceDB needs.
    places = (codes + np.arange(0, BYTES * 256, 256, dtype=np.int32)).ravel()
    starts = np.arange(0, codes.size + 1, BYTES, dtype=np.int32)
    picks = csr_array((np.ones(codes.size, np.float32), places, starts), (len(codes), len(shares)))
    cosines = picks @ shares
    counts = np.array([len(chunk) // BYTES for chunk in chunks])
    best = np.zeros((len(chunks), len(projected)), np.float32)
    if counts.any():
        best[counts > 0] = np.maximum.reduceat(cosines, (counts.cumsum() - counts)[counts > 0])
    return best
