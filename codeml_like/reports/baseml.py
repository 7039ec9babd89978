"""baseml's files, in the layout of PAML 4.10."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from ..analyses.distances import Distances, formula_for, pairwise_distances
from ..analyses.results import AnyFit
from ..analyses.site_job import SiteJob
from ..analyses.site_results import SiteDatasetResult, SiteFit, SiteResults
from ..analyses.site_summary import SiteSummary, merged_by_relabelling, summarise
from ..engine.patterns import Patterns
from . import baseml_data
from .baseml_fits import fit_block, paml_name
from .options import OutputOptions
from .paml_fits import best_tree, comparison_block
from .paml_listing import pattern_likelihoods
from .paml_times import expansion_lines
from .pipeline_log import pipeline_log
from .text import VERSION, row, tip_names, topology

VERSION_LINE = f"BASEML {VERSION}"
_CLOCKS = {"clock": " Global clock ", "local clock": " Local clock "}


def baseml_log(results: SiteResults, seconds: float) -> Iterator[str]:
    return pipeline_log(results, seconds, VERSION_LINE)


class _Section:
    """An alignment that is described once, with its results: one for each gene under Mgene = 1."""

    def __init__(self, first: SiteDatasetResult, job: SiteJob) -> None:
        self.results = [first]
        self.dataset = first.dataset
        self.is_split = first.dataset.whole is not None
        self.formula = formula_for(job.models[0].family if job.models else "JC")
        self._job = job

    @cached_property
    def summary(self) -> SiteSummary:
        if self.dataset.whole is not None:
            return summarise(self.dataset.whole)
        return summarise(self.dataset.alignment, self.results[0].frequencies)

    @cached_property
    def merged(self) -> Patterns | None:
        job, summary = self._job, self.summary
        if {m.family for m in job.models} != {"JC"} or job.ancestors or len(summary.n_patterns) > 1:
            return None
        return merged_by_relabelling(summary.patterns, summary.alignment.alphabet)

    @cached_property
    def distances(self) -> list[Distances]:
        alignment, patterns, _, _ = self.summary
        states = alignment.alphabet.code_states[patterns.codes]
        return pairwise_distances(states, patterns.counts, self.formula, self._job.distance_shape)

    def gene_sizes(self, number: int) -> tuple[int, int, int]:
        """A gene's number, sites and patterns."""
        n_sites = self.results[number - 1].dataset.alignment.n_sites
        return number, n_sites, self.summary.n_patterns[number - 1]

    def gene_heading(self, number: int) -> str:
        return "\nGene %2d  ls:%4d  npatt:%4d\n" % self.gene_sizes(number) if self.is_split else ""


class BasemlFiles:
    def __init__(self, results: SiteResults, options: OutputOptions) -> None:
        self._job, self._options, self._results = results.job, options, results.datasets
        self._sections: list[_Section] = []
        for result in results.datasets:
            last = self._sections[-1] if self._sections else None
            if last and last.is_split and last.dataset.number == result.dataset.number:
                last.results.append(result)
            else:
                self._sections.append(_Section(result, self._job))
        self._has_several = len({result.dataset.number for result in results.datasets}) > 1

    def contents(self) -> dict[str, Iterable[str]]:
        """Each file's text, made only as it is read."""
        return {
            "": chain.from_iterable(map(self._main, self._sections)),
            "rst": self._rst(),
            "rst1": chain.from_iterable(map(self._rst1, self._sections)),
            "rub": (f"\n\nTREE # {fit.setting.number:2d}\n" for _, fit in self._fits()),
            "2base.t": chain.from_iterable(
                baseml_data.distance_file(s.summary.alignment, s.distances) for s in self._sections
            ),
            "lnf": self._lnf(),
            "rates": self._rates(),
            "in.basemlg": (f"\n{row(' %11.6f', fit.vector)}\n" for fit in self._results[-1].fits),
            "rst2": self._rst2(),
        }

    def _fits(self) -> Iterator[tuple[SiteDatasetResult, SiteFit]]:
        return ((result, fit) for result in self._results for fit in result.fits)

    def _main(self, section: _Section) -> Iterator[str]:
        job, verbose, summary = self._job, self._options.verbose, section.summary
        if self._has_several:
            yield f"\n\nData set {section.dataset.number:4d}\n"
        if section.dataset.part and not section.is_split:
            yield f"\n\nSites: {section.dataset.part}\n"
        if verbose > 0:
            yield from baseml_data.alignment_listing(summary, verbose)
        yield f"\n{VERSION_LINE}  {self._options.seqfile}  {self._title(section)}"
        yield from baseml_data.frequency_block(summary, section.results[0].saturated_log_likelihood)
        if section.merged:
            yield from baseml_data.merged_listing(summary.alignment, section.merged, verbose)
        yield from baseml_data.distance_table(
            summary.alignment, section.distances, paml_name(section.formula), job.distance_shape
        )
        for number, result in enumerate(section.results, 1):
            yield section.gene_heading(number)
            on_first_tree = {fit.model: fit for fit in reversed(result.fits)}
            for fit in result.fits:
                yield self._model_heading(fit)
                yield from fit_block(result, fit, on_first_tree[fit.model], job, verbose)
            for comparison in result.tree_comparisons:
                yield self._model_heading(comparison[0].fit)
                yield from comparison_block(comparison)

    def _model_heading(self, fit: AnyFit) -> str:
        return f"\nModel: {fit.model.name}\n" if len(self._job.models) > 1 else ""

    def _title(self, section: _Section) -> str:
        models, options = self._job.models, self._job.options
        n_genes = len(section.summary.n_patterns)
        clock = _CLOCKS.get(options.timing, "")
        title = "".join(f"{model.name} " for model in models) + clock
        if len(models) == 1:
            (model,) = models
            title = f"{paml_name(model.family)}{'+I' * model.has_invariant} {clock}"
            title += f"dGamma (ncatG={model.n_gamma})" * bool(model.n_gamma)
        if n_genes == 1:
            return title
        own = "diff. rate" + " & pi" * options.own_frequencies + " & kappa" * options.own_parameters
        title += f"({n_genes} gamma)" * options.own_shapes
        return f"{title} ({n_genes} genes: {'separate data' if section.is_split else own})  "

    def _rst(self) -> Iterator[str]:
        options = self._options
        yield "Supplemental results for BASEML\n\n"
        yield f"seqf:  {options.seqfile}\ntreef: {options.treefile}\n"
        for section in self._sections:
            for number, result in enumerate(section.results, 1):
                yield section.gene_heading(number)
                for fit in (fit for fit in result.fits if fit.ancestors is not None):
                    from .paml_ancestors import ancestors_rst

                    yield self._model_heading(fit)
                    yield from ancestors_rst(result, fit, self._job, options.verbose)
            yield "\n"

    def _rst1(self, section: _Section) -> Iterator[str]:
        yield f"{section.dataset.number:4d}" * self._has_several
        for number, result in enumerate(section.results, 1):
            yield "%d\t%d\t%d" % section.gene_sizes(number) if section.is_split else ""
            for fit in (fit for fit in result.fits if fit.ancestors is not None):
                from .paml_ancestors import ancestors_rst1

                yield ancestors_rst1(result, fit, self._job)
            for comparison in result.tree_comparisons:
                best = best_tree(comparison).fit
                tree, place = best.setting.tree, best.setting.number
                yield f"\t{place}\t{topology(tree, tip_names(result.dataset.alignment, tree))}"
                yield f" {place:2d} {best.log_likelihood:12.6f}"
                yield row(" %5.3f", [support.p_rell for support in comparison])
            yield "\n" * section.is_split
        yield "\n"

    def _lnf(self) -> Iterator[str]:
        """Like baseml's, this file holds the last data set or gene only."""
        section, result = self._sections[-1], self._results[-1]
        if not result.fits:
            return
        alignment = result.dataset.alignment
        own = summarise(alignment, result.frequencies) if section.is_split else section.summary
        patterns = section.merged or own.patterns
        yield from pattern_likelihoods(result.fits, patterns, baseml_data.spellings(alignment))

    def _rates(self) -> Iterator[str]:
        for result, fit in self._fits():
            if fit.ancestors is not None and fit.model.n_classes > 1:
                from .paml_ancestors import site_rates_file

                yield self._model_heading(fit)
                yield from site_rates_file(result, fit, self._options.verbose)

    def _rst2(self) -> Iterator[str]:
        """The expansion of lnL in the branch lengths, which MCMCtree reads as in.BV."""
        from ..analyses.length_expansion import length_expansion

        for result, fit in self._fits():
            tree = fit.setting.tree
            if fit.covariance is None or tree.is_rooted or fit.n_lengths != tree.n_branches:
                continue
            alignment = result.dataset.alignment
            expansion = length_expansion(alignment, self._job.options, fit)
            yield from expansion_lines(fit, tip_names(alignment, tree), *expansion)
