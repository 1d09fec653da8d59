"""Aliases for the array types that pass between packages."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]


def unit_length(vectors: Floats, dimensions: int | None = None) -> Floats:
    """Normalize each row, after cutting it to a Matryoshka size if one is given."""
    kept = vectors[..., :dimensions]
    return np.asarray(kept / np.linalg.norm(kept, axis=-1, keepdims=True), dtype=np.float32)
