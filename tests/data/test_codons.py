import random

import numpy as np
import pytest
from data.dialects import SENSE
from data.reading import no_warning, refusal

from codeml_like.data.alignment_reader import read_alignments
from codeml_like.data.codons import to_codons
from codeml_like.data.genetic_code import CODONS, genetic_code


def convert(sequences, icode=0, clean=False, warn=no_warning):
    text = "".join(f">s{row + 1}\n{sequence}\n" for row, sequence in enumerate(sequences))
    (alignment,) = read_alignments(text, "gene.fa", no_warning)
    return to_codons(alignment, genetic_code(icode), clean, warn)


def spelt(codons):
    return [" ".join(codons.spellings[index] for index in row) for row in codons.codons]


def gene(n_codons):
    return "".join(random.Random(1).choices(SENSE, k=n_codons))


def test_ambiguous_codons_stand_for_their_sense_codons():
    codons = convert(["ATG TRR A-- --- TTT", "ATG AAY ??? --- TTT"])
    assert codons.spellings == ("---", "???", "A--", "AAY", "ATG", "TRR", "TTT")
    assert codons.compatible.sum(axis=1).tolist() == [61, 61, 16, 2, 1, 1, 1]
    assert codons.states.tolist() == [-1, -1, -1, -1, SENSE.index("ATG"), -1, 0]
    assert CODONS[codons.code.sense[codons.compatible[5].argmax()]] == "TGG"
    assert codons.base_sets[3].astype(int).tolist() == [[0, 0, 1, 0], [0, 0, 1, 0], [1, 1, 0, 0]]
    assert codons.columns.tolist() == [0, 1, 2, 3, 4]


def test_a_stop_masks_its_column():
    warnings = []
    sequences = ["ATG AAA CCC TAA", "ATG TGA CCA TAR", "ATG AAG CCG TAG"]
    codons = convert(sequences, warn=warnings.append)
    assert spelt(codons) == ["ATG ??? CCC ???", "ATG ??? CCA ???", "ATG ??? CCG ???"]
    assert codons.spellings == ("???", "ATG", "CCA", "CCC", "CCG")
    assert "'s2' has the stop codon TGA at codon 2" in warnings[0]
    assert "ends every sequence (codon 4)" in warnings[1]


def test_cleaning_remembers_the_columns():
    codons = convert(["ATG A-A CCC TAA", "ATG AAA CCA CAA"], clean=True, warn=[].append)
    assert spelt(codons) == ["ATG CCC", "ATG CCA"]
    assert codons.is_clean
    assert codons.columns.tolist() == [0, 2]
    assert codons.before_cleaning.tobytes() == b"ATGA-ACCC???ATGAAACCA???"
    assert convert(["ATG", "ATG"], clean=True).before_cleaning is None


def test_a_pseudogene_gives_few_warnings():
    warnings = []
    codons = convert(["AAATAA" * 50 + "AAA"] + ["AAA" * 101] * 2, warn=warnings.append)
    assert np.count_nonzero(codons.states[codons.codons[1]] < 0) == 50
    assert len(warnings) == 9
    assert "42 more columns" in warnings[-1]


def test_an_empty_sequence_is_named():
    warnings = []
    convert(["ATG", "---", "ATG", "ATG"], warn=warnings.append)
    assert "'s2'" in warnings[0]
    assert "'s2'" in refusal(convert, ["ATG", "---", "ATG"], 0, True)


def test_stops_between_joined_genes_are_only_masked():
    codons = convert([f"{gene(30)}TAAATG{gene(30)}TAGTAA"] * 4, warn=[].append)
    assert spelt(codons)[0].count("???") == 3


@pytest.mark.parametrize(
    ("sequences", "icode", "clean", "phrase"),
    [
        (["ATGAA"] * 2, 0, False, "5 columns, which is not a multiple of 3"),
        (["ATG---", "---ATG"], 0, True, "leaves no sites"),
        (["---", "ATG"], 0, False, "nothing to compare"),
        (["ATGTGACCCTGAAAA"] * 4, 0, False, "icode = 1 (vertebrate mitochondrial)"),
        (["ATGTAACCCTAGAAA"] * 4, 0, False, "icode = 5 (ciliate nuclear)"),
        (["ATGAGACCCAGGAAA"] * 4, 1, False, "icode = 0 (standard)"),
        ([f"C{gene(300)}CC"] * 4, 0, False, "frame that starts at column 2 fits"),
        ([f"CC{gene(300)}C"] * 4, 0, False, "frame that starts at column 3 fits"),
        ([gene(300)[::-1].translate(str.maketrans("ACGT", "TGCA"))] * 4, 0, False, "reverse"),
        (["".join(random.Random(2).choices("ACGT", k=3000))] * 4, 0, False, "coding DNA"),
    ],
)
def test_unusable_data_are_refused(sequences, icode, clean, phrase):
    assert phrase in refusal(convert, sequences, icode, clean)
