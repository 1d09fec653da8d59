"""The names that users choose among. They stand apart so that `--help` loads nothing else."""

from typing import Literal

Method = Literal["late", "focused", "naive"]
Layout = Literal["naive", "naive+head", Method]
"""The methods, and a baseline that only evaluations use."""
Mode = Literal["hybrid", "dense", "keyword"]
System = Literal[Layout, "bm25", "hybrid", "reranked"]
Queue = Literal["documents", "encoding"]
