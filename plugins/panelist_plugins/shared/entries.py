"""Naming the entries of a blind method."""

from string import ascii_uppercase


def letters(index: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    return (letters(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]
