"""What the files of baseml and of codeml on amino acids have in common."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from ..analyses.results import AnyFit
from ..analyses.site_job import SiteJob
from ..analyses.site_results import SiteDatasetResult, SiteFit, SiteResults
from ..analyses.site_summary import SiteSummary, merged_by_relabelling, summarise
from ..engine.patterns import Patterns
from . import baseml_data
from .options import OutputOptions
from .paml_listing import pattern_likelihoods
from .paml_times import expansion_lines
from .pipeline_log import pipeline_log
from .text import tip_names
lazy from .paml_ancestors import ancestors_rst, site_rates_file
lazy from .paml_search import search_rst


class Section:
    """An alignment that is described once, with its results: one for each gene under Mgene = 1."""

    def __init__(self, first: SiteDatasetResult, job: SiteJob) -> None:
        self.results = [first]
        self.dataset = first.dataset
        self.is_split = first.dataset.whole is not None
        self._job = job

    @cached_property
    def summary(self) -> SiteSummary:
        if self.dataset.whole is not None:
            return summarise(self.dataset.whole)
        return summarise(self.dataset.alignment, self.results[0].frequencies)

    @cached_property
    def merged(self) -> Patterns | None:
        job, summary = self._job, self.summary
        is_even = {model.family for model in job.models} in ({"JC"}, {"Poisson"})
        if not is_even or job.ancestors or len(summary.n_patterns) > 1:
            return None
        return merged_by_relabelling(summary.patterns, summary.alignment.alphabet)

    def gene_sizes(self, number: int) -> tuple[int, int, int]:
        """A gene's number, sites and patterns."""
        n_sites = self.results[number - 1].dataset.alignment.n_sites
        return number, n_sites, self.summary.n_patterns[number - 1]

    def gene_heading(self, number: int) -> str:
        return "\nGene %2d  ls:%4d  npatt:%4d\n" % self.gene_sizes(number) if self.is_split else ""


class SiteFiles:
    version_line: str

    def __init__(self, results: SiteResults, options: OutputOptions, seconds: float = 0.0) -> None:
        self._job, self._options, self._results = results.job, options, results.datasets
        self._run, self._seconds = results, seconds
        self._sections: list[Section] = []
        for result in results.datasets:
            last = self._sections[-1] if self._sections else None
            if last and last.is_split and last.dataset.number == result.dataset.number:
                last.results.append(result)
            else:
                self._sections.append(Section(result, self._job))
        self._has_several = len({result.dataset.number for result in results.datasets}) > 1

    def contents(self) -> dict[str, Iterable[str]]:
        """Each file's text, made only as it is read."""
        return {
            "": chain.from_iterable(map(self._main, self._sections)),
            "rst": self._rst(),
            "rst1": chain.from_iterable(map(self._rst1, self._sections)),
            "rub": (f"\n\nTREE # {fit.setting.number:2d}\n" for _, fit in self._fits()),
            "lnf": self._lnf(),
            "rates": self._rates(),
            "rst2": self._rst2(),
        }

    def gene_files(self) -> dict[str, Iterable[str]]:
        """Those whose names depend on the data."""
        return {}

    def log(self) -> Iterator[str]:
        return pipeline_log(self._run, self._seconds, self.version_line)

    def _main(self, section: Section) -> Iterator[str]:
        raise NotImplementedError

    def _rst(self) -> Iterator[str]:
        raise NotImplementedError

    def _rst1(self, section: Section) -> Iterator[str]:
        raise NotImplementedError

    def _fits(self) -> Iterator[tuple[SiteDatasetResult, SiteFit]]:
        return ((result, fit) for result in self._results for fit in result.fits)

    def _model_heading(self, fit: AnyFit) -> str:
        return f"\nModel: {fit.model.name}\n" if len(self._job.models) > 1 else ""

    def _supplement(self, result: SiteDatasetResult) -> Iterator[str]:
        if result.search:
            yield from search_rst(result.search)
        yield from self._ancestors(result)

    def _ancestors(self, result: SiteDatasetResult) -> Iterator[str]:
        for fit in (fit for fit in result.fits if fit.ancestors is not None):
            yield self._model_heading(fit)
            yield from ancestors_rst(result, fit, self._options.verbose)

    def _lnf(self) -> Iterator[str]:
        """Like PAML's, this file holds the last data set or gene only."""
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
                yield self._model_heading(fit)
                yield from site_rates_file(result, fit, self._options.verbose)

    def _rst2(self) -> Iterator[str]:
        """The expansion of lnL in the branch lengths, which MCMCtree reads as in.BV."""
        for result, fit in self._fits():
            tree = fit.setting.tree
            if fit.expansion and not tree.is_rooted:
                names = tip_names(result.dataset.alignment, tree)
                yield from expansion_lines(fit, names, *fit.expansion)
