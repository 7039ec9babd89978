"""What the models of synonymous rates found, in words and tables."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.results import STRONG_SUPPORT, DatasetResult, Fit, SitePosteriors
from ..data.foreground import branch_name
from ..data.messages import listed
from .text import first_residues, table


def rate_sections(dataset: DatasetResult, names: Sequence[str], brief: bool) -> list[list[str]]:
    named = list(zip(dataset.fits, names, strict=True))
    return [_variation(named), list(_supported(dataset, named, brief))]


def _variation(named: Sequence[tuple[Fit, str]]) -> list[str]:
    rows = [
        (name, *(f"{cv:.3f}" for cv in fit.rate_variation))
        for fit, name in named
        if fit.rate_variation
    ]
    header = ("Coefficient of variation", "Synonymous", "Nonsynonymous")
    return table(header, rows, numeric=(1, 2))


def _supported(
    dataset: DatasetResult, named: Sequence[tuple[Fit, str]], brief: bool
) -> Iterator[str]:
    alignment, letters = dataset.alignment, first_residues(dataset.alignment)

    def sites(chosen: np.ndarray, factors: np.ndarray | None = None) -> str:
        words = [
            f"{alignment.columns[site] + 1}{letters[site]}"
            + ("" if factors is None else f" ({factors[site]:.3g})")
            for site in chosen
        ]
        return (listed(words) if brief and factors is not None else ", ".join(words)) or "none"

    def supported(posteriors: SitePosteriors) -> str:
        return sites(np.flatnonzero(posteriors.is_supported), posteriors.bayes_factors)

    lines = []
    for fit, name in named:
        if fit.neb and fit.neb.by_branch and brief:
            lines.append(f"  {name}: branch by branch in the summary file")
        elif fit.neb and fit.neb.by_branch is not None:
            tree, found = fit.setting.tree, fit.neb.by_branch
            lines += [
                f"  {name}, on {branch_name(tree, alignment.names, branch)}: {supported(own)}"
                for branch, own in found.items()
                if own.is_supported.any()
            ] or [f"  {name}: none"]
        elif fit.neb and fit.neb.rates and fit.model.family not in ("Proportional", "M1a", "M7"):
            lines.append(f"  {name}: {supported(fit.neb)}")
    if lines:
        yield f"Sites with a Bayes factor above {STRONG_SUPPORT:g} for positive selection, by NEB"
        yield from lines
    name_of = {id(fit): name for fit, name in named}
    for test, lost, gained in dataset.site_support:
        contrast = f"{test.null.model.name} : {name_of[id(test.alternative)]}"
        yield f"Sites that lose support once synonymous rates vary ({contrast}): {sites(lost)}"
        if len(gained):
            yield f"Sites that gain support ({contrast}): {sites(gained)}"
