"""PAML's tables of site classes and site posteriors, in the main file and in rst."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.results import Fit, GridPosterior, SitePosteriors
from .long_tables import long_table
from .paml_titles import TITLES
from .text import row

_BEB_HEADING = (
    "Bayes Empirical Bayes (BEB) analysis (Yang, Wong & Nielsen 2005. Mol. Biol. Evol. "
    "22:1107-1118)"
)
_FOREGROUND_HEADING = "Positive sites for foreground lineages Prob(w>1):"
_BETA_PART = " p0 = {p0}  p = {p}  q = {q}\n(p1 = {p1}) "
_SHAPES = {
    "M5": "  a={a}  b={b}\n",
    "M6": " p0 = {p0}  a0 = {a0}  b0 = {b0}\n(p1 = {p1}) a1 = {a1} (b1 = {a1})\n",
    "M7": "p = {p}  q = {q}\n",
    "M8": " p0 = {p0}  p = {p} q = {q}\n (p1 = {p1}) w = {omega_s}\n",
    "M9": _BETA_PART + "a = {a}  b = {b}\n",
    "M10": _BETA_PART + "a = {a}  b = {b}\n",
    "M11": _BETA_PART + "u = {mu}  s = {sigma}\n",
    "M12": "p0 = {p_zero}  p1 = {p0}  u2 = {mu2}  s1 = {sigma1}  s2 = {sigma2}\n",
    "M13": (
        "p0 = {p0}  p1 = {p1} (p2 = {p2})\n"
        " u2 = {mu2}  s0 = {sigma0}  s1 = {sigma1}  s2 = {sigma2}\n"
    ),
}


def shape_parameters(fit: Fit) -> str:
    numbers = {name: value for name, value in fit.values.items() if np.ndim(value) == 0}
    numbers |= {f"p{k}": p for k, p in enumerate(fit.values.get("proportions", ()))}
    texts = {name: f"{number:9.5f}" for name, number in numbers.items()}
    return _SHAPES.get(fit.model.family, "").format_map(texts)


def class_table(fit: Fit) -> str:
    weights, omegas, n_classes = fit.weights, fit.omegas, fit.model.n_classes
    text = f"\nMLEs of dN/dS (w) for site classes (K={n_classes})\n\n"
    kind = TITLES[fit.model.family].model
    last = n_classes - 1
    if kind == 0:
        # Where each branch has its own omega, these are means over the branches.
        ratios = omegas.mean(axis=1)
        text += f"p: {row(' %8.5f', weights)}\nw: {row(' %8.5f', ratios)}\n"
        if fit.speeds is not None:
            text += f"\nsynonymous rates:    {row(' %8.5f', fit.speeds)}\n"
            text += f"nonsynonymous rates: {row(' %8.5f', fit.speeds * ratios)}\n"
        is_empty = weights[last] < 1e-5 and ratios[last] > 1
    elif kind == 2:
        text += "site class             0        1       2a       2b\n"
        for label, numbers in zip(
            ("proportion", "background w", "foreground w"), (weights, *omegas.T), strict=True
        ):
            text += f"{label:<15}{row(' %8.5f', numbers)}\n"
        last = 2
        is_empty = weights[last] < 1e-5 and omegas[last, 1] > 1
    else:
        text += f"site class    {row(' %9d', range(n_classes))}\n"
        text += f"proportion     {row(' %9.5f', weights)}\n"
        for number, numbers in enumerate(omegas.T):
            text += f"branch type {number}: {row(' %9.5f', numbers)}\n"
        is_empty = weights[last] < 1e-5
    return text + (f"\n(note that p[{last}] is zero)\n" if is_empty else "")


def _selected_rows(posteriors: SitePosteriors, residues: Sequence[str]) -> Iterator[str]:
    assert posteriors.selected is not None
    for site in np.flatnonzero(posteriors.selected > 0.5).tolist():
        p = posteriors.selected[site]
        stars = "**" if p > 0.99 else "*" if p > 0.95 else ""
        start = f"{site + 1:6d} {residues[site]}"
        if posteriors.mean_omega is None:
            yield f"{start} {p:.3f}{stars}\n"
            continue
        error = "" if posteriors.sd_omega is None else f" +- {posteriors.sd_omega[site]:5.3f}"
        yield f"{start} {p:10.3f}{stars:<8} {posteriors.mean_omega[site]:.3f}{error}\n"


def _site_list(posteriors: SitePosteriors, residues: Sequence[str], first: str) -> Iterator[str]:
    yield "\nPositively selected sites (*: P>95%; **: P>99%)\n"
    yield f"(amino acids refer to 1st sequence: {first})\n\n"
    yield "            Pr(w>1)     post mean +- SE for w\n\n"
    yield from _selected_rows(posteriors, residues)
    yield "\n"


def _has_selected_class(fit: Fit) -> bool:
    return bool(((fit.omegas[:, 0] > 1) & (fit.weights > 0.1 / len(fit.by_site))).any())


def _lists_sites(fit: Fit) -> bool:
    is_site_model = TITLES[fit.model.family].model == 0 and not fit.model.has_switching
    return is_site_model and fit.model.family not in ("M1a", "M7", "LineageDual")


def main_posteriors(fit: Fit, residues: Sequence[str], first: str) -> Iterator[str]:
    """`first` is the name of the first sequence, whose `residues` are shown."""
    assert fit.neb
    is_branch_site = fit.model.family in ("A", "B")
    is_always_selected = fit.omegas[:, 0] > 1.1
    if is_branch_site and is_always_selected.any():
        yield "\n\nPositive sites for all lineages Prob(w>1):\n"
        shares = fit.neb.classes[:, :2] @ is_always_selected[:2]
        yield from _selected_rows(fit.neb._replace(selected=shares), residues)
    if _lists_sites(fit):
        yield "\nNaive Empirical Bayes (NEB) analysis"
        if _has_selected_class(fit):
            yield from _site_list(fit.neb, residues, first)
            if (fit.omegas > 1).sum() > 1:
                yield "\nNote: more than one w>1.  Check rst for details\n"
    elif is_branch_site and fit.omegas[-1, 1] > 1.1 and fit.weights[-1] > 1e-6:
        yield "\nNaive Empirical Bayes (NEB) analysis (please use the BEB results.)\n"
        yield f"{_FOREGROUND_HEADING}\n\n"
        yield from _selected_rows(fit.neb, residues)
    if not fit.beb:
        return
    yield f"\n{_BEB_HEADING}"
    if is_branch_site:
        yield f"\n{_FOREGROUND_HEADING}\n"
        yield from _selected_rows(fit.beb.sites, residues)
    elif _lists_sites(fit):
        yield from _site_list(fit.beb.sites, residues, first)
    yield from _grid(fit.beb)


def _grid(beb: GridPosterior) -> Iterator[str]:
    yield f"\n\nThe grid {'' if beb.triangle is None else '(see ternary graph for p0-p1)'}\n\n"
    yield from (f"{name:<2}: {row(' %6.3f', axis)}\n" for name, axis in beb.axes.items())
    yield "\n\nPosterior on the grid\n\n"
    yield from (f"{name:<2}: {row(' %6.3f', shares)}\n" for name, shares in beb.marginals.items())
    if beb.triangle is not None:
        yield "\nPosterior for p0-p1 (see the ternary graph) (YWN2015, fig. 1)\n\n"
        for line in range(10):
            yield row(" %5.3f", beb.triangle[line**2 : (line + 1) ** 2]) + "\n"
        yield f"\nsum of density on p0-p1 = {beb.triangle.sum():10.6f}\n"


def _every_site(posteriors: SitePosteriors, residues: Sequence[str], first: str) -> Iterator[str]:
    yield f"(amino acids refer to 1st sequence: {first})\n\n"
    classes, selected, mean, sd = posteriors[:4]
    sites = np.arange(len(classes))
    form = "%4d %s  " + " %5.5f" * classes.shape[1] + " (%2d)"
    columns = [sites + 1, sites, *classes.T, classes.argmax(axis=1) + 1]
    if mean is not None and sd is not None:
        form, columns = f"{form} %6.3f +- %6.3f", [*columns, mean, sd]
    elif mean is not None and selected is not None:
        # A probability of exactly 0 is left out, and then the line ends early.
        columns += [mean, np.where(selected, selected, np.nan)]
        text = long_table(f"{form} %6.3f %6.3f\n", columns, residues, missing="")
        yield from (part.replace(" " * 7 + "\n", "\n") for part in text)
        return
    yield from long_table(f"{form}\n", columns, residues)


def rst_posteriors(fit: Fit, residues: Sequence[str], first: str) -> Iterator[str]:
    assert fit.neb
    selected_heading = "\nPositively selected sites\n\n\tProb(w>1)  mean w\n\n"
    means = "" if fit.neb.mean_omega is None else " & postmean_w"
    yield class_table(fit)
    n_classes = fit.neb.classes.shape[1]
    yield f"\nNaive Empirical Bayes (NEB) probabilities for {n_classes} classes{means}"
    yield " & P(w>1)\n" if means and fit.omegas.max() > 1 else "\n"
    yield from _every_site(fit.neb, residues, first)
    if _lists_sites(fit):
        yield selected_heading
        if _has_selected_class(fit):
            yield from _selected_rows(fit.neb, residues)
    yield f"\n\nlnL = {fit.log_likelihood:12.6f}\n\n"
    if fit.beb:
        n_classes = fit.beb.sites.classes.shape[1]
        yield f"Bayes Empirical Bayes (BEB) probabilities for {n_classes} classes (class){means}\n"
        yield from _every_site(fit.beb.sites, residues, first)
        if _lists_sites(fit):
            yield selected_heading
            yield from _selected_rows(fit.beb.sites, residues)
        yield "\n"
