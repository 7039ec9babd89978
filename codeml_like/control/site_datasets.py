"""Reading the data of a job on nucleotides or amino acids, and checking the job against them."""

import re
from collections.abc import Iterator

import numpy as np

from ..analyses.site_job import SiteDataset, SiteJob
from ..data.errors import InputError
from ..data.messages import Warn, quoted
from ..data.names import QUOTED, match_names, suggestion, unquoted
from ..data.sites import NUCLEOTIDES, RESIDUES, SiteAlignment, to_sites
from ..data.tree import Tree
from ..models.nucleotide import GENERAL
from .data_set_keys import separates_genes
from .datasets import DatasetReader
from .site_keys import chosen_positions
from .syntax import Settings
from .tree_keys import SEARCHES_WITHOUT_START
lazy from ..analyses.adequacy.run import check_outgroup
lazy from ..analyses.embedding.run import check_embedding
lazy from ..analyses.tree_search import check_search
lazy from .amino_acid_keys import as_protein


def with_datasets(job: SiteJob, settings: Settings, reader: DatasetReader, warn: Warn) -> SiteJob:
    clean = job.pairwise or bool(settings.integer("cleandata", 0))
    is_translated = job.has_amino_acids and settings.integer("seqtype", 2) == 3
    is_protein = job.has_amino_acids and not is_translated
    needs_trees = job.models and not job.pairwise and job.search not in SEARCHES_WITHOUT_START
    datasets: list[SiteDataset] = []
    for number, alignment in enumerate(reader.alignments(protein=is_protein), 1):
        codons, letters = alignment.characters if is_translated else None, NUCLEOTIDES
        if job.has_amino_acids:
            alignment, letters = as_protein(settings, alignment, clean, warn), RESIDUES
        if job.pairwise:
            _check_complete_columns(to_sites(alignment, False, warn, (), letters), warn)
        if alignment.is_coding and job.code is None and "positions" not in settings:
            job = job._replace(code=0)
        trees = reader.trees(alignment.names, job.options.timing) if needs_trees else []
        if any(model.family in GENERAL for model in job.models):
            trees = [reader.unrooted(tree, heed_labels=False) for tree in trees]
        if any(tree.labels.any() for tree in trees) and job.options.timing != "local clock":
            warn(f"{trees[0].source}: the branch labels are unused: only clock = 2 heeds them.")
        for positions in chosen_positions(settings):
            sites = to_sites(alignment, clean, warn, positions, letters)
            numbers = " and ".join(str(position + 1) for position in positions)
            part = f"position{'s' * (len(positions) > 1)} {numbers}" if positions else None
            dataset = SiteDataset(sites, tuple(trees), number, part, codons=codons)
            datasets += _split(dataset, settings, warn)
    job = job._replace(datasets=tuple(datasets))
    for dataset in datasets:
        _check(job, dataset.alignment, settings)
    if "misfits" in job.analyses and "outgroup" in settings:
        job = job._replace(outgroup=_outgroup(job, settings))
    return job


def _check_complete_columns(sites: SiteAlignment, warn: Warn) -> None:
    """Pairs lose columns whatever cleandata says."""
    n_complete = int((sites.states >= 0).all(axis=0).sum())
    rule = (
        f"{sites.source}: as in codeml, pairs use only columns that are complete in all sequences"
    )
    if not n_complete:
        raise InputError(f"{rule}, and there are none. Remove the gappiest sequences.")
    if 2 * n_complete < sites.n_sites:
        warn(f"{rule}, which are {n_complete} of {sites.n_sites}.")


def _split(dataset: SiteDataset, settings: Settings, warn: Warn) -> Iterator[SiteDataset]:
    """Under Mgene = 1, every partition is analysed on its own."""
    whole = dataset.alignment
    if not separates_genes(settings, whole.source, whole.n_partitions, warn):
        yield dataset
        return
    for partition in range(whole.n_partitions):
        sites = whole.at(np.flatnonzero(whole.partitions == partition))
        if (sites.states >= 0).any(axis=1).sum() < 2:
            raise InputError(f"{whole.source}: gene {partition + 1} has nothing to compare.")
        part = ", ".join(filter(None, (dataset.part, f"gene {partition + 1}")))
        yield dataset._replace(
            alignment=sites._replace(before_cleaning=None), part=part, whole=whole
        )


def _check(job: SiteJob, alignment: SiteAlignment, settings: Settings) -> None:
    is_general = any(model.family in GENERAL for model in job.models)
    if alignment.n_partitions > 1 and (is_general or {"misfits", "embedding"} & set(job.analyses)):
        raise settings.error(
            "models" if is_general else "analysis",
            f"this takes one partition, and {alignment.source} has several. Set Mgene = 1 to "
            "analyse them apart.",
        )
    if job.given and (is_general or (job.given.frozen and job.analyses)):
        raise settings.error(
            "models" if is_general else "analysis",
            f"the models must be fitted here. Remove {job.given.source}.",
        )
    if job.pairwise and alignment.n_partitions > 1:
        raise settings.error(
            "Mgene", f"pairs take one partition, and {alignment.source} has several. Set Mgene = 1."
        )
    if job.search:
        with settings.blaming("runmode"):
            check_search(job.search, len(alignment.names))
    if job.embedding:
        check_embedding(alignment, job.embedding)


def _outgroup(job: SiteJob, settings: Settings) -> tuple[int, ...]:
    names, text = job.datasets[0].alignment.names, settings.text("outgroup")
    if any(dataset.alignment.names != names for dataset in job.datasets):
        raise settings.error(
            "outgroup", "the data sets must have the same sequences, in one order."
        )
    settings.words("outgroup")
    # A name may hold spaces if commas or quotes set it off.
    word = r"[^,\s][^,]*" if "," in text or text in names else r"\S+"
    taxa = [unquoted(taxon.strip()) for taxon in re.findall(f"{QUOTED}|{word}", text)]
    rows = []
    for taxon, row in zip(taxa, match_names(taxa, names), strict=True):
        if row is None:
            problem = f"{quoted(taxon)} is not the name of a sequence.{suggestion(taxon, names)}"
            raise settings.error("outgroup", problem)
        rows.append(row)
    trees: list[Tree] = [tree for dataset in job.datasets for tree in dataset.trees]
    with settings.blaming("outgroup"):
        for tree in trees:
            check_outgroup(tree, tuple(rows))
    return tuple(rows)
