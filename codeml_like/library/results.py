"""A result as plain data: its JSON and its table of sites, whether fresh or read from disk."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.errors import InputError, writing
from ..data.messages import counted, listed
from ..data.text import read_text
from ..reports import stored
from ..reports.files import write_files
from .result_tables import as_table, document_table, site_rows
from .tables import Page, Printed, Row, Table

_TITLES = {
    "fits": "Fits",
    "tests": "Tests",
    "tree_comparisons": "Trees",
    "pairs": "Pairs",
    "load": "Phenomenological load",
    "load_left_out": "Tests without a load",
    "parametric_bootstrap": "Parametric bootstrap",
    "goldman_cox": "Goldman-Cox test",
    "misfits": "MISFITS",
    "embedding": "Embedding",
    "embedding_skipped": "Not checked for embedding",
    "tetrads": "Tetrads",
}


@dataclass(frozen=True, repr=False)
class Fit(Printed):
    """One model on one tree."""

    model: str
    lnL: float
    np: int
    AIC: float
    converged: bool
    parameters: dict[str, Any]
    newick: str
    site_classes: Table
    branches: Table
    sites: Table

    def _page(self) -> Page:
        state = "" if self.converged else ", NOT CONVERGED"
        values = (item for item in self.parameters.items() if item[0] != "branch_lengths")
        tables = {
            "Estimates": Table({"parameter": name, "value": value} for name, value in values),
            "Site classes": self.site_classes,
        }
        return Page([f"{self.model}: lnL = {self.lnL:.6f}, np = {self.np}{state}"], tables)


@dataclass(frozen=True)
class RatioTest:
    """A likelihood ratio test. `prd` is the percentage of M0's deviance that it explains."""

    null: str
    alternative: str
    statistic: float
    df: int
    distribution: str
    p_value: float
    prd: float | None


class _Listed:
    """A table of a result, made on first use."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Result, _: type | None = None) -> Table:
        if result is None:
            return self
        table = document_table(self._name, enumerate(result.document["datasets"], 1))
        return result.__dict__.setdefault(self._name, table)


@dataclass(frozen=True, repr=False)
class Result(Printed):
    """All that a run found. `document` is its JSON, and `sites_tsv` the text of its .sites.tsv."""

    document: dict[str, Any]
    sites_tsv: str = ""

    fits = _Listed()
    tests = _Listed()
    parameters = _Listed()
    site_classes = _Listed()
    branches = _Listed()
    selected_sites = _Listed()
    pairs = _Listed()
    tree_comparisons = _Listed()
    load = _Listed()
    load_left_out = _Listed()
    parametric_bootstrap = _Listed()
    goldman_cox = _Listed()
    misfits = _Listed()
    misfit_branches = _Listed()
    misfit_patterns = _Listed()
    embedding = _Listed()
    embedding_skipped = _Listed()
    tetrads = _Listed()

    @cached_property
    def sites(self) -> Table:
        """Every site's posteriors under every mixture."""
        return as_table("sites", site_rows(self.sites_tsv))

    @property
    def warnings(self) -> list[str]:
        return list(self.document.get("warnings", ()))

    def fit(self, model: str | None = None, **where: Any) -> Fit:
        """The one fit of `model`. If need be, choose a `dataset`, `tree` or `foreground`."""
        row = self.fits[_only(self.fits, "fit", {"model": model} | where)]
        dataset = self.document["datasets"][row["dataset"] - 1]
        place = {key: row[key] for key in ("model", "tree", "foreground")}
        record = next(f for f in dataset["fits"] if place.items() <= f.items())
        alone = [(row["dataset"], dataset | {"fits": [record]})]
        # Under LineageDual the sites of one fit are listed by branch, in the foreground's column.
        place = {key: value for key, value in place.items() if value is not None}
        return Fit(
            **{k: record[k] for k in ("model", "lnL", "np", "AIC", "converged", "newick")},
            parameters=dict(record["parameters"]),
            site_classes=document_table("site_classes", alone),
            branches=document_table("branches", alone),
            sites=self.sites.where(dataset=row["dataset"], **place),
        )

    def test(
        self, null: str | None = None, alternative: str | None = None, **where: Any
    ) -> RatioTest:
        """The one test of these models, chosen as `fit` chooses."""
        wanted = {"null": null, "alternative": alternative} | where
        row = self.tests[_only(self.tests, "test", wanted)]
        return RatioTest(**{key: row[key] for key in RatioTest.__dataclass_fields__})

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write NAME.json and NAME.sites.tsv, from NAME or NAME.json. Returns the first."""
        stem = os.path.expanduser(path).removesuffix(".json")
        main, sites = Path(f"{stem}.json"), Path(f"{stem}.sites.tsv")
        text = json.dumps(self.document, allow_nan=False) + "\n"
        write_files([(sites, [self.sites_tsv])] * bool(self.sites_tsv) + [(main, [text])])
        if not self.sites_tsv:
            with writing(sites):
                sites.unlink(missing_ok=True)  # another result's would pass for this one's
        return main

    def __reduce__(self) -> tuple[type, tuple]:
        return Result, (self.document, self.sites_tsv)  # without the tables made from them

    def _page(self) -> Page:
        datasets = self.document["datasets"]
        lines = list(map(_heading, datasets[:5]))
        lines += [f"... and {counted(len(datasets) - 5, 'more data set')}"] * (len(datasets) > 5)
        return Page(lines, {t: getattr(self, name) for name, t in _TITLES.items()}, self.warnings)


def _heading(dataset: Row) -> str:
    source = ", ".join(filter(None, (dataset["alignment"], dataset.get("part"))))
    n_sites = dataset["n_sites" if "n_sites" in dataset else "codons"]
    return f"{source}: {len(dataset['sequences'])} sequences, {counted(n_sites, 'site')}"


def _only(table: Table, noun: str, wanted: Row) -> int:
    """The one row that has the wanted values. Names of models ignore case."""
    keys = ("null", "alternative") if noun == "test" else ("model",)
    wanted = {key: getattr(v, "name", v) for key, v in wanted.items() if v is not None}

    def matches() -> Iterator[int]:
        for index, row in enumerate(table):
            pairs = ((row.get(key), value, key in keys) for key, value in wanted.items())
            if all(
                a == b or (is_name and str(a).lower() == str(b).lower()) for a, b, is_name in pairs
            ):
                yield index

    found = list(matches())
    if len(found) == 1:
        return found[0]
    names = list(dict.fromkeys(":".join(row[key] for key in keys) for row in table))
    advice = " Name one, with its dataset, tree or foreground if need be." * bool(found)
    raise InputError(
        f"{len(found) or 'no'} {noun}s match {wanted or 'this call'}. The result has "
        f"{listed(names) or 'none'}.{advice}"
    )


def read_result(path: str | os.PathLike[str]) -> Result:
    """What a run or `Result.save` wrote, from the path of the JSON file or of the outfile."""
    path = os.path.expanduser(path)
    document, sites = stored.read_result(path), Path(f"{stored.outfile_of(path)}.sites.tsv")
    return Result(document, read_text(sites, str(sites)) if sites.exists() else "")
