"""The names that users choose among. They stand apart so that `--help` loads nothing else."""

from typing import Literal

Method = Literal["late", "focused", "naive"]
Layout = Literal["naive", "naive+head", Method]
"""The methods, and a baseline that only evaluations use."""
Mode = Literal["hybrid", "dense", "keyword"]
System = Literal[
    "naive", "naive+head", "late", "focused", "contextual", "bm25",
    "naive+bm25", "naive+head+bm25", "contextual+bm25", "fused", "hybrid", "reranked",
]  # fmt: skip
Queue = Literal["documents", "encoding"]
