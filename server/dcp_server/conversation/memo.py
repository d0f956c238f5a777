"""Keeps each analysis on what it describes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import attrs

_UNKNOWN = object()
Analysis = TypeVar("Analysis", bound=Callable[..., Any])


@attrs.define(eq=False)
class Analysed:
    """Holds what was worked out about it, so that a resent history is analysed once."""

    memo: dict[object, Any] = attrs.field(factory=dict, init=False, repr=False)


def once(analyse: Analysis) -> Analysis:
    """Remembers `analyse(subject, *rest)` on the subject, which is a message or one of its parts."""

    # The usual signatures are spelled out, since `*rest` costs more than the lookup itself.
    def alone(subject: Analysed) -> Any:
        known = subject.memo.get(analyse, _UNKNOWN)
        if known is _UNKNOWN:
            known = subject.memo[analyse] = analyse(subject)
        return known

    def with_one(subject: Analysed, other: object) -> Any:
        known = subject.memo.get(key := (analyse, other), _UNKNOWN)
        if known is _UNKNOWN:
            known = subject.memo[key] = analyse(subject, other)
        return known

    def with_two(subject: Analysed, first: object, second: object) -> Any:
        known = subject.memo.get(key := (analyse, first, second), _UNKNOWN)
        if known is _UNKNOWN:
            known = subject.memo[key] = analyse(subject, first, second)
        return known

    def with_any(subject: Analysed, *rest: object) -> Any:
        known = subject.memo.get(key := (analyse, rest), _UNKNOWN)
        if known is _UNKNOWN:
            known = subject.memo[key] = analyse(subject, *rest)
        return known

    remembered = {1: alone, 2: with_one, 3: with_two}.get(analyse.__code__.co_argcount, with_any)
    return cast(Analysis, wraps(analyse)(cast(Analysis, remembered)))
