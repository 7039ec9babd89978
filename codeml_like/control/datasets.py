"""Reading the alignments and trees that a control file names."""

import numpy as np

from ..analyses.job import Dataset, Job
from ..data.alignment import Alignment, CodonAlignment
from ..data.alignment_reader import read_alignments
from ..data.codons import to_codons
from ..data.errors import InputError
from ..data.genetic_code import CODONS, N_CODES, GeneticCode, genetic_code
from ..data.limits import check_alignment_size
from ..data.messages import Warn
from ..data.text import read_text
from ..data.tree import Tree
from ..data.tree_reader import has_nexus_tree, read_tip_names, read_trees
from .paths import NamedFile
from .syntax import Settings


class DatasetReader:
    def __init__(
        self, settings: Settings, seqfile: NamedFile | None, treefile: NamedFile | None, warn: Warn
    ) -> None:
        self._settings = settings
        self._seqfile = seqfile
        self._treefile = treefile
        self._warn = warn

    def read(self, job: Job) -> tuple[Dataset, ...]:
        settings, seqfile = self._settings, self._seqfile
        if seqfile is None:
            raise settings.error("seqfile", "name the alignment.")
        count = max(1, settings.integer("ndata", 1))
        if any(word in settings.text("ndata") for word in ("separate", "maintree")):
            raise settings.error("ndata", "only a plain number of data sets is supported.")
        code = self._code()
        clean = job.pairwise or bool(settings.integer("cleandata", 0))

        text = read_text(seqfile.path, seqfile.name)
        read = read_alignments(text, seqfile.name, self._warn, count)
        if any(a.partitions is not None and a.partitions.any() for a in read):
            raise InputError(
                f"{seqfile.name}: site partitions (option G in the header, with Mgene) are not "
                "supported. Remove the option and its lines to analyse all sites as one gene."
            )
        alignments = [to_codons(alignment, code, clean, self._warn) for alignment in read]
        if job.pairwise:
            return tuple(Dataset(alignment, ()) for alignment in alignments)

        treefile = self._treefile or seqfile
        if self._treefile:
            text = read_text(treefile.path, treefile.name)
        elif not has_nexus_tree(text):
            raise settings.error(
                "treefile", f"name a tree file, since {seqfile.name} holds no tree."
            )
        return tuple(Dataset(a, self._trees(job, a, treefile, text)) for a in alignments)

    def read_tree_alone(self, job: Job) -> tuple[Dataset, ...]:
        """With a stand-in for the alignment, in which every tip has every codon once."""
        file, code = self._treefile, self._code()
        if file is None:
            raise self._settings.error("treefile", "name a tree with branch lengths.")
        text = read_text(file.path, file.name)
        names = read_tip_names(text, file.name)
        check_alignment_size(file.name, len(names), 1)
        row = "".join(CODONS[codon] for codon in code.sense).encode()
        letters = np.tile(np.frombuffer(row, dtype=np.uint8), (len(names), 1))
        alignment = to_codons(Alignment(file.name, names, letters), code, False, self._warn)
        return (Dataset(alignment, self._trees(job, alignment, file, text)),)

    def _code(self) -> GeneticCode:
        return genetic_code(self._settings.integer("icode", 0, 0, N_CODES - 1))

    def _trees(
        self, job: Job, alignment: CodonAlignment, file: NamedFile, text: str
    ) -> tuple[Tree, ...]:
        settings = self._settings
        trees = read_trees(text, file.name, alignment.names, self._warn)
        if "foreground" in settings and any(tree.labels.any() for tree in trees):
            self._warn(settings.about("foreground", f"this replaces the labels in {file.name}."))
        if "foreground" in settings and not job.each_foreground:
            from ..data.foreground import label_foreground

            try:
                spec = settings.text("foreground")
                trees = [label_foreground(tree, alignment.names, spec) for tree in trees]
            except InputError as error:
                raise settings.error("foreground", str(error)) from None
        if job.tree_lengths == "fix":
            trees = [self._with_all_lengths(tree) for tree in trees]
        if any(choice.needs_unrooted for choice in job.models):
            trees = [self._unrooted(job, tree) for tree in trees]
        return tuple(trees)

    def _unrooted(self, job: Job, tree: Tree) -> Tree:
        if not tree.is_rooted or tree.n_tips == 2:
            return tree
        first, second = tree.labels[tree.parents == tree.root]
        if first != second and any(m.uses_labels for m in job.models) and not job.each_foreground:
            raise InputError(
                f"{tree.source}: the two branches at the root have different labels, but these "
                "models take them for one branch. Give both the same label, or unroot the tree."
            )
        self._warn(f"{tree.source}: the tree was unrooted, since these models have no root.")
        return tree.unrooted()

    def _with_all_lengths(self, tree: Tree) -> Tree:
        key = "fix_blength" if self._settings.text("fix_blength").startswith("2") else "treefile"
        if tree.lengths is None:
            raise self._settings.error(key, f"{tree.source} has no branch lengths to use.")
        if (tree.lengths < 0).any():
            raise self._settings.error(key, f"{tree.source} has a negative branch length.")
        if np.isnan(tree.lengths).any():
            self._warn(f"{tree.source}: branches without a length are fixed at 0, as in codeml.")
        return tree._replace(lengths=np.nan_to_num(tree.lengths))
