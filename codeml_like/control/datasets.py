"""Reading the alignments and trees that a control file names."""

from collections.abc import Sequence

import numpy as np

from ..analyses.job import Dataset, Job
from ..data.alignment import Alignment, CodonAlignment
from ..data.alignment_reader import read_alignments
from ..data.codons import complete_codons, to_codons
from ..data.errors import InputError
from ..data.genetic_code import CODONS, N_CODES, GeneticCode, genetic_code
from ..data.limits import check_alignment_size
from ..data.messages import Warn
from ..data.tree import Tree
from ..data.tree_reader import (
    WrittenTree,
    build_tree,
    has_nexus_tree,
    parse_trees,
    read_tip_names,
    tip_names,
)
from .data_set_keys import separates_genes, tree_source
from .paths import NamedFile
from .syntax import Settings
from .tree_keys import SEARCHES_WITHOUT_START
lazy from ..analyses.pairwise import check_pair_count
lazy from ..analyses.site_job import SiteJob
lazy from ..data.foreground import label_foreground
lazy from ..data.species_tree import carry_foreground


class DatasetReader:
    def __init__(
        self,
        settings: Settings,
        seqfile: NamedFile | None,
        treefile: NamedFile | None,
        warn: Warn,
        has_species_tree: bool = False,
    ) -> None:
        self._has_species_tree = has_species_tree
        self._settings = settings
        self._seqfile = seqfile
        self._treefile = treefile
        self._warn = warn
        self._last_read: tuple[NamedFile, str] | None = None
        self._count = 1
        self._all_names: set[str] = set()
        self._written: list[list[WrittenTree]] = []
        self._n_served = 0
        self._built: dict[tuple[str, ...], list[Tree]] = {}

    def alignments(self, protein: bool = False) -> list[Alignment]:
        settings, seqfile = self._settings, self._seqfile
        if seqfile is None:
            raise settings.error("seqfile", "name the alignment.")
        self._count, self._n_served = max(1, settings.integer("ndata", 1)), 0
        text = self._text(seqfile)
        alignments = read_alignments(text, seqfile.name, self._warn, self._count, protein)
        self._all_names = {name for alignment in alignments for name in alignment.names}
        return alignments

    def trees(self, names: Sequence[str], timing: str) -> list[Tree]:
        """Those of the next data set, checked for what `timing` needs of them."""
        trees = self._next_trees(tuple(names))
        if timing in ("fix", "scale"):
            return [self._with_all_lengths(tree) for tree in trees]
        for tree in trees if timing.endswith("clock") else ():
            self._check_clock(tree, timing)
        return trees

    def unrooted(self, tree: Tree, heed_labels: bool) -> Tree:
        if not tree.is_rooted or tree.n_tips == 2:
            return tree
        first, second = tree.labels[tree.parents == tree.root]
        if heed_labels and first != second:
            raise InputError(
                f"{tree.source}: the two branches at the root have different labels, but these "
                "models take them for one branch. Give both the same label, or unroot the tree."
            )
        self._warn(f"{tree.source}: the tree was unrooted, since these models have no root.")
        return tree.unrooted()

    def read(self, job: Job) -> tuple[Dataset, ...]:
        """As codons."""
        code = self.code()
        needs_trees = not job.pairwise and job.search not in SEARCHES_WITHOUT_START
        datasets = []
        for number, read in enumerate(self.alignments(), 1):
            if job.pairwise:
                alignment = complete_codons(read, code, self._warn)
                check_pair_count(alignment.source, len(alignment.names))
            else:
                clean = bool(self._settings.integer("cleandata", 0))
                alignment = to_codons(read, code, clean, self._warn)
            trees = self._trees(job, alignment) if needs_trees else ()
            if not separates_genes(self._settings, read.source, alignment.n_partitions, self._warn):
                datasets.append(Dataset(alignment, trees, number))
                continue
            for gene, part in enumerate(alignment.genes(), 1):
                if (part.states[part.codons] >= 0).any(axis=1).sum() < 2:
                    raise InputError(f"{part.source}: gene {gene} has nothing to compare.")
                datasets.append(Dataset(part, trees, number, gene, alignment))
        return tuple(datasets)

    def check_species_tree(self, job: Job | SiteJob) -> None:
        file = self._treefile
        if file is None or not job.models or job.pairwise or job.search in SEARCHES_WITHOUT_START:
            return
        text = self._text(file)
        # Only codons have a foreground to check.
        if not isinstance(job, Job):
            return
        written = parse_trees(text, file.name, (), lambda _: None)[0][0]
        names = tip_names(written)
        # Numbered tips get their names from each alignment.
        if "foreground" in self._settings and not job.each_foreground and not names[0].isdigit():
            self._labelled(build_tree(written, names, lambda _: None), written, names)

    def read_tree_alone(self, job: Job) -> tuple[Dataset, ...]:
        """With a stand-in for the alignment, in which every tip has every codon once."""
        file, code = self._treefile, self.code()
        if file is None:
            raise self._settings.error("treefile", "name a tree with branch lengths.")
        names = read_tip_names(self._text(file), file.name)
        check_alignment_size(file.name, len(names), 1)
        row = "".join(CODONS[codon] for codon in code.sense).encode()
        letters = np.tile(np.frombuffer(row, dtype=np.uint8), (len(names), 1))
        alignment = to_codons(Alignment(file.name, names, letters), code, False, self._warn)
        return (Dataset(alignment, self._trees(job, alignment)),)

    def _next_trees(self, names: tuple[str, ...]) -> list[Tree]:
        is_separate = tree_source(self._settings) == "separate_trees"
        if not self._written:
            self._written = self._parse_trees(names, self._count if is_separate else 1)
        self._n_served += 1
        if is_separate or names not in self._built:
            number = f" (data set {self._n_served})" * (self._count > 1)
            self._built[names] = [
                build_tree(
                    tree._replace(place=tree.place + number),
                    names,
                    self._warn,
                    is_main=self._has_main_tree,
                )
                for tree in self._last_written()
            ]
        return list(self._built[names])

    @property
    def _has_main_tree(self) -> bool:
        """Whether the tree is meant to have tips that an alignment lacks."""
        return self._has_species_tree or tree_source(self._settings).startswith("maintree")

    def _last_written(self) -> list[WrittenTree]:
        """Those of the data set that was served last."""
        return self._written[min(self._n_served, len(self._written)) - 1]

    def _parse_trees(self, names: Sequence[str], count: int) -> list[list[WrittenTree]]:
        file = self._treefile or self._seqfile
        assert file
        if not self._treefile and not has_nexus_tree(self._text(file)):
            raise self._settings.error(
                "treefile", f"name a tree file, since {file.name} holds no tree."
            )
        return parse_trees(self._text(file), file.name, self._all_names or names, self._warn, count)

    def code(self) -> GeneticCode:
        return genetic_code(self._settings.integer("icode", 0, 0, N_CODES - 1))

    def _text(self, file: NamedFile) -> str:
        if self._last_read is None or self._last_read[0] != file:
            self._last_read = (file, file.read())
        return self._last_read[1]

    def _trees(self, job: Job, alignment: CodonAlignment) -> tuple[Tree, ...]:
        settings, trees = self._settings, self.trees(alignment.names, job.tree_lengths)
        if "foreground" in settings and any(tree.labels.any() for tree in trees):
            remark = f"this replaces the labels in {trees[0].source}."
            self._warn(settings.about("foreground", remark))
        if "foreground" in settings and not job.each_foreground:
            pairs = zip(trees, self._last_written(), strict=True)
            trees = [self._labelled(tree, written, alignment.names) for tree, written in pairs]
        if any(choice.needs_unrooted for choice in job.models):
            heed = any(choice.uses_labels for choice in job.models) and not job.each_foreground
            trees = [self.unrooted(tree, heed) for tree in trees]
        return tuple(trees)

    def _labelled(self, tree: Tree, written: WrittenTree, names: Sequence[str]) -> Tree:
        spec, species = self._settings.text("foreground"), tip_names(written)
        with self._settings.blaming("foreground"):
            if not (self._has_main_tree and len(species) > len(names)):
                return label_foreground(tree, names, spec)
            whole = build_tree(written, species, lambda _: None)
            place = f"data set {self._n_served}: " * (self._count > 1)
            try:
                return carry_foreground(whole, tree, spec, lambda text: self._warn(place + text))
            except InputError as error:
                raise InputError(f"{place}{error}") from None

    def _check_clock(self, tree: Tree, timing: str) -> None:
        if timing == "local clock" and (tree.labels.all() or not tree.labels.any()):
            raise self._settings.error(
                "clock",
                f"local clocks need branches with and without a label in {tree.source}. Write $1 "
                "after a clade that has a rate of its own.",
            )
        if not tree.is_rooted:
            self._warn(
                f"{tree.source}: the tree looks unrooted, so the clock starts all groups at its "
                "outermost brackets at the same time. Root it, unless that is what you mean."
            )
        if tree.ages is None:
            return
        oldest = np.append(np.zeros(tree.n_tips), np.nan_to_num(tree.ages))
        below = np.zeros(len(oldest))
        for parent, child in zip(tree.parents[::-1], tree.children[::-1], strict=True):
            below[parent] = max(below[parent], below[child], oldest[child])
        if (tree.ages <= below[tree.n_tips :]).any() or np.nanmax(tree.ages) > 1e15:
            raise InputError(
                f"{tree.source}: each age after @ must be above 0, and above the ages of the nodes "
                "inside its clade."
            )

    def _with_all_lengths(self, tree: Tree) -> Tree:
        key = (
            "fix_blength"
            if self._settings.text("fix_blength").startswith(("2", "3"))
            else "treefile"
        )
        if tree.lengths is None:
            raise self._settings.error(key, f"{tree.source} has no branch lengths to use.")
        if (tree.lengths < 0).any():
            raise self._settings.error(key, f"{tree.source} has a negative branch length.")
        if np.isnan(tree.lengths).any():
            self._warn(f"{tree.source}: branches without a length are fixed at 0, as in codeml.")
        return tree._replace(lengths=np.nan_to_num(tree.lengths))
