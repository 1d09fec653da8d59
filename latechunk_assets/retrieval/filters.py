"""A filter says which documents to search. Where it could be read two ways, it allows fewer."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from latechunk_assets.errors import UsageError
from latechunk_assets.retrieval.values import as_number, as_period, as_text

Value = str | float | bool | date | None
Where = Mapping[str, Value | Collection[Value] | Mapping[str, Any]]
"""For each key: a value, a list of values, or a range such as `{">=": 2023, "<": 2025}`."""
Paths = str | Collection[str]

COMPARISONS = (">=", "<=", ">", "<")
_CONDITION = re.compile(f"(.+?)({'|'.join(COMPARISONS)}|=)(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Condition:
    """A document meets it if one value under `key` is among `values` and within all `bounds`."""

    key: str
    values: frozenset[str] | None
    bounds: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Filter:
    paths: tuple[str, ...] | None = None
    """None allows every file, and an empty tuple allows none."""
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def of(cls, paths: Paths | None = None, where: Where | None = None) -> "Filter":
        """Check and copy what a caller gave."""
        if not isinstance(where, Mapping | None):
            raise UsageError("`where` is a mapping, such as {'year': 2024}.")
        return cls(
            None if paths is None else _patterns(paths),
            tuple(_condition(key, wanted) for key, wanted in (where or {}).items()),
        )


Scope = tuple[Filter, ...]
"""Filters that all hold, whatever a request asks. The empty scope is the whole index."""


def narrowed(scope: Scope, further: Filter) -> Scope:
    return scope if further == Filter() else (*scope, further)


def parse_where(conditions: Iterable[str]) -> Where:
    """Read conditions as they are typed: `type=pdf`, `year>=2023`."""
    where: dict[str, dict[str, Any]] = {}
    for condition in conditions:
        if not (parts := _CONDITION.fullmatch(condition)):
            raise UsageError(
                f"{condition!r} is no `where` condition. Write KEY=VALUE, such as year=2024, "
                "or a bound, such as year>=2023."
            )
        key, comparison, value = parts.groups()
        wanted = where.setdefault(key.strip(), {})
        if comparison == "=":
            wanted.setdefault("=", []).append(value)
        elif wanted.setdefault(comparison, value.strip()) != value.strip():
            raise UsageError(f"`where` has {key}{comparison} twice. Keep one.")
    return where


def _patterns(paths: Paths) -> tuple[str, ...]:
    patterns: tuple[Any, ...] = tuple(paths) if _is_list(paths) else (paths,)
    if not all(isinstance(it, str | os.PathLike) for it in patterns):
        raise UsageError("`paths` is a list of patterns, such as ['contracts/', '*.pdf'].")
    # Bytes of another encoding reach us from a shell as lone surrogates.
    return tuple(str(it).encode(errors="replace").decode().strip() for it in patterns)


def _condition(key: str, wanted: Any) -> Condition:
    comparisons = dict(wanted) if isinstance(wanted, Mapping) else {"=": wanted}
    if not comparisons or comparisons.keys() - {"=", *COMPARISONS}:
        raise UsageError(
            f"The range of {key!r} needs keys among {', '.join(COMPARISONS)}, "
            "as in {'>=': 2023, '<': 2025}."
        )
    values = None
    if "=" in comparisons:
        any_of = comparisons.pop("=")
        values = frozenset(_text(key, it) for it in (any_of if _is_list(any_of) else [any_of]))
    bounds = tuple((comparison, _text(key, it)) for comparison, it in comparisons.items())
    for comparison, bound in bounds:
        if as_number(bound) is None and as_period(bound) is None:
            raise UsageError(
                f"{key}{comparison}{bound} has no order. Give a number, or a date such as "
                "2024-03-01."
            )
    return Condition(as_text(key), values, bounds)


def _text(key: str, value: Any) -> str:
    if not isinstance(value, Value | int):
        raise UsageError(
            f"`where` has a {type(value).__name__} for {key!r}. Give text, a number or a date."
        )
    return as_text(value)


def _is_list(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
