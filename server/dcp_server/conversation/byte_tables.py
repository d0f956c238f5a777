"""Lets C work on every byte of a text at once: a table gives each byte a code, and the codes form one integer."""

from collections.abc import Iterable


def byte_table(*codes: tuple[Iterable[int], int], others: int = 0) -> bytes:
    """A table for `bytes.translate`. Later entries win."""
    table = {byte: code for members, code in codes for byte in members}
    return bytes(table.get(byte, others) for byte in range(256))


def keeping(kept: bytes) -> bytes:
    """A table that turns every other byte into a space."""
    return bytes(byte if byte in kept else 32 for byte in range(256))
