"""Short ways for tests to call the readers."""

import pytest

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.errors import InputError
from codeml_like.data.newick import format_newick


def no_warning(message):
    pytest.fail(f"unexpected warning: {message}")


def rows(alignment):
    sequences = (row.tobytes().decode() for row in alignment.characters)
    return list(zip(alignment.names, sequences, strict=True))


def read_rows(text, warn=no_warning):
    return rows(read_alignments(text, "gene.phy", warn)[0])


def refusal(function, *arguments):
    """The message of the InputError that the call must raise."""
    with pytest.raises(InputError) as caught:
        function(*arguments)
    return str(caught.value)


def shown(tree, names="abcdefgh"):
    """Newick with any labels and lengths."""
    suffixes = [f"#{label}" if label else "" for label in tree.labels]
    if tree.lengths is not None:
        suffixes = [f"{a}:{b:g}" for a, b in zip(suffixes, tree.lengths, strict=True)]
    return format_newick(tree, names, suffixes).replace(", ", ",")
