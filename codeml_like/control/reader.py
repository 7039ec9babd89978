"""Reading a control file and everything that it names."""

from pathlib import Path

import numpy as np

from ..analyses.job import DEFAULT_SEED, Dataset, Job
from ..analyses.ratio_tests import nesting
from ..analyses.results import Setting
from ..analyses.tree_fits import settings_of
from ..data.alignment import CodonAlignment
from ..data.alignment_reader import read_alignments
from ..data.codons import to_codons
from ..data.errors import InputError
from ..data.genetic_code import N_CODES, genetic_code
from ..data.limits import MAX_CLADES, MAX_CONTROL_BYTES, MAX_SEED, MAX_THREADS, check_limit
from ..data.text import read_text
from ..data.tree import Tree
from ..data.tree_reader import has_nexus_tree, read_trees
from ..reports.options import OutputOptions
from . import model_keys
from .given_values import GIVEN_VALUES, read_given_values
from .paths import NamedFile, input_file, output_file
from .syntax import Settings

_PAIRWISE = -2
_TREE_LENGTHS = {-1: "ignore", 0: "ignore", 1: "start", 2: "fix"}

# Keys that must be 0, what any other value would ask for, and whether pairwise runs heed them.
_UNSUPPORTED = (
    ("aaDist", "omega by amino-acid distance", True),
    ("alpha", "gamma rates among sites", True),
    ("bootstrap", "writing bootstrap alignments", True),
    ("getSE", "standard errors", True),
    ("clock", "a molecular clock", False),
    ("NShmm", "a hidden Markov chain over sites", False),
)


class Control:
    """A control file. Its outputs are known at once, even if `job` will find it faulty.

    Relative paths start from the working directory, as in codeml. With `follow_seqfile` they
    start from the control file's folder when the alignment is found only there.
    """

    def __init__(self, name: str, follow_seqfile: bool = False) -> None:
        self._warnings: list[str] = []
        self._warn = self._warnings.append
        path = Path(name)
        # Comments and file names may be in any encoding, as codeml takes them byte by byte.
        text = read_text(path, name, MAX_CONTROL_BYTES, errors="surrogateescape")
        self._settings = settings = Settings(text, name, self._warn)

        def has_seqfile(folder: Path) -> bool:
            seqfile = input_file(settings, "seqfile", folder)
            return seqfile is not None and seqfile.is_present

        moves = follow_seqfile and not has_seqfile(Path()) and has_seqfile(path.parent)
        self._base = base = path.parent if moves else Path()
        self._seqfile = input_file(settings, "seqfile", base)
        self._treefile = input_file(settings, "treefile", base)
        named = [file.path for file in (self._seqfile, self._treefile) if file]
        self.inputs = [path, base / GIVEN_VALUES, *named]

        outfile = output_file(settings, "outfile", base)
        if outfile is None:
            raise settings.mistake or settings.error("outfile", "name the main output file.")
        pairwise = self._lenient("runmode", 0) == _PAIRWISE
        self.output = OutputOptions(
            base,
            outfile.path,
            pairwise,
            self._lenient("verbose", 1),
            self._seqfile.name if self._seqfile else "",
            self._treefile.name if self._treefile else "",
        )

    def _lenient(self, key: str, default: int) -> int:
        try:
            return self._settings.integer(key, default)
        except InputError as error:
            self._settings.mistake = self._settings.mistake or error
            return default

    def job(self, default_threads: int = 1) -> Job:
        settings, pairwise = self._settings, self.output.pairwise
        if settings.mistake:
            raise settings.mistake
        self._refuse_unsupported()
        models = model_keys.model_choices(settings, pairwise, self._warn)
        lengths = 0 if pairwise else settings.integer("fix_blength", 0, -1, 3)
        if lengths not in _TREE_LENGTHS:
            raise settings.error("fix_blength", "proportional branch lengths are not supported.")
        job = Job(
            datasets=(),
            models=models,
            matrix=model_keys.matrix_options(settings, self._warn),
            pairwise=pairwise,
            tree_lengths=_TREE_LENGTHS[lengths],
            tests=model_keys.chosen_tests(settings, models),
            each_foreground=self._foreground(any(m.uses_labels for m in models)).lower() == "each",
            given=None if pairwise else read_given_values(self._base / GIVEN_VALUES, self._warn),
            compression=settings.choice("compression", "subtree", ("subtree", "columns", "none")),
            seed=settings.integer("seed", DEFAULT_SEED, 0, MAX_SEED),
            threads=settings.integer("threads", default_threads, 1, MAX_THREADS),
        )
        job = job._replace(datasets=self._datasets(job))
        for dataset in job.datasets:
            for tree in dataset.trees:
                self._check_models(job, dataset.alignment, tree)
        return job._replace(warnings=tuple(dict.fromkeys(self._warnings)))

    def _refuse_unsupported(self) -> None:
        settings = self._settings
        if "seqtype" not in settings:
            raise settings.error(
                "seqtype", "codeml would read amino acids. For codons, set it to 1."
            )
        if settings.integer("seqtype", 1) != 1:
            raise settings.error("seqtype", "only codons, seqtype = 1, are supported.")
        if settings.integer("runmode", 0) not in (0, _PAIRWISE):
            raise settings.error("runmode", "only 0 (given trees) and -2 (pairs) are supported.")
        if "analysis" in settings and settings.text("analysis").lower() not in ("", "none"):
            raise settings.error("analysis", "further analyses are not supported.")
        if not settings.flag("fix_alpha", True):
            raise settings.error("fix_alpha", "gamma rates among sites are not supported.")
        for key, feature, in_pairs in _UNSUPPORTED:
            if (in_pairs or not self.output.pairwise) and settings.number(key, 0, -1e9, 1e9):
                raise settings.error(key, f"this asks for {feature}, which is not supported.")
        # BioPerl and PAML's own sample file set this by default, and no estimate depends on it.
        if not self.output.pairwise and settings.integer("RateAncestor", 0):
            remark = "ancestral reconstruction is not supported, so rst has no ancestors."
            self._warn(settings.about("RateAncestor", remark))
        # Start values do not steer the search, but a mistyped one may hide a mistyped intent.
        for key in ("kappa", "omega"):
            if settings.text(key):
                settings.number(key, 0, -1e9, 1e9)

    def _foreground(self, is_used: bool) -> str:
        if "foreground" in self._settings and not is_used:
            raise self._settings.error(
                "foreground",
                "no model of this run has a foreground. Choose one, as in models = A_null A.",
            )
        if "foreground" in self._settings:
            self._settings.words("foreground")
        return self._settings.text("foreground")

    def _datasets(self, job: Job) -> tuple[Dataset, ...]:
        settings, seqfile = self._settings, self._seqfile
        if seqfile is None:
            raise settings.error("seqfile", "name the alignment.")
        count = max(1, settings.integer("ndata", 1))
        if any(word in settings.text("ndata") for word in ("separate", "maintree")):
            raise settings.error("ndata", "only a plain number of data sets is supported.")
        code = genetic_code(settings.integer("icode", 0, 0, N_CODES - 1))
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
        return tuple(map(self._with_all_lengths, trees) if job.tree_lengths == "fix" else trees)

    def _with_all_lengths(self, tree: Tree) -> Tree:
        if tree.lengths is None:
            raise self._settings.error(
                "fix_blength", f"{tree.source} has no branch lengths to fix."
            )
        if (tree.lengths < 0).any():
            raise self._settings.error(
                "fix_blength", f"{tree.source} has a negative branch length."
            )
        if np.isnan(tree.lengths).any():
            self._warn(f"{tree.source}: branches without a length are fixed at 0, as in codeml.")
        return tree._replace(lengths=np.nan_to_num(tree.lengths))

    def _check_models(self, job: Job, alignment: CodonAlignment, tree: Tree) -> None:
        settings = self._settings
        is_unset = "model" not in settings and "models" not in settings
        if is_unset and tree.labels.any() and [m.family for m in job.models] in (["M2a"], ["M3"]):
            raise settings.error(
                "model",
                "with labels in the tree, say 0 (site), 2 (branch-site) or 3 (clade model).",
            )
        if tree.labels.any() and not any(choice.uses_labels for choice in job.models):
            self._warn(f"{tree.source}: the branch labels are unused: no model here heeds them.")
        if any(choice.family in ("CmC", "CmD") for choice in job.models):
            check_limit(tree.source, tree.labels.max(), MAX_CLADES, "clade labels")
        models = {
            choice: choice.on(next(settings_of(job, choice, alignment, Setting(tree, 1))).tree)
            for choice in job.models
        }
        for null, alternative in job.tests or ():
            if not nesting(models[null], models[alternative]):
                raise settings.error(
                    "tests",
                    f"{models[null].name} is not a special case of {models[alternative].name}, "
                    "so they have no likelihood ratio test. Write the null first, or compare AIC.",
                )
