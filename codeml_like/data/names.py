"""Quoting names, and finding the sequence that a tree or an option means by one."""

from collections import Counter
from collections.abc import Callable, Sequence
lazy from difflib import get_close_matches

from .messages import quoted

# A pattern for quoted text within one line. A doubled quote stands for itself.
QUOTED = r"""'[^'\n]*(?:''[^'\n]*)*'|"[^"\n]*\""""


def unquoted(word: str) -> str:
    if len(word) >= 2 and word[0] == word[-1] and word[0] in "'\"":
        return word[1:-1].replace("''", "'")
    return word


def in_quotes(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"


def _first_word(name: str) -> str:
    return (name.split() or [""])[0]


def _without_spaces(name: str) -> str:
    """Newick writes a space as an underscore."""
    return "_".join(unquoted(name).split())


def _without_punctuation(name: str) -> str:
    """Tree builders put an underscore for each character that they cannot write."""
    return "".join(c if c.isalnum() else "_" for c in name)


# How a sequence's name and a written name are simplified for comparison, strictest first.
_COMPARISONS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (str, str),
    (_without_spaces, _without_spaces),
    (_first_word, str),
    (lambda name: name.partition("  ")[0].partition("\t")[0], str),
    (_without_punctuation, _without_punctuation),
    (lambda name: _without_punctuation(_first_word(name)), _without_punctuation),
)


def match_names(written: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """The row of `names` that each written name means, or None.

    A looser comparison never claims a sequence that a stricter one has found, and never
    chooses between two sequences that it cannot tell apart.
    """
    rows: list[int | None] = [None] * len(written)
    for simplify_name, simplify_written in _COMPARISONS:
        found = set(rows)
        if None not in found or len(found) > len(names):
            break
        keys = [simplify_name(name) for name in names]
        uses = Counter(keys)
        free = {key: row for row, key in enumerate(keys) if uses[key] == 1 and row not in found}
        rows = [
            free.get(simplify_written(name)) if row is None else row
            for name, row in zip(written, rows, strict=True)
        ]
    return rows


def suggestion(name: str, candidates: Sequence[str]) -> str:
    """A sentence that offers the most similar candidate, if one is close."""
    by_key = {candidate[:100].lower(): candidate for candidate in candidates[:2000]}
    close = get_close_matches(name[:100].lower(), by_key, n=1, cutoff=0.75)
    return f" Is {quoted(name)} the same as {quoted(by_key[close[0]])}?" if close else ""
