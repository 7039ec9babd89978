"""Runs that write one file and analyse nothing: `bootstrap = n` and `ndata = n maintree 0`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..analyses.resampling import resampled_sites
from ..data.alignment import Alignment
from ..data.codons import to_codons
from ..data.limits import MAX_REPLICATES, check_limit
from ..data.messages import Warn, counted
from ..data.proteins import translated
from ..data.sites import NUCLEOTIDES, RESIDUES, to_sites
from ..reports.byte_tables import spelt
from ..reports.data_files import bootstrap_samples, gene_trees
from ..reports.pipeline_log import warning_lines
from .data_set_keys import BOOTSTRAP_FILE, GENE_TREES_FILE, sole_output
from .datasets import DatasetReader
from .syntax import Settings

_MOST_LETTERS = 20_000_000_000
_NUCLEOTIDES, _CODONS, _AMINO_ACIDS, _TRANSLATED = range(4)  # the values of seqtype


class FileJob(NamedTuple):
    name: str
    content: Iterable[str]  # made as it is written
    subject: str
    warnings: Sequence[str] = ()

    @property
    def contents(self) -> dict[str, Iterable[str]]:
        """By the names of OutputOptions.paths. An empty outfile would mean a failed run."""
        return {self.name: self.content, "": self.log}

    @property
    def log(self) -> list[str]:
        return [*warning_lines(self.warnings), f"Wrote {self._outcome}"]

    @property
    def description(self) -> list[str]:
        return [*warning_lines(self.warnings), f"The inputs are ready to write {self._outcome}"]

    @property
    def _outcome(self) -> str:
        return f"{self.name}: {self.subject}. Such a run analyses nothing.\n"


def file_job(
    settings: Settings, reader: DatasetReader, has_nucleotides: bool, seed: int, warnings: list[str]
) -> FileJob:
    """If there is a `sole_output`. `warnings` is the list to which `reader` adds."""
    if settings.mistake:
        raise settings.mistake
    kind = _NUCLEOTIDES if has_nucleotides else settings.integer("seqtype", _AMINO_ACIDS, 0, 3)
    if sole_output(settings) == BOOTSTRAP_FILE:
        job = _bootstrap(settings, reader, kind, seed, warnings.append)
    else:
        alignments = reader.alignments(protein=kind == _AMINO_ACIDS)
        blocks = [reader.trees(alignment.names, "ignore") for alignment in alignments]
        lines = (line for trees in blocks for line in gene_trees(trees))
        subject = f"the main tree pruned for {counted(len(blocks), 'data set')}"
        job = FileJob(GENE_TREES_FILE, lines, subject)
    return job._replace(warnings=tuple(dict.fromkeys(warnings)))


def _bootstrap(
    settings: Settings, reader: DatasetReader, kind: int, seed: int, warn: Warn
) -> FileJob:
    count = settings.integer("bootstrap", 0, 0, MAX_REPLICATES)
    if settings.integer("ndata", 1) > 1:
        raise settings.error("bootstrap", "this resamples one data set. Remove ndata.")
    for key in ("positions", "analysis"):
        if key in settings:
            raise settings.error(
                "bootstrap", f"this only writes resampled alignments. Remove it, or {key}."
            )
    (alignment,) = reader.alignments(protein=kind == _AMINO_ACIDS)
    sites, partitions = _sites(
        alignment, reader, kind, bool(settings.integer("cleandata", 0)), warn
    )
    check_limit(settings.source, count * sites.nbytes, _MOST_LETTERS, "letters in all samples")
    samples = resampled_sites(partitions, count, seed)
    return FileJob(
        BOOTSTRAP_FILE,
        bootstrap_samples(alignment.names, sites, partitions, samples),
        f"{counted(count, 'bootstrap sample')} of {counted(len(partitions), 'site')}, seed {seed}",
    )


def _sites(
    alignment: Alignment, reader: DatasetReader, kind: int, clean: bool, warn: Warn
) -> tuple[np.ndarray, np.ndarray]:
    """The spelling of each sequence at each site that a run would analyse, and their partitions."""
    if kind == _CODONS:
        codons = to_codons(alignment, reader.code(), clean, warn)
        return spelt(codons.spellings)[codons.codons], codons.partitions
    if kind == _TRANSLATED:
        alignment = translated(alignment, reader.code(), clean, warn)
    letters = NUCLEOTIDES if kind == _NUCLEOTIDES else RESIDUES
    sites = to_sites(alignment, clean, warn, letters=letters)
    return spelt(letters.symbols)[sites.codes], sites.partitions
