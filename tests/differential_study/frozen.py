"""Parameter vectors away from every bound, at which to freeze both programs."""

from random import Random

from .cases import control_file

RANGES = {
    "p": (0.2, 0.45),  # two of them leave room for a third
    "q": (0.1, 0.22),  # and four for a fifth
    "l": (0.05, 0.5),
    "m": (0.55, 0.95),
    "h": (1.3, 4),
    "x": (0.3, 2.5),
}
# The kinds of number in the block of omegas, by `model` and `NSsites`.
BLOCKS = {
    (0, 1): "pl",
    (0, 2): "pplh",
    (0, 22): "pplh",
    (0, 4): "qqqq",
    (0, 5): "xx",
    (0, 6): "pxxx",
    (0, 7): "xx",
    (0, 8): "mxxh",
    (0, 9): "mxxxx",
    (0, 10): "mxxxx",
    (0, 11): "mxxhx",
    (0, 12): "pphxx",
    (0, 13): "pphxxx",
    (2, 2): "pplh",
    (2, 3): "pplmh",
    (3, 2): "pplx",
    (3, 3): "pplmx",
}


def omega_block(case):
    model, sites = case.keys["model"], case.value("NSsites")
    if (model, sites) == (0, 3):
        n_classes = case.keys.get("ncatG", 4)
        return "q" * (n_classes - 1) + "x" * n_classes
    block = BLOCKS.get((model, sites), "")
    if model == 3 and block:
        block += "x" * (1 + ("#2" in case.files["trees.nwk"]))
    return block[:-1] if case.value("fix_omega") and (model or sites in (2, 22, 8)) else block


def ages(random, branches):
    """Of the inner nodes, the root's first."""
    found = {branches[0][0]: 0.8}
    parents = {parent for parent, _ in branches}
    for parent, child in branches:
        if child in parents:
            found[child] = found[parent] * random.uniform(0.4, 0.8)
    return [found[node] for node in sorted(found)]


def interior_vector(case, fit):
    random = Random(case.seed)
    times = []
    if case.value("clock") and fit.branches:
        times = ages(random, fit.branches)[case.shape.get("dated", 0) :]
    block = omega_block(case) if case.keys["seqtype"] == 1 else ""
    kinds = ("x" if case.value("clock") else "l") * (fit.n_times - len(times))
    kinds += ("m" if case.value("aaDist") < 0 else "x") * (fit.np - fit.n_times - len(block))
    vector = times + [random.uniform(*RANGES[kind]) for kind in kinds + block]
    if (case.keys["model"], case.value("NSsites")) == (0, 3):
        n_classes = block.count("x")
        vector[-n_classes:] = sorted(vector[-n_classes:])
    return vector


def single_fit(case):
    """The case cut down to one of its fits, and that fit's place. codeml 4.9j freezes no more."""
    keys = {key: value for key, value in case.keys.items() if key != "ndata"}
    models = str(case.value("NSsites")).split()
    if len(models) > 1:
        keys |= {"NSsites": int(models[-1]), "ncatG": 3 if models[-1] == "3" else 10}
    trees = f"{case.shape['taxa']} 1\n{case.files['trees.nwk'].splitlines()[1]}\n"
    files = {"codeml.ctl": control_file(keys), "trees.nwk": trees}
    files["data.phy"] = case.files["data.phy"].split("\n\n")[0].rstrip() + "\n"
    return case._replace(keys=keys, files=case.files | files), len(models) - 1


def frozen_at(case, vector):
    vector = vector * (case.shape["genes"] if case.value("Mgene") == 1 else 1)
    return case.files | {"in.codeml": f"-1 {' '.join(f'{value:.6f}' for value in vector)}\n"}
