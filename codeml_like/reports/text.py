"""Small pieces of layout that several files share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
lazy from textwrap import wrap

import numpy as np

from .. import __version__
from ..analyses.results import Divergence, Fit, SitePosteriors
from ..data.alignment import CodonAlignment
from ..data.names import in_quotes
from ..data.newick import format_newick
from ..data.tree import Tree
lazy from ..data.foreground import branch_name
lazy from ..data.sites import SiteAlignment

# Parsers need the version at once after these first words, and no bracket inside.
VERSION = f"(in paml version 4.10 output format, written by pycodeml {__version__})"
_WIDTH = 100  # of sentences
# A number would be read as a row of the alignment. A quote counts only at the start of a word.
_NEEDS_QUOTES = re.compile(r"""^\d+$|[(),:;\[\]#$@{}]|(?<!\S)['"]""")


def row(form: str, numbers: Sequence | np.ndarray) -> str:
    """The numbers, each in the printf format `form`. Adjacent ones may share a format."""
    flat = np.asarray(numbers).ravel().tolist()
    return form * (len(flat) // form.count("%")) % tuple(flat)


def number(x: float | None, form: str = ".3g") -> str:
    return "" if x is None else format(x, form)


def wrapped(sentences: Iterable[str], first: str = "", later: str = "  ") -> list[str]:
    """The lines of each text, with the indents of its first and later ones."""
    return [
        line
        for text in sentences
        for line in wrap(text, _WIDTH, initial_indent=first, subsequent_indent=later)
    ]


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes:2d}:{rest:02d}"
    return f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"


def residues(alignment: CodonAlignment) -> list[str]:
    """Each spelling's amino acid: - where it may be any codon, * where it is unclear."""
    acids, compatible = alignment.code.amino_acids, alignment.compatible
    lowest, highest = np.where(compatible, acids, 255).min(axis=1), (compatible * acids).max(axis=1)
    letters = np.where(lowest == highest, lowest, ord("*"))
    return list(map(chr, np.where(compatible.all(axis=1), ord("-"), letters).tolist()))


def first_residues(alignment: CodonAlignment) -> list[str]:
    """The first sequence's amino acid at each site."""
    letters = residues(alignment)
    return [letters[code] for code in alignment.codons[0].tolist()]


def newick_names(names: Sequence[str]) -> list[str]:
    """In quotes where pycodeml would otherwise not read them back from a tree."""
    return [in_quotes(name) if _NEEDS_QUOTES.search(name) else name for name in names]


def tip_names(alignment: CodonAlignment | SiteAlignment, tree: Tree) -> list[str]:
    """For PAML's files: bare, as codeml writes them, unless they would end the tip."""
    names = tree.tip_names or alignment.names
    return [in_quotes(name) if set(name) & set("(),:;[]") else name for name in names]


def topology(tree: Tree, names: Sequence[str] | None = None) -> str:
    """Without lengths, and with the tips' numbers unless they are named."""
    numbers = [str(tip + 1) for tip in range(tree.n_tips)]
    return format_newick(tree, names or numbers, [""] * tree.n_branches)


def branch_list(tree: Tree) -> str:
    return row(" %3d..%-3d", np.column_stack([tree.parents, tree.children]) + 1) + "\n"


def with_lengths(tree: Tree, names: Sequence[str], lengths: np.ndarray) -> str:
    return format_newick(tree, names, [f": {length:.6f}" for length in lengths.tolist()])


def fit_name(fit: Fit) -> str:
    foreground = fit.setting.foreground
    return f"{fit.model.name} on {foreground}" if foreground else fit.model.name


def site_posteriors(
    alignment: CodonAlignment, fit: Fit
) -> Iterator[tuple[str | None, SitePosteriors, np.ndarray | None]]:
    """For the whole tree and then for any single branches: the branch's name, the posteriors and
    the probabilities of positive selection.
    """
    if fit.best_posteriors is None:
        return
    yield None, fit.best_posteriors, fit.selected
    for branch, own in (fit.best_posteriors.by_branch or {}).items():
        yield branch_name(fit.setting.tree, alignment.names, branch), own, own.selected


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int]
) -> list[str]:
    """Lines with aligned columns; those numbered in `numeric` are aligned on the right."""
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if i in numeric else cell.ljust(width)
            for i, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in cells
    ]


def divergence_fields(divergence: Divergence) -> dict[str, Any]:
    return dict(zip(("t", "N", "S", "omega", "dN", "dS"), divergence, strict=True))
