"""baseml's files, in the layout of PAML 4.10."""

from collections.abc import Iterable, Iterator
from itertools import chain

from ..analyses.distances import Distances, formula_for, pairwise_distances
from ..analyses.site_results import SiteResults
from . import baseml_data
from .baseml_fits import fit_block, paml_name
from .options import OutputOptions
from .paml_fits import best_tree, comparison_block
from .paml_times import CLOCKS
from .site_files import Section, SiteFiles
from .text import VERSION, row, tip_names, topology
lazy from .paml_ancestors import codon_ancestors_rst1
lazy from .paml_search import search_block

VERSION_LINE = f"BASEML {VERSION}"


class BasemlFiles(SiteFiles):
    version_line = VERSION_LINE

    def __init__(self, results: SiteResults, options: OutputOptions, seconds: float = 0.0) -> None:
        super().__init__(results, options, seconds)
        self._formula = formula_for(self._job.models[0].family if self._job.models else "JC")
        self._known_distances: dict[Section, list[Distances]] = {}

    def contents(self) -> dict[str, Iterable[str]]:
        return super().contents() | {
            "2base.t": chain.from_iterable(
                baseml_data.distance_file(s.summary.alignment, self._distances(s))
                for s in self._sections
            ),
            "in.basemlg": (f"\n{row(' %11.6f', fit.vector)}\n" for fit in self._results[-1].fits),
        }

    def _distances(self, section: Section) -> list[Distances]:
        if section not in self._known_distances:
            alignment, patterns, _, _ = section.summary
            states, shape = alignment.alphabet.code_states[patterns.codes], self._job.distance_shape
            found = pairwise_distances(states, patterns.counts, self._formula, shape)
            self._known_distances = {section: found}  # only the latest, since each can be large
        return self._known_distances[section]

    def _main(self, section: Section) -> Iterator[str]:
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
            summary.alignment,
            self._distances(section),
            paml_name(self._formula),
            job.distance_shape,
        )
        for number, result in enumerate(section.results, 1):
            yield section.gene_heading(number)
            if result.search:
                yield from search_block(result.dataset.alignment, result.search)
                continue
            on_first_tree = {fit.model: fit for fit in reversed(result.fits)}
            for fit in result.fits:
                yield self._model_heading(fit)
                yield from fit_block(result, fit, on_first_tree[fit.model], job, verbose)
            for comparison in result.tree_comparisons:
                yield self._model_heading(comparison[0].fit)
                yield from comparison_block(comparison)

    def _title(self, section: Section) -> str:
        models, options = self._job.models, self._job.options
        n_genes = len(section.summary.n_patterns)
        clock = CLOCKS.get(options.timing, "")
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
                yield from self._supplement(result)
            yield "\n"

    def _rst1(self, section: Section) -> Iterator[str]:
        yield f"{section.dataset.number:4d}" * self._has_several
        for number, result in enumerate(section.results, 1):
            yield "%d\t%d\t%d" % section.gene_sizes(number) if section.is_split else ""
            yield from (codon_ancestors_rst1(fit.ancestors) for fit in result.fits if fit.ancestors)
            for comparison in result.tree_comparisons:
                best = best_tree(comparison).fit
                tree, place = best.setting.tree, best.setting.number
                yield f"\t{place}\t{topology(tree, tip_names(result.dataset.alignment, tree))}"
                yield f" {place:2d} {best.log_likelihood:12.6f}"
                yield row(" %5.3f", [support.p_rell for support in comparison])
            yield "\n" * section.is_split
        yield "\n"
