"""Tells in one pass which of many patterns a text holds, so that slower searches run only where they can succeed."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

_LOOKAROUND = re.compile(r"\(\?<?[=!](?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_GAP = re.compile(r"\.\{\d+,\d+\}\??")


class Scanner:
    """Takes literal bytes, or patterns in RE2's syntax. Nothing is compiled before the first scan."""

    def __init__(self, patterns: Iterable[str] | Iterable[bytes]) -> None:
        self._patterns = list(patterns)

    @cached_property
    def scan(self) -> Callable[[bytes], list[int] | None]:
        """Gives the indexes of the patterns that UTF-8 text holds, in no order."""
        import re2  # type: ignore[import-untyped]

        options = re2.Options()
        if all(isinstance(pattern, bytes) for pattern in self._patterns):
            options.encoding, options.literal = re2.Options.Encoding.LATIN1, True
        patterns = re2.Set.SearchSet(options)
        for pattern in self._patterns:
            patterns.Add(pattern)
        patterns.Compile()
        scan: Callable[[bytes], list[int] | None] = patterns.Match
        return scan


class Cue:
    """Many patterns that are seldom found. A loose scan picks those to try, since `re` tries all at every position."""

    def __init__(self, *branches: str) -> None:
        self.branches = branches
        self._scanner = Scanner(_GAP.sub(".*", _LOOKAROUND.sub("", branch)) for branch in branches)

    def is_in(self, text: str) -> bool:
        """No cue starts inside a Latin word."""
        for which in self._scanner.scan(text.encode("utf-8", "replace")) or ():
            if re.search(f"(?!(?<=[a-z])[a-z])(?:{self.branches[which]})", text, re.ASCII):
                return True
        return False
