"""A small simulated study of nucleotides that determines every parameter of baseml's models."""

import numpy as np
from scipy.linalg import expm

NAMES = ("ant", "bee", "cod", "doe", "eel")
UNROOTED = "((ant: 0.1, bee: 0.15): 0.1, (cod: 0.1, doe: 0.2): 0.08, eel: 0.3);"
ROOTED = "(((ant, bee) #1, (cod, doe)), eel);"
N_SITES = 1500


def simulate(seed=1, gaps=False):
    """Under GTR with gamma rates, and faster at third positions."""
    random = np.random.default_rng(seed)
    frequencies = np.array([0.2, 0.3, 0.35, 0.15])
    matrix = (
        np.array([[0, 5, 1, 1.5], [5, 0, 0.8, 1], [1, 0.8, 0, 3], [1.5, 1, 3, 0]]) * frequencies
    )
    matrix -= np.diag(matrix.sum(axis=1))
    matrix /= -frequencies @ matrix.diagonal()
    speeds, speed_of_site = np.unique(
        random.choice([0.05, 0.5, 2.0], N_SITES) * np.resize([1, 0.7, 1.6], N_SITES),
        return_inverse=True,
    )

    def descend(states, length):
        chances = expm(speeds[:, None, None] * matrix * length)[speed_of_site, states]
        return (chances.cumsum(axis=1)[:, :3] < random.random((N_SITES, 1))).sum(axis=1)

    root = random.choice(4, N_SITES, p=frequencies)
    left, right = descend(root, 0.1), descend(root, 0.08)
    tips = zip((left, left, right, right, root), (0.1, 0.15, 0.1, 0.2, 0.35), strict=True)
    letters = np.array(list("TCAG"))[[descend(*tip) for tip in tips]]
    if gaps:
        is_lost = random.random(letters.shape) < 0.04
        letters[is_lost] = random.choice(list("-----?NRYW"), is_lost.sum())
        letters[:, 7] = "-"
    return ["".join(row) for row in letters]


def phylip(sequences, header=""):
    rows = "".join(f"{name}  {row}\n" for name, row in zip(NAMES, sequences, strict=False))
    return f"{len(sequences)} {len(sequences[0])} {header}\n{rows}"


def write_nucleotide_study(folder, keys="", alignment=None, tree=UNROOTED):
    """`keys` are written as in "model=4 clock=1"; a comma stands for a space."""
    folder.mkdir(exist_ok=True)
    (folder / "gene.phy").write_text(alignment or phylip(simulate()))
    (folder / "gene.nwk").write_text(
        f"{tree.count(',') // tree.count(';') + 1} {tree.count(';')}\n{tree}\n"
    )
    words = f"seqfile=gene.phy treefile=gene.nwk outfile=mlb {keys}".split()
    lines = (word.replace("=", " = ").replace(",", " ") + "\n" for word in words)
    (folder / "baseml.ctl").write_text("".join(lines))
    return folder
