"""All documents' values under one key of their metadata, ready to be compared at once."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latechunk_assets.retrieval.filters import Condition
from latechunk_assets.retrieval.values import as_number, as_period, as_text

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]


class MetadataColumn:
    """Each distinct value is kept once, and compared once. A list counts as each of its items."""

    def __init__(self, documents: int, values: dict[int, Any]) -> None:
        """`values` has what each document holds under the key, by the document's number."""
        self._size = documents
        self._codes: dict[str | float, int] = {}
        holders, codes = [], []
        for document, value in values.items():
            for item in _items(value):
                is_fraction = isinstance(item, float) and not item.is_integer()
                kept = item if is_fraction else as_text(item)
                codes.append(self._codes.setdefault(kept, len(self._codes)))
                holders.append(document)
        self._texts = list(map(str, self._codes))
        self._holders, self._held = np.array(holders, np.intp), np.array(codes, np.intp)

    def meeting(self, condition: Condition) -> Mask:
        """The documents that meet a condition."""
        good = np.full(len(self._codes), condition.values is None)
        for value in condition.values or ():
            good |= self._equal(value)
        for comparison, bound in condition.bounds:
            good &= self._within(comparison, bound)
        documents = np.zeros(self._size, np.bool_)
        documents[self._holders[good[self._held]]] = True
        return documents

    def counts(self, documents: Mask) -> dict[str, int]:
        """How many of these documents have each value."""
        counts = np.bincount(self._held[documents[self._holders]], minlength=len(self._codes))
        return {text: it for text, it in zip(self._texts, counts.tolist(), strict=True) if it}

    def is_held_by(self, documents: Mask) -> bool:
        return bool(documents[self._holders].any())

    def _equal(self, value: str) -> Mask:
        """1.50 finds the number 1.5, but not the text "1.5". A day finds the times within it."""
        equal = np.zeros(len(self._codes), np.bool_)
        for code in (self._codes.get(value), self._codes.get(as_number(value) or 0)):
            if code is not None:
                equal[code] = True
        if as_period(value):
            equal |= self._in_time(">=", value) & self._in_time("<=", value)
        return equal

    def _within(self, comparison: str, bound: str) -> Mask:
        """A bound such as 2024 is a number to numbers, and a year to dates."""
        number = as_number(bound)
        compare = {">=": np.greater_equal, ">": np.greater, "<=": np.less_equal, "<": np.less}
        in_size: Mask = compare[comparison](self._numbers, math.nan if number is None else number)
        return in_size | self._in_time(comparison, bound)

    def _in_time(self, comparison: str, bound: str) -> Mask:
        if not (period := as_period(bound)):
            return np.zeros(len(self._codes), np.bool_)
        times, offsets = self._times
        if period.offset is not None:
            times = times - offsets + period.offset
        edge = period.start if comparison in (">=", "<") else period.end
        return times >= edge if comparison.startswith(">") else times < edge

    @cached_property
    def _numbers(self) -> Numbers:
        return np.array(list(map(as_number, self._texts)), np.float64)  # None becomes NaN.

    @cached_property
    def _times(self) -> tuple[Numbers, Numbers]:
        periods = [as_period(text) if "-" in text else None for text in self._texts]
        starts = [it.start if it else math.nan for it in periods]
        offsets = [(it and it.offset) or 0 for it in periods]
        return np.array(starts, np.float64), np.array(offsets, np.float64)


def _items(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _items(item)
    else:
        yield value
