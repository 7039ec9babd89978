"""The results on nucleotides or amino acids in a few tables for a person to read."""

from collections.abc import Iterator

from ..analyses.site_results import SiteDatasetResult, SiteFit, SiteResults
from ..data.messages import counted
from .conclusions import Evidence
from .findings import conclusion_lines
from .site_json import site_dataset_fields
from .summary_tables import citations, cut, estimates, finished, models_table, tests_table
from .text import newick_names, topology
lazy from .adequacy_report import adequacy_sections
lazy from .embedding_report import embedding_sections
lazy from .load_summary import bootstrap_table


def site_summary_lines(results: SiteResults, brief: bool = False) -> Iterator[str]:
    """In `brief` form, long tables are cut short and the estimates are left out."""
    blocks = []
    for result in results.datasets:
        alignment = result.dataset.alignment
        source = ", ".join(filter(None, (alignment.source, results.job.describe(result.dataset))))
        sizes = [f"{len(alignment.names)} sequences", counted(alignment.n_sites, "site")]
        sizes += [f"{alignment.n_partitions} partitions"] * (alignment.n_partitions > 1)
        blocks.append((f"{source}: {', '.join(sizes)}", _sections(result, brief)))
    yield from finished(blocks, results.warnings)


def _sections(result: SiteDatasetResult, brief: bool) -> list[list[str]]:
    if result.distances is not None:
        n_pairs, longest = (
            sum(map(len, result.distances)),
            max(r.max() for r in result.distances[1:]),
        )
        return [[f"{counted(n_pairs, 'distance')}, up to {longest:.4f}, in 2AA.t"]]
    several_trees = len(result.dataset.trees) > 1

    def name(fit: SiteFit) -> str:
        return fit.model.name + f", tree {fit.setting.number}" * several_trees

    names = {id(fit): name(fit) for fit in result.fits}
    sections = [
        cut(models_table(result.fits, list(names.values())), brief),
        cut(
            tests_table(result.tests, [names[id(test.alternative)] for test in result.tests]), brief
        ),
    ]
    if result.fits:
        evidence = Evidence(site_dataset_fields(result))
        sections.insert(0, cut(conclusion_lines(evidence, brief), brief))
    if result.search:
        tree = result.search.tree
        names_of_tips = newick_names(tree.tip_names or result.dataset.alignment.names)
        sections.append(["Best tree found", topology(tree, names_of_tips)])
    if result.bootstrap:
        sections.append(bootstrap_table(result.bootstrap, several_trees))
    if result.adequacy:
        sections += adequacy_sections(result.adequacy, brief)
    if result.embedding:
        sections += embedding_sections(result.embedding, brief)
    if not brief and result.fits:
        sections += [estimates(fit, name(fit)) for fit in result.fits]
        sections.append([*_notes(result), *citations(result.fits)])
    return sections


def _notes(result: SiteDatasetResult) -> Iterator[str]:
    kind = "amino-acid" if result.fits[0].model.amino_acids else "base"
    yield f"Saturated lnL: {result.saturated_log_likelihood:.3f}"
    if any(fit.n_counted for fit in result.fits):
        yield f"Counted {kind} frequencies are not in np, but AIC and the tests pay for them."
    if any(not test.is_asymptotic for test in result.tests):
        yield (
            "A test of counted frequencies is conventional; estFreq = 1 estimates them."
            if kind == "base"
            else "chi2 is rough for counted frequencies and for REVaa: use parametric-bootstrap."
        )
    if any(test.distribution.startswith("chibar2") for test in result.tests):
        yield "chibar2 is the mixture for a parameter on its boundary (Goldman & Whelan 2000)."
    if any(test.null.at_bounds for test in result.tests):
        yield "A parameter on a bound in the null model makes an asymptotic p approximate."
