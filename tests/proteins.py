"""Simulated proteins, and a textbook twin of the amino-acid models."""

from itertools import product

import numpy as np
from scipy.linalg import expm

LETTERS = "ARNDCQEGHILKMFPSTWYV"
BELOW = np.tril_indices(20, -1)
CODE = dict(
    zip(
        map("".join, product("TCAG", repeat=3)),
        "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
        strict=True,
    )
)
_AMBIGUOUS = {"B": "DN", "Z": "EQ", "J": "IL"}


def symmetric(by_pair):
    matrix = np.zeros((20, 20))
    matrix[BELOW] = by_pair
    return matrix + matrix.T


def invented_matrix(seed=0):
    """Exchangeabilities about as uneven as empirical ones, and frequencies."""
    random = np.random.default_rng(seed)
    exchange = symmetric(random.lognormal(3, 1.2, 190).round(2))
    exchange[19, 9] = exchange[9, 19] = 400
    return exchange, random.multinomial(10_000, random.dirichlet([6] * 20)) / 10_000


def dat_text(exchange, frequencies):
    rows = [*(exchange[i, :i] for i in range(1, 20)), [], frequencies]
    return "".join(" ".join(f"{x:g}" for x in row) + "\n" for row in rows)


def rate_matrix(exchange, frequencies):
    rates = exchange * frequencies
    rates -= np.diag(rates.sum(axis=1))
    return rates / -(frequencies @ rates.diagonal())


def from_codon(kappa):
    exchange, sense = np.zeros((20, 20)), [c for c in CODE if CODE[c] != "*"]
    for first, second in product(sense, repeat=2):
        changes = [{a, b} for a, b in zip(first, second, strict=True) if a != b]
        if len(changes) == 1 and CODE[first] != CODE[second]:
            sizes = [list(CODE.values()).count(CODE[codon]) for codon in (first, second)]
            rate = kappa if changes[0] in ({"T", "C"}, {"A", "G"}) else 1
            exchange[LETTERS.index(CODE[first]), LETTERS.index(CODE[second])] += rate / np.prod(
                sizes
            )
    return exchange


def random_tree(n_tips, random, mean_length=0.1):
    """Unrooted. A node is a name or a list of (child, length)."""
    nodes = [f"s{tip}" for tip in range(n_tips)]

    def branch():
        return nodes.pop(random.integers(len(nodes))), round(random.gamma(2, mean_length / 2), 4)

    while len(nodes) > 3:
        nodes.append([branch(), branch()])
    return [branch() for _ in range(len(nodes))]


def newick(node):
    if isinstance(node, str):
        return node
    return "(" + ",".join(f"{newick(child)}:{length}" for child, length in node) + ")"


def simulate(tree, exchange, frequencies, n_sites, random, speeds=(1.0,)):
    rates, sequences = rate_matrix(exchange, frequencies), {}
    classes = random.integers(len(speeds), size=n_sites)

    def descend(node, states):
        if isinstance(node, str):
            sequences[node] = "".join(LETTERS[state] for state in states)
            return
        for child, length in node:
            chances = np.array([expm(rates * length * speed) for speed in speeds])[classes, states]
            drawn = (chances.cumsum(axis=1) < random.random((n_sites, 1))).sum(axis=1)
            descend(child, drawn.clip(max=19))

    descend(tree, random.choice(20, n_sites, p=frequencies))
    return sequences


def phylip(sequences, options=""):
    header = f"{len(sequences)} {len(next(iter(sequences.values())))}{options}\n"
    return header + "".join(f"{name}  {letters}\n" for name, letters in sequences.items())


def observed(sequences):
    counts = np.array(["".join(sequences).count(letter) for letter in LETTERS])
    return counts / counts.sum()


def log_likelihood(tree, sequences, exchange, frequencies):
    rates = rate_matrix(exchange, frequencies)

    def below(node):
        if isinstance(node, str):
            meanings = (c if c in LETTERS else _AMBIGUOUS.get(c, LETTERS) for c in sequences[node])
            return np.array([[letter in meaning for letter in LETTERS] for meaning in meanings])
        return np.prod([below(child) @ expm(rates * t).T for child, t in node], axis=0)

    return np.log(below(tree) @ frequencies).sum()


def write_inputs(folder, tree, sequences, matrix, **keys):
    """A key whose value is None is left out."""
    (folder / "seqs").write_text(sequences if isinstance(sequences, str) else phylip(sequences))
    (folder / "tree").write_text(f"{newick(tree).count(':') // 2 + 2} 1\n{newick(tree)};\n")
    (folder / "own.dat").write_text(dat_text(*matrix))
    files = {"seqfile": "seqs", "treefile": "tree", "outfile": "mlc", "aaRatefile": "own.dat"}
    keys = files | {"seqtype": 2} | keys
    lines = (f"{key} = {value}\n" for key, value in keys.items() if value is not None)
    (folder / "codeml.ctl").write_text("".join(lines))
