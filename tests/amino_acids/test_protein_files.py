"""Protein alignments and rate files, as people save them."""

import numpy as np
import proteins
import pytest

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.errors import InputError
from codeml_like.data.rate_file import checked_frequencies, read_rate_file

FIRST, SECOND = "MKVLAAGIEQWRHSPDNFYCTMKVLAAGIE", "MKV-AXGIEQWRBZJDNFYCTMKVL?AGI*"
NEXUS = "#NEXUS\nbegin data;\ndimensions ntax=2 nchar=30;\nformat datatype=protein;\nmatrix\n"
EXCHANGE, FREQUENCIES = proteins.invented_matrix()
PLAIN = proteins.dat_text(EXCHANGE, FREQUENCIES)


def spaced(letters):
    return " ".join(letters[start : start + 10] for start in range(0, len(letters), 10))


def read(text, warn=pytest.fail):
    (alignment,) = read_alignments(text, "f", warn, protein=True)
    return alignment.names, [row.tobytes().decode() for row in alignment.characters]


@pytest.mark.parametrize(
    "text",
    [
        f"2 30\nCAT  {FIRST}\nHELICASE_1  {SECOND}\n\nNOTES\nREFERENCES\n",
        f"2 30\nCAT\n{FIRST.lower()}\nHELICASE_1\n{SECOND}\n",
        f"2 30\nCAT {spaced(FIRST)}\nHELICASE_1 {spaced(SECOND)}\n",
        f"2 30\nCAT       {FIRST}\nHELICASE_1{SECOND}\n",
        f"2 30\nCAT {FIRST[:20]}\nHELICASE_1 {SECOND[:20]}\n\n{FIRST[20:]}\n{SECOND[20:]}\n",
        f"2 30\nCAT  {FIRST}\nHELICASE_1  ...{SECOND[3:]}\n",
        f">CAT\n{FIRST}\n>HELICASE_1\n{SECOND[:29]}\n*\n",
        f"{NEXUS}CAT {FIRST}\nHELICASE_1 {SECOND}\n;\nend;\n",
    ],
)
def test_layouts(text):
    assert read(text) == (("CAT", "HELICASE_1"), [FIRST, SECOND])


def test_rare_residues_are_unknown():
    warnings = []
    assert read(">a\nMUK\n>b\nMOK\n", warnings.append)[1] == ["MXK"] * 2
    assert "selenocysteine" in warnings[0]


@pytest.mark.parametrize("first", [FIRST[:-3], f"{spaced(FIRST)} MKV", FIRST[:-1] + "%"])
def test_a_faulty_row_is_refused(first):
    with pytest.raises(InputError, match="f, line"):
        read(f"2 30\nCat  {first}\nRat  {SECOND}\n")


def table(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in [*rows, FREQUENCIES])


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + "A R N D\n1 2 3",
        "My matrix, 2020\n# 20 by 20\n" + PLAIN,
        PLAIN.replace(" ", ", "),
        PLAIN.replace("\n", "\t"),
        proteins.dat_text(EXCHANGE, FREQUENCIES * 100),
        table(EXCHANGE),
        table(EXCHANGE[i, : i + 1] for i in range(20)),
        table(EXCHANGE[i, i + 1 :] for i in range(19)),
    ],
    ids=range(8),
)
def test_rate_files(text):
    by_pair, rest = read_rate_file(text, "f", lambda _: None)
    assert np.array_equal(by_pair, EXCHANGE[proteins.BELOW])
    assert checked_frequencies(rest, "f", lambda _: None) == pytest.approx(FREQUENCIES)


@pytest.mark.parametrize(
    "text, words",
    [
        (proteins.dat_text(EXCHANGE, FREQUENCIES[:19]), "19 frequencies"),
        (proteins.dat_text(EXCHANGE, FREQUENCIES * 2), "add up to 2"),
        (PLAIN.replace(".", ","), "decimal points"),
        (table(EXCHANGE * FREQUENCIES), "not symmetric"),
    ],
    ids=range(4),
)
def test_faulty_rate_files(text, words):
    with pytest.raises(InputError, match=words):
        checked_frequencies(read_rate_file(text, "f", pytest.fail)[1], "f", pytest.fail)
