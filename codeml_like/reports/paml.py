"""PAML's files, in the layout of codeml 4.10 with the changes that its parsers need."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ..analyses.job import Dataset
from ..analyses.results import DatasetResult, Fit, Results
from ..data.alignment import CodonAlignment
from ..data.messages import printable
from . import paml_data
from .options import OutputOptions
from .paml_fits import best_tree, comparison_block, fit_block, fit_rst1, has_pair_table
from .paml_listing import pattern_likelihoods
from .paml_sites import rst_posteriors
from .paml_times import CLOCKS, expansion_lines
from .paml_titles import TITLES, branch_heading, list_heading
from .text import VERSION, clock, first_residues, fit_name, residues, row, tip_names
lazy from .paml_ancestors import (
    codon_ancestors_fasta,
    codon_ancestors_rst,
    codon_ancestors_rst1,
    codon_rates_file,
)
lazy from .paml_matrix import matrix_rst
lazy from .paml_pairs import pairs_main, pairs_matrix, pairs_rst, pairs_rst1
lazy from .paml_search import search_block, search_rst

VERSION_LINE: str = f"CODONML {VERSION}"
_SATURATED = 3.0  # what codeml's matrix files hold for a distance that cannot be counted


class PamlFiles:
    def __init__(self, results: Results, options: OutputOptions, seconds: float) -> None:
        self._job = results.job
        self._datasets = results.datasets
        self._options = options
        self._time_used = f"\nTime used: {clock(seconds)}\n"
        self._is_list = len(self._job.models) > 1 or self._job.each_foreground
        self._has_several = self._job.datasets[-1].number > 1

    def contents(self) -> dict[str, Iterable[str]]:
        """Each file's text, made only as it is read."""
        last = self._job.datasets[-1]
        files: dict[str, Iterable[str]] = {
            "": chain.from_iterable(
                map(self._main, self._job.datasets, self._datasets, strict=True)
            ),
            "rst": self._rst(),
            "rst1": chain.from_iterable(
                map(self._rst1, self._job.datasets, self._datasets, strict=True)
            ),
            "rst2": self._rst2(),
            "rub": self._rub(),
            "lnf": self._lnf(),
            "rates": self._rates(),
            "4fold.nuc": paml_data.fourfold_sites(last.whole or last.alignment),
            ".ancestors.fasta": self._ancestors(),
        }
        for quantity in ("dN", "dS", "t"):
            files[f"2NG.{quantity}"] = self._counted_matrices(quantity)
            files[f"2ML.{quantity}"] = self._fitted_matrices(quantity)
        return files

    def gene_files(self) -> dict[str, Iterable[str]]:
        """The partitions that were analysed apart."""
        genes = [own for own in self._job.datasets if own.gene and self._options.verbose > 0]
        return {f"Gene{own.gene}.seq": paml_data.gene_file(own.alignment) for own in genes}

    def _description(
        self, given: Dataset, data: DatasetResult, first: DatasetResult
    ) -> Iterator[str]:
        alignment, verbose = data.alignment, self._options.verbose
        if self._has_several:
            yield f"\n\nDataset {given.number}\n"
        if verbose > 0:
            yield from paml_data.alignment_listing(alignment, data.patterns, verbose)
        yield from self._header(alignment, first)
        yield from paml_data.usage_tables(alignment, paml_data.codon_counts(alignment))
        if verbose > 0 and alignment.n_partitions == 1:
            yield paml_data.model_frequencies(alignment, data.frequencies)
        yield "\n" * (alignment.n_partitions == 1)
        yield from paml_data.counted_table(alignment, data.counted)

    def _main(self, given: Dataset, dataset: DatasetResult) -> Iterator[str]:
        alignment = dataset.alignment
        if given.gene in (None, 1):
            yield from self._description(given, dataset.whole or dataset, dataset)
        if given.gene:
            yield _gene_heading(given, dataset) + "\n"
            yield from paml_data.counted_table(alignment, dataset.counted)
        if dataset.pairs is not None:
            yield from pairs_main(self._job, alignment, dataset.pairs)
            return
        if dataset.search:
            yield from search_block(alignment, dataset.search)
            yield self._time_used * _is_last(given)
            return
        on_first_tree = {
            (fit.model.name, fit.setting.foreground): fit for fit in reversed(dataset.fits)
        }
        for fit in dataset.fits:
            if self._is_list:
                heading = _heading(fit)
                if fit.model.has_site_classes:
                    heading += f" ({fit.model.n_classes} categories)"
                # Parsers written for codeml 4.9 need the first form, and later ones the second.
                yield f"\n\n{heading}\nNSsites {heading}\n"
            first = on_first_tree.get((fit.model.name, fit.setting.foreground), fit)
            yield from fit_block(self._job, dataset, fit, first)
            if self._is_list:
                yield self._time_used
        for comparison in dataset.tree_comparisons:
            yield from comparison_block(comparison)
        if _is_last(given) and (dataset.tree_comparisons or not self._is_list):
            yield self._time_used

    def _header(self, alignment: CodonAlignment, dataset: DatasetResult) -> Iterator[str]:
        job = self._job
        model = dataset.fits[0].model if dataset.fits and not self._is_list else None
        yield f"{VERSION_LINE}  {self._options.seqfile}\n"
        yield f"Model: {branch_heading(model) if model else 'One dN/dS ratio'}, "
        yield CLOCKS.get(job.tree_lengths, "")
        if job.matrix.fixed_kappa is not None:
            yield f" kappa = {job.matrix.fixed_kappa:.3f} fixed\n"
        if not self._is_list and job.models[0].fixed_omega is not None:
            yield f" omega = {job.models[0].fixed_omega:.3f} fixed\n"
        has_gamma = model is not None and model.n_classes > 1 and not model.has_site_classes
        if model and has_gamma:
            yield f"dGamma (ncatG={model.n_classes}) "
        if alignment.n_partitions > 1:
            own = ["diff. rate", *["pi"] * job.own_frequencies, *["k&w"] * job.own_parameters]
            kind = "separate data" if dataset.part else " & ".join(own)
            yield f" ({alignment.n_partitions} genes: {kind})  "
        yield f"\nCodon frequency model: {job.matrix.frequencies}\n"
        if has_gamma:
            yield "Warning: Gamma model for codons.  See documentation."
        if self._is_list:
            yield "Site-class models: \n"
        elif model and model.has_site_classes:
            title = TITLES[model.family]
            count = f" ({model.n_classes} categories)" if title.nssites >= 3 else ""
            yield f"Site-class models:  {title.classes}{count}\n"
        replacements = job.matrix.replacements
        if replacements and replacements.form != "classes":
            yield f"{replacements.source}, {replacements.form}\n"
        yield f"ns = {len(alignment.names):3d}  ls = {alignment.n_sites:3d}\n"

    def _rst(self) -> Iterator[str]:
        options = self._options
        yield f"Supplemental results for CODEML (seqf: {options.seqfile}  "
        yield f"treef: {options.treefile})\n"
        for given, dataset in zip(self._job.datasets, self._datasets, strict=True):
            if given.gene in (None, 1):
                is_blank = not (given.gene or any(map(has_pair_table, dataset.fits[:1])))
                yield f"\t{given.number}\n" if self._has_several else "\n" * is_blank
            if given.gene:
                yield _gene_heading(given, dataset) + "\n" * _is_last(given)
            if dataset.search:
                yield from search_rst(dataset.search)
            for fit in _shown(dataset):
                if self._is_list:
                    yield f"\nNSsites {_heading(fit)}\n"
                has_tables = bool(fit.neb or (fit.matrix and fit.matrix.selection))
                if fit.ancestors:
                    yield f"\nTREE # {fit.setting.number:2d}\n" + "\n" * has_tables
                if fit.matrix:
                    yield from matrix_rst(fit, fit.matrix, dataset.alignment.code)
                if fit.neb:
                    letters = first_residues(dataset.alignment)
                    yield from rst_posteriors(fit, letters, dataset.alignment.names[0])
                if fit.ancestors:
                    lines = codon_ancestors_rst(dataset, fit, fit.ancestors, options.verbose)
                    yield next(lines)[has_tables:]  # the tables end in a blank line
                    yield from lines
            if dataset.pairs is not None:
                yield from pairs_rst(self._job, dataset.pairs)

    def _rst1(self, given: Dataset, dataset: DatasetResult) -> Iterator[str]:
        if given.gene in (None, 1):
            alignment, patterns = (dataset.whole or dataset)[:2]
            counts = paml_data.codon_counts(alignment).sum(axis=0)
            bases = paml_data.position_frequencies(counts).sum(axis=0) / 3
            yield str(given.number) if self._has_several else ""
            yield row("\t%d", (len(alignment.names), alignment.n_sites, patterns.n_patterns))
            yield f"\t{bases[1] + bases[3]:.4f}"
        if given.gene:
            yield f"{given.gene}\t{dataset.alignment.n_sites}\t{dataset.patterns.n_patterns}"
        for fit in _shown(dataset):
            yield from fit_rst1(fit, self._options.verbose)
            if fit.ancestors:
                yield codon_ancestors_rst1(fit.ancestors)
        if dataset.pairs is not None:
            yield from pairs_rst1(self._job, dataset.pairs)
        for comparison in dataset.tree_comparisons:
            best = best_tree(comparison).fit
            yield f"\t{best.setting.number}\t{best.log_likelihood:.3f}"
            yield row("\t%.3f", [support.p_rell for support in comparison])
        yield "\n" * (2 if given.gene and _is_last(given) else 1)

    def _fits(self) -> Iterator[tuple[DatasetResult, Fit]]:
        return ((dataset, fit) for dataset in self._datasets for fit in _shown(dataset))

    def _rst2(self) -> Iterator[str]:
        for dataset, fit in self._fits():
            if fit.expansion and not fit.setting.tree.is_rooted:
                names = tip_names(dataset.alignment, fit.setting.tree)
                yield from expansion_lines(fit, names, *fit.expansion)

    def _rates(self) -> Iterator[str]:
        for dataset, fit in self._fits():
            if fit.ancestors and dataset is self._datasets[-1]:
                yield from codon_rates_file(dataset, fit, fit.ancestors, self._options.verbose)

    def _ancestors(self) -> Iterator[str]:
        fits = [
            (self._job.describe(given), dataset, fit)
            for given, dataset in zip(self._job.datasets, self._datasets, strict=True)
            for fit in dataset.fits
        ]
        for words, dataset, fit in fits:
            notes = [words, fit_name(fit), f"tree {fit.setting.number}"] * (len(fits) > 1)
            if fit.ancestors:
                note = printable("".join(f" {note}" for note in notes if note))
                yield from codon_ancestors_fasta(dataset, fit.ancestors, note)

    def _rub(self) -> Iterator[str]:
        for _, fit in self._fits():
            if self._is_list:
                yield f"\n\nNSsites {_heading(fit)}"
            yield f"\n\nTREE # {fit.setting.number}\n"

    def _lnf(self) -> Iterator[str]:
        """Like codeml's, this file holds the last data set only."""
        dataset = self._datasets[-1]
        alignment, patterns = dataset.alignment, dataset.patterns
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

        for dataset in (d for own in self._datasets for d in (own.whole, own) if d):
            rows = (distances(*own) if len(own.dn) else () for own in dataset.counted)
            yield from paml_data.distance_matrix(dataset.alignment.names, 20, rows)

    def _fitted_matrices(self, quantity: str) -> Iterator[str]:
        for dataset in self._datasets:
            if dataset.pairs is not None:
                yield from pairs_matrix(dataset.alignment, dataset.pairs, quantity)


def _shown(dataset: DatasetResult) -> list[Fit]:
    """After a search, PAML's files hold its stages and not the details of a fit."""
    return [] if dataset.search else dataset.fits


def _is_last(given: Dataset) -> bool:
    """Among the genes of its alignment."""
    return given.whole is None or given.gene == given.whole.n_partitions


def _gene_heading(given: Dataset, dataset: DatasetResult) -> str:
    sizes = (given.gene or 1, dataset.alignment.n_sites, dataset.patterns.n_patterns)
    return "\nGene %2d  ls:%4d  npatt:%4d\n" % sizes


def _heading(fit: Fit) -> str:
    foreground = fit.setting.foreground
    return list_heading(fit.model) + (f" on {foreground}" if foreground else "")
