"""A small simulated gene with its tree and control file, and short ways to run them."""

import random
from pathlib import Path

from data.dialects import SENSE
from data.reading import refusal
from running import read_json

from codeml_like.api import run_control
from codeml_like.control.reader import Control
from codeml_like.data.genetic_code import genetic_code

NAMES = ("ant", "bee", "cod", "doe", "eel")
TREE = "((ant, bee), (cod, doe), eel);"
LABELLED = "((ant, bee) #1, (cod, doe), eel);"
KEYS = {
    "seqfile": "gene.phy",
    "treefile": "gene.nwk",
    "outfile": "mlc",
    "seqtype": 1,
    "CodonFreq": 2,
}
_AMINO_ACIDS = dict(zip(SENSE, genetic_code(0).amino_acids.tolist(), strict=True))


def simulate(seed=1, n_codons=60):
    """Sequences by name, related as in TREE. Every sixth site is under positive selection."""
    rng = random.Random(seed)

    def descendant(ancestor):
        codons = list(ancestor)
        for _ in range(2 * n_codons):
            site, position = rng.randrange(n_codons), rng.randrange(3)
            old = codons[site]
            new = old[:position] + rng.choice("TCAG") + old[position + 1 :]
            omega = (6, 0.1, 1, 0.1, 0.1, 0.1)[site % 6]
            if new in _AMINO_ACIDS:
                is_silent = _AMINO_ACIDS[new] == _AMINO_ACIDS[old]
                if rng.random() < (1 if is_silent else omega) / 4:
                    codons[site] = new
        return codons

    root = rng.choices(SENSE, k=n_codons)
    left, right = descendant(root), descendant(root)
    parents = zip(NAMES, (left, left, right, right, root), strict=True)
    return {name: "".join(descendant(parent)) for name, parent in parents}


SEQUENCES = simulate()


def phylip(sequences, separator="  "):
    rows = [f"{name}{separator}{bases}\n" for name, bases in sequences.items()]
    return f"{len(rows)} {len(next(iter(sequences.values())))}\n{''.join(rows)}"


def fasta(sequences):
    return "".join(f">{name}\n{bases}\n" for name, bases in sequences.items())


def control_text(**keys):
    """A key that is None is left out."""
    return "".join(f"{key} = {text}\n" for key, text in (KEYS | keys).items() if text is not None)


def write_study(folder=".", alignment=None, tree=TREE, control=None, **keys):
    """Write gene.phy, gene.nwk and codeml.ctl."""
    texts = {
        "gene.phy": alignment or phylip(SEQUENCES),
        "gene.nwk": tree,
        "codeml.ctl": control or control_text(**keys),
    }
    for name, text in texts.items():
        Path(folder, name).write_bytes(text.encode("utf-8", "surrogateescape"))


# These three work in the current folder.


def read_job(**study):
    write_study(**study)
    return Control("codeml.ctl").job()


def run_study(**study):
    """The JSON of a whole run."""
    write_study(**study)
    run_control(Control("codeml.ctl"))
    return read_json(".")


def refused(**study):
    write_study(**study)
    return refusal(lambda: run_control(Control("codeml.ctl")))


def fits(result):
    return result["datasets"][0]["fits"]


def ratio_tests(result):
    return result["datasets"][0]["tests"]
