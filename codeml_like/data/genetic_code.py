"""PAML's genetic codes. Bases run T, C, A, G and codons TTT, TTC, ... GGG."""

from functools import cache
from typing import NamedTuple

import numpy as np

BASES = "TCAG"
CODONS = tuple(a + b + c for a in BASES for b in BASES for c in BASES)
AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
AMINO_ACID_NAMES = (
    "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val"
).split()
STOP = "*"

_STANDARD = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"

# Each code's name and its differences from the standard code, in the order of `icode`.
_VARIANTS = (
    ("standard", ""),
    ("vertebrate mitochondrial", "TGA:W ATA:M AGA:* AGG:*"),
    ("yeast mitochondrial", "TGA:W ATA:M CTT:T CTC:T CTA:T CTG:T"),
    ("mould mitochondrial", "TGA:W"),
    ("invertebrate mitochondrial", "TGA:W ATA:M AGA:S AGG:S"),
    ("ciliate nuclear", "TAA:Q TAG:Q"),
    ("echinoderm mitochondrial", "TGA:W AAA:N AGA:S AGG:S"),
    ("euplotid nuclear", "TGA:C"),
    ("alternative yeast nuclear", "CTG:S"),
    ("ascidian mitochondrial", "TGA:W ATA:M AGA:G AGG:G"),
    ("Blepharisma nuclear", "TAG:Q"),
    ("regularised", " ".join(f"{c}:{'RNDCQEGHILKMFPST'[i // 4]}" for i, c in enumerate(CODONS))),
)
N_CODES = len(_VARIANTS)


class GeneticCode(NamedTuple):
    """A translation table. The states of a codon model are its sense codons, in codon order."""

    number: int
    name: str
    translation: str  # 64 amino acids, STOP for a stop codon
    sense: np.ndarray  # (n_states,), each state's place among the 64 codons
    bases: np.ndarray  # (n_states, 3), indices into BASES
    amino_acids: np.ndarray  # (n_states,), ASCII codes

    @property
    def n_states(self) -> int:
        return len(self.sense)

    @property
    def amino_acid_numbers(self) -> np.ndarray:
        """(n_states,), indices into AMINO_ACIDS."""
        return np.array([AMINO_ACIDS.index(self.translation[codon]) for codon in self.sense])


@cache
def genetic_code(number: int) -> GeneticCode:
    """The code that PAML numbers `number`, from 0 to N_CODES - 1."""
    name, differences = _VARIANTS[number]
    changed = dict(difference.split(":") for difference in differences.split())
    translation = "".join(changed.get(c, a) for c, a in zip(CODONS, _STANDARD, strict=True))
    letters = np.frombuffer(translation.encode(), dtype=np.uint8)
    sense = np.flatnonzero(letters != ord(STOP))
    bases = np.stack([sense // 16, sense // 4 % 4, sense % 4], axis=1)
    return GeneticCode(number, name, translation, sense, bases, letters[sense])
