"""The page of one run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...data.foreground import labelled_branches
from ...data.messages import counted, listed
from ..conclusions import CAUTION, FOUND, NOTE, Evidence, Finding, deciding_p, is_significant
from ..findings import findings
from ..stored import outfile_of, read_result
from ..text import number
from .adequacy import adequacy_blocks
from .embedding import embedding_findings, embedding_tables
from .fit_tables import fit_tables
from .page import Page, Row, Section, Table, tables
from .pairs import compact_pair, pair_blocks, pair_findings
from .provenance import papers_of, provenance
from .simulations import simulation_blocks
from .sites import site_blocks
from .trees import stored_tree, tree_blocks

_MOST_IN_FULL = 3  # data sets
_MOST_FINDINGS = 30
_MOST_WARNINGS = 8


def result_page(path: str) -> Page:
    result = read_result(path, compact_pair)
    datasets = [Evidence(dataset) for dataset in result["datasets"]]
    warnings, all_warnings = _warnings(result["warnings"])
    if len(datasets) == 1:
        subtitles = list(_description(datasets[0]))
        sections = [Section("Conclusions", [*warnings, *_conclusions(datasets[0])])]
        sections += _details(path, 1, datasets[0])
    else:
        subtitles = [counted(len(datasets), "data set")]
        sections = _several(path, datasets, warnings)
    sections.append(Section("Warnings", all_warnings))
    sections.append(provenance(result["settings"], result["version"], list(papers_of(result))))
    return Page(outfile_of(path).name, subtitles, sections)


def _warnings(warnings: Sequence[str]) -> tuple[list[Finding], list[Table]]:
    """The first few for the top of the page, and a table if there are more."""
    if not warnings:
        return [], []
    first = list(warnings[:_MOST_WARNINGS])
    table = tables("All warnings", ("Warning",), (Row((text,)) for text in warnings))
    if len(warnings) > len(first):
        first.append("The others are near the end of this page.")
    finding = Finding(CAUTION, f"The run gave {counted(len(warnings), 'warning')}.", first)
    return [finding], table * (len(warnings) > _MOST_WARNINGS)


def _description(evidence: Evidence) -> Iterator[str]:
    dataset = evidence.dataset
    source = ", ".join(filter(None, (dataset["alignment"], dataset.get("part"))))
    n_sites = dataset.get("n_sites") or dataset["codons"]
    unit = "site" if "states" in dataset else "codon"
    yield f"{source}: {len(dataset['sequences']):,} sequences, {counted(n_sites, unit)}"
    for fit in dataset["fits"]:
        if any(fit["branch_labels"]) and not fit["foreground"] and "site_classes" in fit:
            labelled = labelled_branches(stored_tree(fit), dataset["sequences"])
            where = " of the first labelled tree" * evidence.has_several_trees
            yield listed([f"Foreground #{k}{where}: {listed(own)}" for k, own in labelled.items()])
            return


def _findings(evidence: Evidence) -> list[Finding]:
    dataset = evidence.dataset
    return [*findings(evidence), *embedding_findings(dataset), *pair_findings(dataset)]


def _conclusions(evidence: Evidence) -> list[Finding]:
    found = _findings(evidence)
    if (n_more := len(found) - _MOST_FINDINGS) > 0:
        found[_MOST_FINDINGS:] = [Finding(NOTE, f"{n_more} more are in the summary file.")]
    return found


def _details(path: str, dataset_number: int, evidence: Evidence) -> list[Section]:
    return [
        Section("Models and tests", fit_tables(evidence)),
        Section("Sites", site_blocks(path, dataset_number, evidence)),
        Section("Tree", tree_blocks(evidence)),
        Section("Simulations", simulation_blocks(evidence)),
        Section("Adequacy", adequacy_blocks(evidence)),
        Section("Embeddability", embedding_tables(evidence.dataset)),
        Section("Pairs", pair_blocks(evidence.dataset)),
    ]


def _several(path: str, datasets: Sequence[Evidence], warnings: list[Finding]) -> list[Section]:
    """An overview of all the data sets, and then those with the smallest p-values in full."""
    least_p = [min(map(deciding_p, own.dataset["tests"]), default=1) for own in datasets]
    chosen = sorted(sorted(range(len(datasets)), key=least_p.__getitem__)[:_MOST_IN_FULL])
    opening: list[Finding | str] = [*warnings, *_tallies(datasets)]
    if len(chosen) < len(datasets):
        which = "with the smallest p-values" if min(least_p) < 1 else "that come first"
        opening.append(
            f"Only the {len(chosen)} data sets {which} are shown in full. "
            "The summary file has them all."
        )
    sections = [Section("Conclusions", opening), Section("Data sets", _overview(datasets))]
    for index in chosen:
        own = datasets[index]
        details = [block for section in _details(path, index + 1, own) for block in section.blocks]
        blocks = [*_description(own), *_conclusions(own), *details]
        sections.append(Section(f"Data set {index + 1}", blocks))
    return sections


def _tallies(datasets: Sequence[Evidence]) -> Iterator[Finding]:
    doubtful = [
        str(place)
        for place, own in enumerate(datasets, 1)
        if any(finding.tone == CAUTION for finding in _findings(own))
    ]
    if doubtful:
        headline = f"The results of {counted(len(doubtful), 'data set')} need caution."
        yield Finding(CAUTION, headline, [f"See the table below for {listed(doubtful)}."])
    tested: Counter[str] = Counter()
    significant: Counter[str] = Counter()
    sound: Counter[str] = Counter()
    for own in datasets:
        tests = [(f"{t['null']} : {t['alternative']}", t) for t in own.dataset["tests"]]
        tested.update(dict.fromkeys((contrast for contrast, _ in tests), 1))
        significant.update({contrast for contrast, test in tests if is_significant(test)})
        sound.update({contrast for contrast, test in tests if own.finding(test).tone == FOUND})
    for contrast, count in tested.items():
        share = f"{significant[contrast]} of {counted(count, 'data set')}"
        if n_doubted := significant[contrast] - sound[contrast]:
            share += f", but in doubt in {n_doubted} of those"
        yield Finding(
            NOTE,
            f"{contrast} is significant in {share}.",
            [
                "This is not corrected for the number of data sets: by chance alone, up to one in "
                "20 would be. pycodeml batch gives q-values."
            ],
        )


def _overview(datasets: Sequence[Evidence]) -> list[Table]:
    def rows() -> Iterator[Row]:
        for place, own in enumerate(datasets, 1):
            p_values = {own.finding(t).headline: deciding_p(t) for t in own.dataset["tests"]}
            for tone, headline, _ in _findings(own):
                cells = (str(place), own.dataset.get("part") or "", headline)
                yield Row((*cells, number(p_values.get(headline))), tone)

    header = ("#Data set", "Part", "Conclusion", "#p")
    return tables(
        "Conclusions by data set", header, rows(), most=50_000, rest_in="the summary file"
    )
