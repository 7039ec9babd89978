"""The ways in which a line of PHYLIP or NEXUS may divide into a name and bases."""

from collections.abc import Callable

from .bases import DNA, INVALID, PROTEIN, Letters

# Gives the name, or "" if it finds none, and the rest.
NameRule = Callable[[str, Letters], tuple[str, str]]

STRICT_WIDTH = 10


def name_to_two_spaces(line: str, letters: Letters) -> tuple[str, str]:
    """PAML's rule, under which a name may hold single spaces. A tab ends a name too."""
    line = line.removeprefix(">").removeprefix("=").strip()
    name = line.partition("  ")[0].partition("\t")[0]
    return name.rstrip(), line[len(name) :]


def name_to_first_space(line: str, letters: Letters) -> tuple[str, str]:
    name, *others = line.removeprefix(">").split(None, 1) or [""]
    rest = "".join(others)
    before_gap, _, after_gap = rest.partition("  ")
    # Neither "strain 12 ACGT" nor "Felis cat  ACGT" has a name of one word.
    if rest[:1].isdigit() or (before_gap.islower() and after_gap.isupper()):
        return "", line
    # Nor is the first of a line of spaced codons a name.
    if line.lstrip().startswith(f"{name} {rest[:3]} ") and len(name) == 3:
        codons = name + rest[:3]
        if spells_bases(codons, DNA) and codons in (codons.upper(), codons.lower()):
            return "", line
    return name, rest


def name_in_ten_columns(line: str, letters: Letters) -> tuple[str, str]:
    return _unless_bases_are_cut(line[:STRICT_WIDTH], line[STRICT_WIDTH:], letters)


def name_to_last_space(line: str, letters: Letters) -> tuple[str, str]:
    name, space, rest = line.strip().rpartition(" ")
    if len(letters.read(rest)) < len(rest):  # digits, so probably the end of the name
        return "", line
    return _unless_bases_are_cut(name + space, rest, letters)


def no_name(line: str, letters: Letters) -> tuple[str, str]:
    return "", line


def _unless_bases_are_cut(name: str, rest: str, letters: Letters) -> tuple[str, str]:
    """No name, if its last word may be the first bases of a sequence that is too long."""
    words = name.split()
    if len(words) > 1 and spells_bases(last := words[-1], letters):
        runs_on = len(last) >= 3 or not name[-1].isspace()
        if runs_on and not (last.islower() and rest.isupper()):
            return "", rest
    return name.strip(), rest


def spells_bases(word: str, letters: Letters) -> bool:
    bases = letters.read(word)
    if letters is PROTEIN and word != word.upper():  # nearly any word is made of their letters
        return False
    return len(bases) == len(word) > 0 and not bases.translate(None, letters.common)


def is_wordy(word: str, letters: Letters) -> bool:
    """Whether a word is more like a name or a note than like bases with a slip among them."""
    bases = letters.read(word)
    if letters is PROTEIN and word not in (word.upper(), word.lower()):
        return True
    n_unusual = len(bases.translate(None, letters.common))
    return n_unusual > max(1, 0.2 * len(bases)) or (INVALID in bases and len(bases) <= 2)


def ends_in_bases(text: str, letters: Letters) -> bool:
    """Whether the text ends in more bases than a name or a note would hold."""
    if len(text) >= 30 and spells_bases(text[-30:], letters):  # bases that touch a name
        return True
    count = 0
    for word in reversed(text[-200:].split()):
        bases = letters.read(word)
        is_accession = 0 < len(bases) < len(word) - 1  # digits among the letters
        if INVALID in bases or is_accession or is_wordy(word, letters):
            break
        if letters is PROTEIN and word.islower():
            break
        count += len(bases)
    return count >= letters.shortest_run
