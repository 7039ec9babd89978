"""The lists in a result's JSON, as tables. Nothing is computed here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..data.errors import InputError
from ..engine.parameters import LENGTHS
from ..reports.stored import _reader
from .tables import Row, Table, flat

# The columns that are printed. Those that tell rows apart come first, if they differ.
_PLACES = ("dataset", "part", "tree", "foreground")
_SIMULATED = "null alternative generator replicates"
_SHOWN = {
    "fits": "model lnL np AIC converged tree_length",
    "tests": "null alternative statistic distribution p_value p_value_holm prd",
    "sites": "model method site column residue p_selected mean_omega sd_omega p_switching",
    "selected_sites": "model method branch site column residue probability",
    "parameters": "model parameter element value",
    "site_classes": "model class weight omega synonymous_rate rate",
    "branches": "model branch name label length omega dN dS",
    "pairs": "sequences t kappa omega dN dS distance",
    "tree_comparisons": "model difference standard_error p_kh p_sh p_rell",
    "load": f"{_SIMULATED} prd median percentile_95 p_value exceeds_load",
    "load_left_out": "null alternative reason",
    "parametric_bootstrap": f"{_SIMULATED} statistic percentile_95 p_value",
    "goldman_cox": "model sites statistic null_median null_95 p_value",
    "misfits": "model feasible extra_substitutions null_median null_95 p_value",
    "misfit_branches": "model branch extra_substitutions null_mean p_value holm_p_value",
    "misfit_patterns": "model kind pattern observed expected extra_substitutions columns",
    "embedding": "edge triad embeddable failed_checks statistic p_value significant reliable",
    "embedding_skipped": "taxa reason",
    "tetrads": "taxa sites best_discrete best_continuous differs converged",
}
_IN_OTHER_TABLES = {
    "fits": "site_classes divergence selected_sites branches branch_labels partitions vector",
    "misfits": "branches over_represented under_represented",
}


def as_table(name: str, rows: Sequence[Row]) -> Table:
    differing = [key for key in _PLACES if len({row.get(key) for row in rows}) > 1]
    return Table(rows, [*differing, *_SHOWN[name].split()])


def document_table(name: str, datasets: Iterable[tuple[int, Row]]) -> Table:
    """From data sets with their numbers."""
    rows = [
        {"dataset": number, **({"part": dataset["part"]} if dataset.get("part") else {}), **row}
        for number, dataset in datasets
        for row in _rows(name, dataset)
    ]
    return as_table(name, rows)


def site_rows(text: str) -> list[Row]:
    """From the text of a .sites.tsv file."""
    names, *rows = (line.split("\t") for line in text.rstrip("\n").split("\n"))
    readers = list(map(_reader, names))
    try:
        return [
            {n: read(c) if c else None for n, read, c in zip(names, readers, cells, strict=True)}
            for cells in rows
        ]
    except ValueError:
        raise InputError("the .sites.tsv file of this result is damaged. Repeat the run.") from None


def _rows(name: str, dataset: Row) -> Iterator[Row]:
    if name in _PARTS:
        owner, parts = _PARTS[name]
        for record in dataset.get(owner, ()):
            place = {key: record[key] for key in ("model", "tree", "foreground") if key in record}
            yield from (place | dict(flat(part)) for part in parts(record, dataset))
        return
    if name == "pairs" and dataset.get("distances"):
        names, rows = dataset["sequences"], [row for row in dataset["distances"] if row]
        for row in rows:  # of a lower triangle
            pairs = zip(names, row, strict=False)
            yield from ({"sequences": [names[len(row)], b], "distance": d} for b, d in pairs)
    left_out = _IN_OTHER_TABLES.get(name, "").split()
    for record in dataset.get(name, ()):
        row = dict(flat({key: value for key, value in record.items() if key not in left_out}))
        row.pop(f"parameters.{LENGTHS}", None)
        yield row


def _parameters(fit: Row, _: Row) -> Iterator[Row]:
    for name, value in fit["parameters"].items():
        if name != LENGTHS:
            elements: Any = enumerate(value) if isinstance(value, list) else [(None, value)]
            yield from ({"parameter": name, "element": k, "value": x} for k, x in elements)


def _site_classes(fit: Row, _: Row) -> Iterator[Row]:
    for number, own in enumerate(fit.get("partitions", ()), 1):
        pairs = enumerate(zip(own["class_weights"], own["class_rates"], strict=True), 1)
        yield from (
            {"partition": number, "class": k, "weight": w, "rate": r} for k, (w, r) in pairs
        )
    if classes := fit.get("site_classes"):
        speeds = classes.get("synonymous_rates")
        for k, (weight, omegas) in enumerate(
            zip(classes["weights"], classes["omegas"], strict=True)
        ):
            yield {
                "class": k + 1,
                "weight": weight,
                "omega": omegas[0] if len(omegas) == 1 else omegas,  # by branch label
                "synonymous_rate": speeds[k] if speeds else None,
            }


def _branches(fit: Row, dataset: Row) -> Iterator[Row]:
    names, divergence = dataset["sequences"], fit.get("divergence") or {}
    for index, branch in enumerate(fit["branches"]):
        node = int(branch.rpartition(".")[2])
        yield {
            "branch": branch,
            "name": names[node - 1] if node <= len(names) else None,
            "label": fit["branch_labels"][index],
            "length": fit["parameters"][LENGTHS][index],
            **{
                k: v[index] if isinstance(v, list) else v for k, v in divergence.items() if k != "t"
            },
        }


def _patterns(misfits: Row, _: Row) -> Iterator[Row]:
    for kind in ("over", "under"):
        for pattern in misfits[f"{kind}_represented"]:
            partners = list(pattern.get("turned_into", {}).items())
            yield {"kind": kind, **pattern, "turned_into": partners}


# Tables whose rows are parts of the records of another list.
_PARTS: dict[str, tuple[str, Callable[[Row, Row], Iterable[Row]]]] = {
    "parameters": ("fits", _parameters),
    "site_classes": ("fits", _site_classes),
    "branches": ("fits", _branches),
    "selected_sites": ("fits", lambda fit, _: fit.get("selected_sites", ())),
    "misfit_branches": ("misfits", lambda misfits, _: misfits["branches"]),
    "misfit_patterns": ("misfits", _patterns),
}
