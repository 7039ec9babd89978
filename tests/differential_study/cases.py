"""Random combinations of codeml's options, with small simulated data. A seed fixes everything."""

from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np
from reference.codon_model import rate_matrix, translation
from scipy.linalg import expm
from shared import SHARED

MATRICES = ("jones", "wag", "lg", "dayhoff", "mtREV24", "mtmam", "mtArt", "cpREV64", "MtZoa")
DISTANCES = ("grantham", "miyata", "g1974c", "g1974p", "g1974v", "g1974a")
# Settings that clash with many others, or that pycodeml refuses by name.
STRAYS = (
    *({"model": model} for model in (1, 2, 3, 4, 5)),
    *({"NSsites": sites} for sites in (1, 3, 14, "0 1")),
    *({"aaDist": distance} for distance in (1, 7, 11)),
    *({"clock": clock} for clock in (1, 3)),
    {"fix_omega": 1, "omega": 1},
    {"fix_alpha": 0, "alpha": 0},
    {"fix_alpha": 1, "alpha": 0.5},
    {"fix_alpha": 1, "alpha": 0.5, "fix_rho": 1, "rho": 0.3},
    {"hkyREV": 1, "fix_kappa": 1},
    {"fix_blength": 2},
    {"estFreq": 1},
    {"Mgene": 3},
    {"runmode": -2},
)


class Case(NamedTuple):
    seed: int
    keys: dict
    shape: dict  # what the data and trees are like
    files: dict  # the text of each input

    def __str__(self):
        return " ".join(f"{key}={value}" for key, value in (self.keys | self.shape).items())

    def value(self, key):
        return self.keys.get(key, 0)


class Dice(Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, weights):
        return self.choices(list(weights), list(weights.values()))[0]


def draw_case(seed):
    dice = Dice(seed)
    keys = {"seqtype": dice.pick({1: 76, 2: 15, 3: 9}), "model": 0}
    keys["runmode"] = dice.pick(
        {0: 82, -2: 7, -3: 3 * (keys["seqtype"] == 1), 2: 2, 3: 2, 4: 2, 5: 2}
    )
    shape = {"taxa": dice.pick({4: 6, 5: 3, 6: 1}), "sites": dice.randint(30, 60), "genes": 1}
    (draw_codon_keys if keys["seqtype"] == 1 else draw_protein_keys)(dice, keys, shape)
    draw_common_keys(dice, keys, shape)
    if dice.chance(0.13):
        keys |= dice.choice(STRAYS)
    return Case(seed, keys, shape, input_files(dice, keys, shape))


def draw_codon_keys(dice, keys, shape):
    on_trees = keys["runmode"] == 0
    kinds = {"one": 13, "sites": 27, "branch": 11, "both": 14, "aaDist": 10, "genes": 12}
    kind = dice.pick(kinds | {"gamma": 6, "list": 4}) if on_trees else "one"
    keys["CodonFreq"] = dice.pick({0: 3, 1: 3, 2: 5, 3: 3, 4: 3, 5: 3, 6: 2, 7: 2})
    if kind == "sites":
        quick = {1: 5, 2: 5, 22: 3, 3: 4, 4: 3, 5: 3, 7: 4, 8: 4}
        keys["NSsites"] = dice.pick(quick | dict.fromkeys((6, 9, 10, 11, 12, 13), 1.7))
        keys["ncatG"] = dice.pick({2: 3, 3: 4, 4: 2, 5: 1})
    elif kind == "list":
        keys["NSsites"] = dice.choice(("0 1", "0 1 2", "1 0", "0 3", "1 22", "0 7"))
    elif kind == "branch":
        keys["model"] = dice.pick({1: 1, 2: 2})
    elif kind == "both":
        keys |= {"model": dice.choice((2, 3)), "NSsites": dice.choice((2, 3)), "ncatG": 3}
    elif kind == "aaDist":
        keys["aaDist"] = dice.choice((*range(-6, 0), *range(1, 7), 7, 7, 7, 7))
        keys["model"] = 2 * (keys["aaDist"] == 7 and dice.chance(0.4))
    elif kind == "genes":
        shape["genes"] = dice.pick({2: 3, 3: 1})
        keys |= {"Mgene": dice.pick({0: 3, 1: 1, 2: 3, 3: 3, 4: 3}), "CodonFreq": dice.randrange(6)}
    if kind == "gamma" or (kind in ("genes", "aaDist") and not keys["model"] and dice.chance(0.3)):
        draw_gamma(dice, keys, shape)
    if kind not in ("one", "branch", "genes"):
        shape["taxa"] = dice.pick({4: 5, 5: 1})
    many = keys["CodonFreq"] in (3, 6, 7)
    if (
        on_trees
        and kind != "genes"
        and dice.chance(0.3 if kind == "one" else 0.03 if many else 0.2)
    ):
        keys["estFreq"] = 1
    if dice.chance(0.25):
        keys |= {"fix_kappa": 1, "kappa": dice.choice((1, 2.5, 4))}
    elif kind != "aaDist" and keys.get("Mgene", 0) < 2 and dice.chance(0.15):
        keys["hkyREV"] = 1
    if kind != "list" and keys.get("aaDist", 7) == 7 and dice.chance(0.2):
        keys |= {"fix_omega": 1, "omega": dice.choice((1, 1, 2.5, 0.4))}


def draw_protein_keys(dice, keys, shape):
    slow = {6: 4, 8: 1.5, 9: 1} if keys["runmode"] == 0 else {}
    keys["model"] = dice.pick({0: 4, 1: 3, 2: 4, 3: 4} | slow)
    keys["aaRatefile"] = f"{dice.choice(MATRICES)}.dat"
    if keys["model"] == 6 and dice.chance(0.5):
        keys["aaDist"] = dice.choice((-1, 1)) * dice.randint(1, 6)
    if keys["model"] == 0 and keys["runmode"] == 0 and dice.chance(0.5):
        shape["genes"], keys["Mgene"] = 2, dice.choice((0, 1, 2))
    if keys["model"] < 8 and dice.chance(0.45):
        draw_gamma(dice, keys, shape)


def draw_gamma(dice, keys, shape):
    keys["fix_alpha"] = int(keys["runmode"] < 0 or dice.chance(0.35))
    keys |= {"alpha": dice.choice((0.3, 0.8, 2)), "ncatG": dice.randint(2, 4)}
    if shape["genes"] > 1 and dice.chance(0.5):
        keys["Malpha"] = 1


def draw_common_keys(dice, keys, shape):
    shape["tree"] = dice.pick({"unrooted": 7, "rooted": 1.5, "polytomy": 1.5})
    shape["unclean"], shape["trees"] = dice.chance(0.45), 1
    odds = {"icode": 0.3, "cleandata": 0.3, "getSE": 0.35, "verbose": 0.5, "ndata": 0.06}
    values = {"icode": dice.randint(1, 11), "verbose": dice.randint(1, 2), "ndata": 2}
    values |= {"getSE": dice.pick({1: 4, 2: 1}), "fix_blength": dice.choice((-1, 1, 2, 2, 3, 3))}
    if keys["runmode"] == 0:
        odds |= {"RateAncestor": 0.35, "fix_blength": 0.3 / shape["genes"] ** 2, "method": 0.15}
        if "NSsites" not in keys or isinstance(keys["NSsites"], int):
            shape["trees"] = dice.pick({1: 11, 2: 1})
        if (keys["seqtype"] > 1 or keys["model"] == 0) and dice.chance(0.17):
            keys["clock"], odds["fix_blength"] = dice.choice((1, 2)), 0
            shape["tree"] = dice.pick({"rooted": 6, "unrooted": 1})
            shape["dated"] = dice.chance(0.2)
    elif keys["runmode"] > 0:
        shape["tree"], shape["taxa"] = (
            "unrooted",
            4 + dice.chance(0.3 + 0.6 * (keys["seqtype"] > 1)),
        )
        shape["unclean"] &= keys["runmode"] != 4
    keys["verbose"] = 0
    keys |= {key: values.get(key, 1) for key, odd in odds.items() if dice.chance(odd)}


def random_tree(dice, n_taxa, kind):
    """Nested lists of tip numbers."""
    nodes = dice.sample(range(n_taxa), n_taxa)
    if kind == "polytomy" and n_taxa > 4 and dice.chance(0.6):
        nodes[:3] = [nodes[:3]]
    while len(nodes) > {"rooted": 2, "unrooted": 3, "polytomy": 4}[kind]:
        nodes.append([nodes.pop(dice.randrange(len(nodes))) for _ in range(2)])
        dice.shuffle(nodes)
    return nodes


def newick(dice, tree, keys):
    """With the lengths and labels that the keys need."""
    n_branches = str(tree).count(",") + str(tree).count("[")
    labelled = (keys["seqtype"] == 1 and keys["model"] in (2, 3)) or keys.get("clock") == 2
    single = (keys["model"] == 2 and keys.get("NSsites")) or keys.get("NSsites") == 3
    n_labels = labelled * (1 if single else dice.pick({1: 3, 2: 1}))
    marks = dict(zip(dice.sample(range(n_branches), n_labels), count(1)))
    branches = count()

    def branch(node):
        label = marks.get(next(branches), 0)
        # codeml's local clocks need every label written out.
        mark = f" #{label}" if label or keys.get("clock") == 2 else ""
        length = f": {dice.uniform(0.03, 0.5):.4f}" if keys.get("fix_blength", 0) > 0 else ""
        return (f"s{node + 1}" if isinstance(node, int) else clade(node)) + length + mark

    def clade(node):
        return f"({', '.join(map(branch, node))})"

    return clade(tree)


def simulate(dice, tree, code, n_sites):
    """Each tip's codons, with three classes of omega."""
    random = np.random.default_rng(dice.getrandbits(32))
    frequencies = random.dirichlet(np.full(len(code), 4.0))
    silent, neutral = (rate_matrix(code, frequencies, 2.5, omega) for omega in (0, 1))
    omegas = (random.uniform(0.05, 0.4), 1, random.uniform(1, 6))
    matrices = np.array([silent + omega * (neutral - silent) for omega in omegas])
    weights = (0.6, 0.25, 0.15)
    matrices /= -np.einsum("k,i,kii->", weights, frequencies, matrices)
    classes, codons, tips = random.choice(3, n_sites, p=weights), list(code), {}

    def descend(node, states):
        if isinstance(node, int):
            tips[node] = [codons[state] for state in states]
            return
        for child in node:
            rows = expm(matrices * random.uniform(0.05, 0.6))[classes, states].cumsum(axis=1)
            descend(child, (rows < random.random((n_sites, 1)) * rows[:, -1:]).sum(axis=1))

    descend(tree, random.choice(len(code), n_sites, p=frequencies))
    return [tips[tip] for tip in sorted(tips)]


def alignment(dice, tree, keys, shape):
    code, n_sites, protein = translation(keys.get("icode", 0)), shape["sites"], keys["seqtype"] == 2
    rows = simulate(dice, tree, code, n_sites)
    if protein:
        rows = [[code[codon] for codon in row] for row in rows]
    for _ in range(dice.randint(2, 7) * shape["unclean"]):
        row, site = dice.choice(rows), dice.randrange(n_sites)
        old = row[site]
        vague = (
            "---",
            "---",
            "???",
            "NNN",
            old[:2] + "N",
            old[0] + "--",
            old[:2] + "Y",
            "R" + old[1:],
        )
        row[site] = dice.choice("--?X" if protein else vague)
    header = f"{len(rows)} {len(''.join(rows[0]))}"
    if (genes := shape["genes"]) > 1:
        sizes = [len(range(gene, n_sites, genes)) for gene in range(genes)]
        header += f" G\nG {genes} {' '.join(map(str, sizes))}"
    return header + "\n" + "".join(f"s{n}  {''.join(row)}\n" for n, row in enumerate(rows, 1))


def control_file(keys):
    names = {"seqfile": "data.phy", "treefile": "trees.nwk", "outfile": "mlc"}
    return "".join(f"{key} = {value}\n" for key, value in (names | keys).items())


def input_files(dice, keys, shape):
    trees = [random_tree(dice, shape["taxa"], shape["tree"]) for _ in range(shape["trees"])]
    end = " @0.8;\n" if shape.get("dated") else ";\n"
    files = {
        "codeml.ctl": control_file(keys),
        "data.phy": "\n".join(
            alignment(dice, trees[0], keys, shape) for _ in range(keys.get("ndata", 1))
        ),
        "trees.nwk": f"{shape['taxa']} {len(trees)}\n"
        + "".join(newick(dice, tree, keys) + end for tree in trees),
    }
    tables = [keys["aaRatefile"]] if "aaRatefile" in keys else []
    distance = abs(keys.get("aaDist", 0))
    if 0 < distance < 7:
        tables.append(f"{DISTANCES[distance - 1]}.dat")
    if distance == 7:
        files["OmegaAA.dat"] = dice.choice(
            ("2\n1: RK DE IL IV ST AS AG FY\n", "3\n1: RK DE RH QE\n2: IL IV LV AV AT ST LF\n")
        )
    return files | {name: (SHARED / "data/paml" / name).read_text("latin-1") for name in tables}
