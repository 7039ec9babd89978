"""PAML's files, in the layout of codeml 4.10 with the changes that its parsers need."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ..analyses.results import DatasetResult, Fit, Results
from ..engine.patterns import find_patterns
from . import paml_data
from .options import OutputOptions
from .paml_fits import best_tree, comparison_block, fit_block, has_details, pair_block
from .paml_listing import pattern_likelihoods
from .paml_sites import rst_posteriors
from .paml_titles import TITLES, branch_heading, list_heading
from .text import VERSION, clock, first_residues, residues, row

VERSION_LINE = f"CODONML {VERSION}"
_SATURATED = 3.0  # what codeml's matrix files hold for a distance that cannot be counted


class PamlFiles:
    def __init__(self, results: Results, options: OutputOptions, seconds: float) -> None:
        self._job = results.job
        self._datasets = results.datasets
        self._options = options
        self._time_used = f"\nTime used: {clock(seconds)}\n"
        self._is_list = len(self._job.models) > 1 or self._job.each_foreground
        alignments = [dataset.alignment for dataset in results.datasets]
        self._patterns = [find_patterns(a.codons, a.compatible) for a in alignments]
        self._counts = [paml_data.codon_counts(alignment) for alignment in alignments]

    def contents(self) -> dict[str, Iterable[str]]:
        """Each file's text, made only as it is read."""
        files: dict[str, Iterable[str]] = {
            "": chain.from_iterable(map(self._main, range(len(self._datasets)))),
            "rst": self._rst(),
            "rst1": map(self._rst1, range(len(self._datasets))),
            "rub": self._rub(),
            "lnf": self._lnf(),
            "4fold.nuc": paml_data.fourfold_sites(self._datasets[-1].alignment),
        }
        for quantity in ("dN", "dS", "t"):
            files[f"2NG.{quantity}"] = self._counted_matrices(quantity)
            files[f"2ML.{quantity}"] = self._fitted_matrices(quantity)
        return files

    def _main(self, index: int) -> Iterator[str]:
        dataset, verbose = self._datasets[index], self._options.verbose
        alignment = dataset.alignment
        if len(self._datasets) > 1:
            yield f"\n\nDataset {index + 1}\n"
        if verbose > 0:
            yield from paml_data.alignment_listing(alignment, self._patterns[index], verbose)
        yield from self._header(dataset)
        yield from paml_data.usage_tables(alignment, self._counts[index])
        if verbose > 0:
            yield paml_data.model_frequencies(alignment, dataset.frequencies)
        yield from paml_data.counted_table(alignment, dataset.counted)
        if self._job.pairwise:
            yield f"\npairwise comparison, codon frequencies: {self._job.matrix.frequencies}.\n"
            yield from (pair_block(alignment.names, pair) for pair in dataset.pairs)
            return
        on_first_tree = {
            (fit.model.name, fit.setting.foreground): fit for fit in reversed(dataset.fits)
        }
        for fit in dataset.fits:
            if self._is_list:
                heading = _heading(fit)
                if fit.model.n_classes > 1:
                    heading += f" ({fit.model.n_classes} categories)"
                # Parsers written for codeml 4.9 need the first form, and later ones the second.
                yield f"\n\n{heading}\nNSsites {heading}\n"
            first = on_first_tree.get((fit.model.name, fit.setting.foreground), fit)
            yield from fit_block(dataset, fit, first)
            if self._is_list:
                yield self._time_used
        for comparison in dataset.tree_comparisons:
            yield from comparison_block(comparison)
        if dataset.tree_comparisons or not self._is_list:
            yield self._time_used

    def _header(self, dataset: DatasetResult) -> Iterator[str]:
        job = self._job
        model = dataset.fits[0].model if dataset.fits and not self._is_list else None
        yield f"{VERSION_LINE}  {self._options.seqfile}\n"
        yield f"Model: {branch_heading(model) if model else 'One dN/dS ratio'}, "
        if job.matrix.fixed_kappa is not None:
            yield f" kappa = {job.matrix.fixed_kappa:.3f} fixed\n"
        if not self._is_list and job.models[0].fixed_omega is not None:
            yield f" omega = {job.models[0].fixed_omega:.3f} fixed\n"
        yield f"\nCodon frequency model: {job.matrix.frequencies}\n"
        if self._is_list:
            yield "Site-class models: \n"
        elif model and model.n_classes > 1:
            title = TITLES[model.family]
            count = f" ({model.n_classes} categories)" if title.nssites >= 3 else ""
            yield f"Site-class models:  {title.classes}{count}\n"
        yield f"ns = {len(dataset.alignment.names):3d}  ls = {dataset.alignment.n_sites:3d}\n"

    def _rst(self) -> Iterator[str]:
        options = self._options
        yield f"Supplemental results for CODEML (seqf: {options.seqfile}  "
        yield f"treef: {options.treefile})\n"
        for number, dataset in enumerate(self._datasets, 1):
            yield f"\t{number}\n" if len(self._datasets) > 1 else "\n"
            letters = first_residues(dataset.alignment)
            for fit in dataset.fits:
                if self._is_list:
                    yield f"\nNSsites {_heading(fit)}\n"
                if fit.neb:
                    yield from rst_posteriors(fit, letters, dataset.alignment.names[0])
            if self._job.pairwise:
                yield "\npairwise comparison (Goldman & Yang 1994)\n"
                yield "seq seq        N       S       dN       dS     dN/dS   Paras.\n"
            for pair in dataset.pairs:
                _, n, s, omega, dn, ds = pair.divergence
                yield f"{pair.first + 1:3d} {pair.second + 1:3d} {n:8.1f} {s:8.1f}"
                yield f"{row(' %8.4f', [dn, ds, omega, *pair.vector])} {pair.log_likelihood:9.3f}\n"
            yield "\n" * self._job.pairwise

    def _rst1(self, index: int) -> str:
        dataset = self._datasets[index]
        alignment = dataset.alignment
        bases = paml_data.position_frequencies(self._counts[index].sum(axis=0)).mean(axis=0)
        fields = [str(index + 1) if len(self._datasets) > 1 else ""]
        sizes = (len(alignment.names), alignment.n_sites, self._patterns[index].n_patterns)
        fields.append(row("\t%d", sizes) + f"\t{bases[1] + bases[3]:.4f}")
        for fit in dataset.fits:
            fields.append(row("\t%.3f", [*fit.vector, fit.log_likelihood]))
            if fit.divergence and fit.model.n_classes == 1 and has_details(fit):
                fields.append(row("\t%.4f", [fit.divergence.dn.sum(), fit.divergence.ds.sum()]))
        for pair in dataset.pairs:
            fields.append(row("\t%.4f", pair.vector) + f"\t{pair.log_likelihood:.3f}")
            fields.append(row("\t%.4f", [pair.divergence.dn, pair.divergence.ds]))
        for comparison in dataset.tree_comparisons:
            best = best_tree(comparison).fit
            fields.append(f"\t{best.setting.number}\t{best.log_likelihood:.3f}")
            fields.append(row("\t%.3f", [support.p_rell for support in comparison]))
        return "".join(fields) + "\n"

    def _rub(self) -> Iterator[str]:
        for fit in (fit for dataset in self._datasets for fit in dataset.fits):
            if self._is_list:
                yield f"\n\nNSsites {_heading(fit)}"
            yield f"\n\nTREE # {fit.setting.number}\n"

    def _lnf(self) -> Iterator[str]:
        """Like codeml's, this file holds the last data set only."""
        dataset, patterns = self._datasets[-1], self._patterns[-1]
        alignment = dataset.alignment
        cells = [
            f"{spelling} ({letter}) "
            for spelling, letter in zip(alignment.spellings, residues(alignment), strict=True)
        ]
        yield from pattern_likelihoods(dataset.fits, patterns, np.array(cells, dtype="S8"))

    def _counted_matrices(self, quantity: str) -> Iterator[str]:
        def distances(dn: np.ndarray, ds: np.ndarray, share: np.ndarray) -> np.ndarray:
            if quantity == "t":
                dn, ds = (np.where(np.isnan(d), _SATURATED, d) for d in (dn, ds))
                return 3 * (dn + np.fmax(share, 0) * (ds - dn))
            chosen = dn if quantity == "dN" else ds
            return np.where(np.isnan(chosen), _SATURATED, chosen)

        for dataset in self._datasets:
            rows = (distances(*counted) for counted in dataset.counted)
            yield from paml_data.distance_matrix(dataset.alignment.names, 20, rows)

    def _fitted_matrices(self, quantity: str) -> Iterator[str]:
        field = {"dN": "dn", "dS": "ds", "t": "lengths"}[quantity]
        for dataset in self._datasets:
            rows: list[list[float]] = [[] for _ in dataset.alignment.names]
            for pair in dataset.pairs:
                rows[pair.first].append(getattr(pair.divergence, field))
            yield from paml_data.distance_matrix(dataset.alignment.names, 15, rows)


def _heading(fit: Fit) -> str:
    foreground = fit.setting.foreground
    return list_heading(fit.model) + (f" on {foreground}" if foreground else "")
