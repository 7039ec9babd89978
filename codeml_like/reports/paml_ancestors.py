"""What RateAncestor adds to rst and rst1, the file `rates`, and the ancestors as FASTA."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..analyses.ancestors import Ancestors, Coding
from ..data.alignment import CodonAlignment
from ..data.genetic_code import AMINO_ACIDS, BASES, CODONS
from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..engine.parameters import LENGTHS
from .ancestor_tables import AncestorTables, Spelling
from .byte_tables import cells, chunks, decimals, in_groups, lines, spelt
from .paml_times import with_node_numbers
from .text import branch_list, residues, row, tip_names, topology, with_lengths
lazy from ..analyses.results import DatasetResult, Fit
lazy from ..analyses.site_results import SiteDatasetResult, SiteFit

_COUNTS = "S N: %7.3f%7.3f Sd Nd: %6.1f%6.1f"


def ancestors_rst(result: SiteDatasetResult, fit: SiteFit, verbose: int) -> Iterator[str]:
    if fit.ancestors:
        alignment = result.dataset.alignment
        tables = _site_tables(alignment, fit.setting.tree, fit.ancestors)
        yield f"\n\nTREE # {fit.setting.number:2d}\n"
        yield from _rst(_program(alignment), tables, alignment, fit, fit.ancestors, verbose)


def ancestors_fasta(result: SiteDatasetResult, fit: SiteFit) -> Iterator[str]:
    """Where a file holds several fits, a description after the name tells them apart."""
    dataset = result.dataset
    notes = f" data set {dataset.number}" * (dataset.number > 1)
    notes += f" {dataset.part}" * bool(dataset.part)
    notes += f" {fit.model.name} tree {fit.setting.number}" * (len(result.fits) > 1)
    if fit.ancestors:
        yield from _fasta(fit.ancestors, spelt(dataset.alignment.alphabet.states), notes)


def site_rates_file(result: SiteDatasetResult, fit: SiteFit, verbose: int) -> Iterator[str]:
    """Empty unless rates vary among sites."""
    if fit.ancestors:
        alignment = result.dataset.alignment
        tables = _site_tables(alignment, fit.setting.tree, fit.ancestors)
        own = [(part.class_rates, part.class_weights) for part in fit.partitions]
        yield from _rates(_program(alignment), tables, alignment, fit, fit.ancestors, own, verbose)


def codon_rates_file(
    dataset: DatasetResult, fit: Fit, ancestors: Ancestors, verbose: int
) -> Iterator[str]:
    own = [(part.class_rates, part.class_weights) for part in fit.partitions]
    if fit.speeds is not None:
        tables, own = _codon_tables(dataset, fit, ancestors), own or [(fit.speeds, fit.weights)]
        yield from _rates("CODONML", tables, dataset.alignment, fit, ancestors, own, verbose)


def _rates(
    program: str,
    tables: AncestorTables,
    alignment: SiteAlignment | CodonAlignment,
    fit: SiteFit | Fit,
    found: Ancestors,
    by_partition: Sequence[tuple[np.ndarray, np.ndarray]],
    verbose: int,
) -> Iterator[str]:
    tree, rates = fit.setting.tree, found.rates
    if not rates:
        return
    yield f"\nEstimated rates for sites from {program}.\n"
    yield with_lengths(tree, tip_names(alignment, tree), fit.values[LENGTHS]) + "\n"
    yield f"\nFrequencies and rates for categories (K={fit.model.n_classes})\n"
    classes = [
        f"rate:{row('%9.5f', speeds)}\nfreq:{row('%9.5f', weights)}\n"
        for speeds, weights in by_partition
    ]
    yield from classes if len(set(classes)) > 1 else classes[:1]
    if verbose > 1:
        yield "\nPosterior probabilities for site classes, by site\n\n"
        for site, pattern in enumerate(found.of_site.tolist(), 1):
            yield f"{site:6d}  {row(' %9.4f', found.class_posteriors[:, pattern])}\n"

    def describe(patterns: np.ndarray) -> list[str]:
        likeliest = found.class_posteriors[:, patterns].argmax(axis=0) + 1
        return list(
            map(
                "{:9.3f}{:6d}".format,
                rates.means[patterns].tolist(),
                likeliest.tolist(),
                strict=True,
            )
        )

    yield "\n   Site  Freq   Data    Rate (posterior mean & category)\n\n"
    yield from tables.by_site("{0:7d} {2:5.0f}  {3}{4}\n", describe)
    yield f"\nlnL ={fit.log_likelihood:14.6f}\n"
    if rates.accuracy is not None:
        yield f"\nmean(r^)={rates.mean:9.4f}  var(r^)={rates.variance:9.4f}\n"
        yield f"Accuracy of rate prediction: corr(r^,r) ={rates.accuracy:9.4f}\n"


def codon_ancestors_rst(
    dataset: DatasetResult, fit: Fit, ancestors: Ancestors, verbose: int
) -> Iterator[str]:
    tables = _codon_tables(dataset, fit, ancestors)
    yield from _rst("CODONML", tables, dataset.alignment, fit, ancestors, verbose)
    yield "\n"


def _codon_tables(dataset: DatasetResult, fit: Fit, ancestors: Ancestors) -> AncestorTables:
    alignment = dataset.alignment
    spelling = Spelling(_codons(alignment), spelt(alignment.spellings), spelt(residues(alignment)))
    return AncestorTables(ancestors, fit.setting.tree, alignment.names, spelling)


def codon_ancestors_rst1(ancestors: Ancestors) -> str:
    """It follows the fit's numbers, and is followed by the newline that ends them.

    Empty unless the sequences are coding.
    """
    if ancestors.coding is None:
        return ""
    changes = ancestors.coding.changes
    pieces = ["\nList of sites with changes according to ancestral reconstruction\n"]
    pieces.append("Suzuki-Gojobori (1999) style test\n")
    for site, (counts, p) in enumerate(
        zip(_counts(ancestors.coding), changes.p_values, strict=True)
    ):
        sign, stars = "+" if changes.is_excess[site] else "-", "*" * sum([p < 0.05, p < 0.01])
        test = "" if np.isnan(p) else f" {sign} p ={p:6.3f} {stars}"
        pieces.append(f"{site + 1:4d} {counts} {test}\n")
    return "".join(pieces)


def codon_ancestors_fasta(
    dataset: DatasetResult, ancestors: Ancestors, notes: str = ""
) -> Iterator[str]:
    """`notes` follow each name, and start with a blank."""
    return _fasta(ancestors, _codons(dataset.alignment), notes)


def _program(alignment: SiteAlignment) -> str:
    return "BASEML" if alignment.alphabet.states == BASES else "AAML"


def _codons(alignment: CodonAlignment) -> np.ndarray:
    return spelt(CODONS)[alignment.code.sense]


def _site_tables(alignment: SiteAlignment, tree: Tree, found: Ancestors) -> AncestorTables:
    spelling = Spelling(spelt(alignment.alphabet.states), spelt(alignment.alphabet.symbols))
    partitions = alignment.partitions if alignment.n_partitions > 1 else None
    return AncestorTables(found, tree, alignment.names, spelling, partitions)


def _fasta(found: Ancestors, states: np.ndarray, notes: str) -> Iterator[str]:
    for node, own in enumerate(found.marginal.states, len(found.codes) + 1):
        yield f">node{node}{notes}\n{states[own[found.of_site]].tobytes().decode()}\n"


def _rst(
    program: str,
    tables: AncestorTables,
    alignment: SiteAlignment | CodonAlignment,
    fit: SiteFit | Fit,
    found: Ancestors,
    verbose: int,
) -> Iterator[str]:
    tree, coding = fit.setting.tree, found.coding
    yield f"\nAncestral reconstruction by {program}.\n\n"
    yield from _trees(tree, tip_names(alignment, tree), fit.values[LENGTHS])
    if not alignment.is_clean:
        yield "Unreliable at sites with alignment gaps\n"
    yield "\n(1) Marginal reconstruction of ancestral sequences\n"
    yield "(eqn. 4 in Yang et al. 1995 Genetics 141:1641-1650).\n"
    if verbose > 1 and found.distributions is not None:
        yield from tables.distributions(found.distributions)
    if coding and coding.triplets is not None:
        yield from _amino_acids_of_bases(tables, tree, coding, coding.triplets)
    yield from tables.best_states()
    yield from tables.branch_changes()
    yield from tables.sequences(found.marginal.states)
    yield f"\n\nOverall accuracy of the {len(found.site_accuracy)} ancestral sequences:\n"
    yield row("%9.5f", found.site_accuracy) + "\nfor a site.\n\n"
    yield row("%9.5f", found.sequence_accuracy) + "\nfor the sequence.\n"
    if coding and coding.triplets is None:
        yield "\n\nAmino acid sequences inferred by codonml.\n\n"
        for node, own in enumerate(coding.amino_acids.states, tree.root + 1):
            yield f"Node #{node:<10d}  {in_groups(spelt(AMINO_ACIDS)[own[found.of_site]], 10)}\n"
    yield from _changes_at_sites(tables, found)
    if found.joint:
        yield "\n\n(2) Joint reconstruction of ancestral sequences\n"
        yield "(eqn. 2 in Yang et al. 1995 Genetics 141:1641-1650), using the algorithm of Pupko "
        yield "et al. (2000 Mol Biol Evol 17:890-896),\n"
        yield "modified to generate sub-optimal reconstructions.\n\n"
        yield from tables.alternatives(found.joint)
        yield from tables.sequences(found.joint.states[found.joint.starts[:-1]].T)
    yield "\n"


def _trees(tree: Tree, names: Sequence[str], lengths: np.ndarray) -> Iterator[str]:
    yield with_lengths(tree, names, lengths) + "\n\n"
    yield topology(tree) + "\n\n"
    yield branch_list(tree) + "\n"
    yield "tree with node labels for Rod Page's TreeView\n"
    yield f"{with_node_numbers(tree, names)}\n\n"
    yield f"Nodes {tree.root + 1} to {tree.n_branches + 1} are ancestral\n"


def _amino_acids_of_bases(
    tables: AncestorTables, tree: Tree, coding: Coding, triplets: np.ndarray
) -> Iterator[str]:
    yield "\nBest amino acids reconstructed from nucleotide model.\n"
    yield "Prob at each node listed by amino acid (codon) site\n(Please ignore if not relevant)\n\n"
    for sites in chunks(len(triplets), 3 * tree.n_branches):
        bases = [tables.words(np.arange(tree.n_tips), at[:, None]) for at in triplets[sites].T]
        tips = lines(cells(*bases, b"(", _translated(bases, coding.code.translation), b") "))
        best, support = (x[:, sites].T for x in coding.amino_acids)
        inner = lines(cells(b" ", spelt(AMINO_ACIDS)[best], b" (", decimals(support), b")"))
        for site, column, nodes in zip(sites.tolist(), tips, inner, strict=True):
            yield f"{site + 1:4d}  {column[:-1]}: {nodes}\n"


def _translated(bases: list[np.ndarray], translation: str) -> np.ndarray:
    """From the letters at the three positions; - unless all are plain bases."""
    numbers = np.full(256, len(CODONS))
    numbers[list(BASES.encode())] = range(4)
    first, second, third = (numbers[letters.view(np.uint8)] for letters in bases)
    return spelt(translation + "-").take(16 * first + 4 * second + third, mode="clip")


def _counts(coding: Coding) -> list[str]:
    table = np.column_stack([coding.changes.opportunities, coding.changes.by_site])
    return [_COUNTS % tuple(numbers) for numbers in table.tolist()]


def _changes_at_sites(tables: AncestorTables, found: Ancestors) -> Iterator[str]:
    sites, coding = np.arange(len(found.of_site))[:, None], found.coding
    if coding is None:
        yield "\n\nCounts of changes at sites\n\n"
        listed = tables.site_changes(found.changes, sites, (b"", b"", b" "))
        for site, (steps, count) in enumerate(listed, 1):
            yield f"{site:4d}  {steps}({count})\n"
        return
    yield "\n\nCounts of changes at sites, listed by site\n\n"
    sites = sites if coding.triplets is None else coding.triplets
    listed = tables.site_changes(coding.changes.changes, sites, (b" ", b".", b" "))
    for site, ((steps, _), counts) in enumerate(zip(listed, _counts(coding), strict=True), 1):
        yield f"{site:4d} {steps}({counts})\n"
