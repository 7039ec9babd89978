"""codeml's files for amino acids, in the layout of PAML 4.10."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..analyses.amino_acid_pairs import raw_distances
from ..analyses.site_results import SiteDatasetResult, SiteFit
from ..data.sites import SiteAlignment
from ..engine import _formatting
from ..models.amino_acid import EMPIRICAL, ESTIMATED, amino_acid_chain
from . import baseml_data
from .aaml_fits import bubble_plot, fit_block, rate_file
from .paml_fits import best_tree, comparison_block
from .paml_listing import sequence_lines, sequence_listing
from .paml_times import CLOCKS
from .site_files import Section, SiteFiles
from .text import VERSION, clock, row
lazy from .paml_search import search_block


class AamlFiles(SiteFiles):
    version_line = f"AAML {VERSION}"

    def contents(self) -> dict[str, Iterable[str]]:
        return super().contents() | {
            "2AA.t": self._distance_file(),
            "AAratefile.dat": self._rate_file(),
        }

    def gene_files(self) -> dict[str, Iterable[str]]:
        """The partitions that were analysed apart."""
        return {
            f"Gene{number}.seq": _gene_file(result.dataset.alignment)
            for section in self._sections
            for number, result in enumerate(section.results, 1)
            if section.is_split and self._options.verbose > 0
        }

    def _main(self, section: Section) -> Iterator[str]:
        verbose, summary = self._options.verbose, section.summary
        alignment = summary.alignment
        if self._has_several:
            yield f"\n\nDataset {section.dataset.number}\n"
        if verbose > 0 and section.dataset.codons is not None:
            yield from _translation_listing(alignment, section.dataset.codons)
            yield from baseml_data.pattern_listing(summary, verbose)
        elif verbose > 0:
            yield from baseml_data.alignment_listing(summary, verbose)
        yield f"{self.version_line}  {self._options.seqfile}\nModel: {self._title(section)}"
        yield f"ns = {len(alignment.names):3d}  ls = {alignment.n_sites:3d}\n\n"
        yield from baseml_data.frequency_block(summary, section.results[0].saturated_log_likelihood)
        yield "\nAA distances (raw proportions of different sites)\n\n"
        yield from _triangle(alignment, raw_distances(alignment))
        if section.merged:
            yield from baseml_data.merged_listing(alignment, section.merged, verbose)
        for number, result in enumerate(section.results, 1):
            yield section.gene_heading(number)
            yield from self._findings(result)
        if not self._job.pairwise:
            yield f"\nTime used: {clock(self._seconds)}\n"

    def _findings(self, result: SiteDatasetResult) -> Iterator[str]:
        alignment = result.dataset.alignment
        if result.distances is not None:
            yield "\nML distances of aa seqs.\n"
            if shape := self._job.models[0].fixed_shape:
                yield f"\nContinuous gamma with alpha = {shape:.3f} is used (ncatG is ignored).\n\n"
            yield from _triangle(alignment, result.distances)
        if result.search:
            yield from search_block(alignment, result.search)
            return
        on_first_tree = {fit.model: fit for fit in reversed(result.fits)}
        for fit in result.fits:
            yield self._model_heading(fit)
            yield from fit_block(result, fit, on_first_tree[fit.model], self._job.options)
        for comparison in result.tree_comparisons:
            yield self._model_heading(comparison[0].fit)
            yield from comparison_block(comparison)

    def _title(self, section: Section) -> str:
        (model, *others), options = self._job.models, self._job.options
        title, inputs = f"{model.family}{'+I' * model.has_invariant}, ", model.amino_acids
        if others or not inputs:
            return "".join(f"{own.name}, " for own in self._job.models)
        title += CLOCKS.get(options.timing, "")
        if model.fixed_kappa is not None:
            title += f" kappa = {model.fixed_kappa:.3f} fixed\n"
        title += f" ({inputs.rate_file}) " * (model.family in EMPIRICAL)
        parameters = amino_acid_chain(model, section.summary.frequencies.pooled).rate_parameters
        n_rates = sum(p.n_elements for p in parameters if p.lower < p.upper)
        title += f"(nrate:{n_rates}) " * bool(n_rates)
        title += f"dGamma (ncatG={model.n_gamma}) " * bool(model.n_gamma)
        if (n_genes := len(section.summary.n_patterns)) > 1:
            own = [
                "diff. rate",
                *["pi"] * options.own_frequencies,
                *["k&w"] * options.own_parameters,
            ]
            title += (
                f" ({n_genes} genes: {'separate data' if section.is_split else ' & '.join(own)})  "
            )
            title += f"({n_genes} gamma)" * options.own_shapes
        if inputs.distances:
            title += f"{inputs.distance_file}, {'linear' if inputs.is_linear else 'geometric'}\n"
        return title

    def _rst(self) -> Iterator[str]:
        options = self._options
        yield f"Supplemental results for CODEML (seqf: {options.seqfile}  "
        yield f"treef: {options.treefile})\n"
        for section in self._sections:
            yield f"\t{section.dataset.number}\n" * self._has_several
            for number, result in enumerate(section.results, 1):
                yield section.gene_heading(number)
                yield from self._supplement(result)
            yield "\n" * (not self._has_several)

    def _rst1(self, section: Section) -> Iterator[str]:
        alignment, patterns, _, _ = section.summary
        yield str(section.dataset.number) * self._has_several
        yield row("\t%d", (len(alignment.names), alignment.n_sites, patterns.n_patterns))
        for number, result in enumerate(section.results, 1):
            yield "%d\t%d\t%d" % section.gene_sizes(number) if section.is_split else ""
            for fit in () if result.search else result.fits:
                yield row("\t%.3f", [*fit.vector, fit.log_likelihood])
                yield bubble_plot(fit) if fit.model.family in ESTIMATED else ""
            for comparison in result.tree_comparisons:
                best = best_tree(comparison).fit
                yield f"\t{best.setting.number}\t{best.log_likelihood:.3f}"
                yield row("\t%.3f", [support.p_rell for support in comparison])
            yield "\n" * section.is_split
        yield "\n"

    def _distance_file(self) -> Iterator[str]:
        for result in self._results:
            yield f"{len(result.dataset.alignment.names):6d}\n"
            yield from _triangle(result.dataset.alignment, result.distances or ())

    def _rate_file(self) -> Iterator[str]:
        """Of the last data set, like codeml's; and of its best fit."""
        fits: list[SiteFit] = [f for f in self._results[-1].fits if f.model.family in ESTIMATED]
        if fits:
            yield rate_file(max(fits, key=lambda fit: fit.log_likelihood), self._options.seqfile)


def _triangle(alignment: SiteAlignment, rows: Iterable[np.ndarray]) -> Iterator[str]:
    for name, distances in zip(alignment.names, rows, strict=True):
        yield f"{name:<14} {_formatting.format_numbers(distances, 7, 4, ord(' '))}\n"


def _translation_listing(alignment: SiteAlignment, characters: np.ndarray) -> Iterator[str]:
    names, n_sites = alignment.names, alignment.n_sites
    rows = (own.reshape(-1, 3)[alignment.columns] for own in characters)
    before_cleaning = characters if characters.shape[1] > 3 * n_sites else None
    yield from sequence_listing(names, rows, 3 * n_sites, before_cleaning, 3)
    yield f"\nTranslated AA Sequences\n{len(names):4d}  {n_sites:6d}\n"
    yield from sequence_lines(
        names, map(baseml_data.spellings(alignment).take, alignment.codes), 10
    )
    yield "\n\n"


def _gene_file(alignment: SiteAlignment) -> Iterator[str]:
    yield f"{len(alignment.names):8d}{alignment.n_sites:8d}\n"
    spelt = baseml_data.spellings(alignment)
    for name, codes in zip(alignment.names, alignment.codes, strict=True):
        yield f"{name:<20}  {spelt.take(codes).tobytes().decode()}\n"
