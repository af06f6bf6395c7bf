"""Superscripts and subscripts in plain text, so that 10² does not become 102."""

_SIGNS = "0123456789+-−–=()"
_RAISED = str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")


def shifted(text: str, *, up: bool) -> str:
    """In Unicode's own digits where they serve, and else as `^(2x)` or `_i`. The "st" of "1st" stays as it is."""
    core = text.strip()
    if not set(core) - {*_SIGNS, ",", " "}:
        return text.translate(_RAISED if up else _LOWERED)
    if not any(map(str.isalnum, core)) or (up and len(core) > 1 and core.isalpha()):
        return text
    return text.replace(core, ("^" if up else "_") + (core if len(core) == 1 else f"({core})"))
