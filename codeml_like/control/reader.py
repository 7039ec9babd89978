"""Reading a control file and everything that it names."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analyses.job import DEFAULT_SEED, Dataset, Job, Simulation
from ..analyses.ratio_tests import nesting
from ..analyses.results import Setting
from ..analyses.tree_fits import settings_of
from ..data.alignment import CodonAlignment
from ..data.errors import InputError
from ..data.limits import (
    MAX_CLADES,
    MAX_CONTROL_BYTES,
    MAX_SEED,
    MAX_THREADS,
    check_alignment_size,
    check_limit,
)
from ..data.text import parse_number, read_text
from ..data.tree import Tree
from ..engine.parameters import LENGTHS
from ..models.catalogue import ModelChoice
from ..models.codon_matrix import HIT_RATES, CodonMatrix
from ..reports.options import Asked, OutputOptions, aaml_files, baseml_files, codeml_files
from . import model_keys, simulation_keys, tree_keys
from .data_set_keys import sole_output
from .datasets import DatasetReader
from .given_values import read_given_values
from .matrix_keys import matrix_options
from .paths import base_folder, input_file, output_file
from .syntax import Settings

if TYPE_CHECKING:
    from ..analyses.site_job import SiteJob
    from .file_jobs import FileJob

_LONGEST = 1000
_NEED_NUCLEOTIDES = (
    "nhomo nparK fix_rgene positions outgroup states threshold embedding taxa".split()
)

# Keys that must be 0, what any other value would ask for, and whether pairwise runs heed them.
_UNSUPPORTED = (("NShmm", "a hidden Markov chain over sites", False),)


class Control:
    """A control file. Its outputs are known at once, even if `job` will find it faulty.

    Relative paths start from the working directory, as in codeml. With `follow_seqfile` they
    start from the control file's folder when the alignment is found only there.
    """

    def __init__(self, name: str, follow_seqfile: bool = False, program: str = "codeml") -> None:
        self._warnings: list[str] = []
        self._warn = self._warnings.append
        path = Path(name)
        # Comments and file names may be in any encoding, as codeml takes them byte by byte.
        text = read_text(path, name, MAX_CONTROL_BYTES, errors="surrogateescape")
        if path.suffix.lower() in (".bf", ".ibf"):
            raise InputError(
                f"{name}: HyPhy batch files are not read. Write a control file, as pycodeml init "
                "does, with models = Nonsynonymous(3) Dual(3x3) or models = RELAX_null RELAX. "
                "docs/from-hyphy.md gives the key for each of HyPhy's options."
            )
        self._settings = settings = Settings(text, name, self._warn)
        base = base_folder(settings, path, follow_seqfile)
        self._seqfile = input_file(settings, "seqfile", base)
        self._treefile = input_file(settings, "treefile", base)
        self._fitnesses = input_file(settings, "fitnesses", base)
        self._datasets = DatasetReader(settings, self._seqfile, self._treefile, self._warn)
        named = [file.path for file in (self._seqfile, self._treefile, self._fitnesses) if file]
        is_for_baseml = program == "baseml" or ("seqtype" not in settings and "baseml" in path.name)
        self.has_nucleotides = is_for_baseml or self._lenient("seqtype", 1) == 0
        self.has_amino_acids = not self.has_nucleotides and self._lenient("seqtype", 2) in (2, 3)
        # Whether all sites of a partition share one rate matrix.
        self.has_site_job = self.has_nucleotides or self.has_amino_acids
        if self.has_amino_acids and (rate_file := input_file(settings, "aaRatefile", base)):
            named.append(rate_file.path)
        self._given = base / ("in.baseml" if self.has_nucleotides else "in.codeml")
        self.inputs = [path, self._given, *named]

        outfile = output_file(settings, "outfile", base)
        if outfile is None:
            raise settings.mistake or settings.error("outfile", "name the main output file.")
        pairwise = self._first_number("runmode") in (tree_keys.PAIRS, tree_keys.BAYESIAN_PAIRS)
        verbose = self._lenient("verbose", 1)
        self.sole_output = sole_output(settings)  # in place of an analysis
        self.output = OutputOptions(
            base,
            outfile.path,
            (self.sole_output,) if self.sole_output else self._side_files(pairwise, verbose),
            pairwise,
            verbose,
            self._seqfile.name if self._seqfile else "",
            self._treefile.name if self._treefile else "",
        )

    def _side_files(self, pairwise: bool, verbose: int) -> tuple[str, ...]:
        settings = self._settings
        has_gamma = "+G" in settings.text("models").upper() or not self._lenient("fix_alpha", 1)
        has_gamma |= bool(self._first_number("alpha"))
        ancestors, errors = (self._lenient(key, 0) for key in ("RateAncestor", "getSE"))
        asked = Asked(has_gamma, ancestors > 0, errors > 1)
        if self.has_amino_acids:
            has_matrix = self._first_number("model") in (8, 9)
            return aaml_files(
                pairwise, has_matrix or "REVAA" in settings.text("models").upper(), asked
            )
        return (
            baseml_files(asked) if self.has_nucleotides else codeml_files(pairwise, verbose, asked)
        )

    def _first_number(self, key: str) -> float | None:
        return parse_number([*self._settings.text(key).replace(";", " ").split(), ""][0])

    def _lenient(self, key: str, default: int) -> int:
        try:
            return self._settings.integer(key, default)
        except InputError as error:
            self._settings.mistake = self._settings.mistake or error
            return default

    def site_job(self, default_threads: int = 1) -> "SiteJob":
        """If `has_site_job`."""
        from .site_datasets import with_datasets
        from .site_keys import site_options

        settings = self._settings
        if settings.mistake:
            raise settings.mistake
        if self.has_amino_acids:
            from .amino_acid_keys import amino_acid_options

            job = amino_acid_options(settings, self._given.parent, self._datasets, self._warn)
        else:
            job = site_options(settings, self._warn)
        is_fitted = job.models and not job.pairwise
        given = read_given_values(self._given, self._warn) if is_fitted else None
        job = job._replace(given=given, **self._resources(default_threads))
        job = with_datasets(job, settings, self._datasets, self._warn)
        return job._replace(warnings=tuple(dict.fromkeys(self._warnings)))

    def file_job(self, seed: int | None = None) -> "FileJob":
        """If there is a `sole_output`."""
        from .file_jobs import file_job

        seed = self._resources(1)["seed"] if seed is None else seed
        return file_job(self._settings, self._datasets, self.has_nucleotides, seed, self._warnings)

    def _resources(self, default_threads: int) -> dict[str, Any]:
        return {
            "seed": self._settings.integer("seed", DEFAULT_SEED, 0, MAX_SEED),
            "threads": self._settings.integer("threads", default_threads, 1, MAX_THREADS),
        }

    def job(self, default_threads: int = 1) -> Job:
        job = self._options(default_threads)
        job = job._replace(
            simulation=simulation_keys.analysis_options(self._settings, self._fitnesses, self._warn)
        )
        job = self._checked(job, self._datasets.read(job))
        if job.simulation.analyses:
            self._check_analyses(job)
        return job

    def simulation_job(self, default_threads: int = 1) -> Job:
        """For `pycodeml simulate`: one alignment, one tree, and one model or fitnesses."""
        if self.has_site_job:
            raise self._settings.error("seqtype", "only codons, seqtype = 1, can be simulated.")
        settings, job = self._settings, self._options(default_threads)
        options = simulation_keys.simulate_options(settings, self._fitnesses)
        job = job._replace(tests=(), simulation=options)
        if job.pairwise or job.search or job.each_foreground:
            key = "foreground" if job.each_foreground else "runmode"
            raise settings.error(key, "a simulation needs one tree with one set of labels.")
        if options.generator == "null" and len(job.models) > 1:
            key = "models" if "models" in settings else "NSsites"
            raise settings.error(key, "name the one model to simulate from.")
        is_specified = "parameters" in settings or self._seqfile is None
        if options.generator != "null" and all(choice.multiple_hits for choice in job.models):
            raise settings.error("models", f"{options.generator} makes only single changes.")
        if is_specified:
            if job.given:
                raise settings.error(
                    "parameters", f"{self._given.name} gives values too. Remove it."
                )
            job = job._replace(tree_lengths="fix")
        if self._seqfile is None:
            if options.generator != "null" and options.fitnesses is None:
                raise settings.error(
                    "seqfile", "fitnesses are drawn to resemble an alignment. Name one."
                )
            if job.matrix.frequencies != "Fequal":
                raise settings.error(
                    "CodonFreq", "without a seqfile to count them in, set this to 0."
                )
            if options.n_sites is None:
                raise settings.error("codons", "say how long the sequences are to be.")
        read = self._datasets.read if self._seqfile else self._datasets.read_tree_alone
        job = self._checked(job, read(job))
        alignment, trees = job.datasets[0][:2]
        if len(job.datasets) > 1 or len(trees) > 1:
            key = "treefile" if len(trees) > 1 else "ndata"
            raise settings.error(key, "a simulation takes one tree and one data set.")
        check_alignment_size(settings.source, len(alignment.names), 3 * (options.n_sites or 1))
        if job.tree_lengths == "fix" and trees[0].lengths is not None:
            check_limit(trees[0].source, trees[0].lengths.max(), _LONGEST, "changes on a branch")
        if not is_specified:
            return job
        matrix = CodonMatrix(job.matrix, alignment, alignment.codons)
        parameters = list(matrix.parameters)
        if options.generator == "null":
            model = job.models[0].on(trees[0])
            parameters += [*HIT_RATES * model.has_multiple_hits, *model.parameters]
        values = simulation_keys.specified_values(settings, parameters) | {
            LENGTHS: trees[0].lengths
        }
        return job._replace(simulation=options._replace(values=values))

    @property
    def is_for_simulate(self) -> bool:
        return any(key in self._settings for key in ("parameters", "codons", "format"))

    @property
    def simulated_format(self) -> str:
        return self._settings.choice("format", "phylip", ("phylip", "fasta"))

    def _options(self, default_threads: int) -> Job:
        settings, pairwise = self._settings, self.output.pairwise
        if settings.mistake:
            raise settings.mistake
        self._refuse_unsupported()
        models = model_keys.model_choices(settings, pairwise, self._warn)
        search = max(tree_keys.run_mode(settings), 0)
        if search:
            self._check_search(models)
        genes = settings.integer("Mgene", 0, 0, 4)
        return Job(
            datasets=(),
            models=models,
            matrix=matrix_options(settings, self._given.parent, models, pairwise, self._warn),
            pairwise=pairwise,
            pair_priors=tree_keys.pair_priors(settings),
            search=search,
            tree_lengths="ignore" if pairwise or search else tree_keys.timing_kind(settings),
            standard_errors=settings.integer("getSE", 0, 0, 2),
            ancestors=0 if pairwise else model_keys.ancestor_detail(settings),
            own_frequencies=genes in (2, 4),
            own_parameters=genes in (3, 4),
            own_shapes=settings.flag("Malpha"),
            tests=model_keys.codon_tests(settings, models),
            each_foreground=self._foreground(any(m.uses_labels for m in models)).lower() == "each",
            given=None if pairwise else read_given_values(self._given, self._warn),
            compression=settings.choice("compression", "subtree", ("subtree", "columns", "none")),
            **self._resources(default_threads),
        )

    def _checked(self, job: Job, datasets: tuple[Dataset, ...]) -> Job:
        job = job._replace(datasets=datasets)
        for dataset in job.datasets:
            if job.search:
                from ..analyses.tree_search import check_search

                try:
                    check_search(job.search, len(dataset.alignment.names))
                except InputError as error:
                    raise self._settings.error("runmode", str(error)) from None
            if dataset.alignment.n_partitions > 1:
                self._check_partitions(job, dataset.alignment)
            for tree in dataset.trees:
                self._check_models(job, dataset.alignment, tree)
        return job._replace(warnings=tuple(dict.fromkeys(self._warnings)))

    def _check_search(self, models: tuple[ModelChoice, ...]) -> None:
        settings, (choice, *others) = self._settings, models
        if others or choice.uses_labels or choice.family in ("free-ratio", "LineageDual"):
            raise settings.error(
                "runmode", "a tree search takes one model, in which all branches are alike."
            )
        if settings.integer("clock", 0):
            raise settings.error("clock", "a tree search has no root, and so no clock.")
        if settings.text("analysis").lower() not in ("", "none"):
            raise settings.error("analysis", "find the tree first, and then name it in treefile.")

    def _check_partitions(self, job: Job, alignment: CodonAlignment) -> None:
        matrix = CodonMatrix(job.matrix, alignment, alignment.codons)
        if (
            job.pairwise
            or [choice.name for choice in job.models] not in (["M0"], ["M0+G"])
            or len(matrix.parameters) > 1
            or job.simulation != Simulation()
        ):
            raise self._settings.error(
                "Mgene",
                f"{alignment.source} has partitions (option G), which are fitted together only "
                "under M0 on a tree, without aaDist, frequency parameters or simulations. Set "
                "Mgene = 1 to analyse them apart, or remove the option to pool them.",
            )

    def _refuse_unsupported(self) -> None:
        settings = self._settings
        if settings.integer("seqtype", 1) != 1:
            raise settings.error(
                "seqtype",
                "write 1 (codons), 2 (amino acids), 3 (to translate) or 0 (nucleotides).",
            )
        if tree_keys.run_mode(settings) not in (
            tree_keys.BAYESIAN_PAIRS,
            tree_keys.PAIRS,
            *range(6),
        ):
            raise settings.error(
                "runmode", "the choices are 0 (given trees), 1 to 5 (searches), -2 and -3 (pairs)."
            )
        for key in _NEED_NUCLEOTIDES:
            if settings.text(key) not in ("", "0"):
                raise settings.error(key, "this is for nucleotides, seqtype = 0.")
        # Without gamma rates there are none to correlate.
        if model_keys.asks_for_gamma(settings) or "+G" in settings.text("models").upper():
            for key, default in (("rho", 0), ("fix_rho", 1)):
                if settings.number(key, default, -1e9, 1e9) != default:
                    raise settings.error(
                        key, "correlated rates at neighbouring sites are not supported."
                    )
        for key, feature, in_pairs in _UNSUPPORTED:
            if (in_pairs or not self.output.pairwise) and settings.number(key, 0, -1e9, 1e9):
                raise settings.error(key, f"this asks for {feature}, which is not supported.")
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

    def _check_models(self, job: Job, alignment: CodonAlignment, tree: Tree) -> None:
        settings = self._settings
        is_unset = "model" not in settings and "models" not in settings
        if is_unset and tree.labels.any() and [m.family for m in job.models] in (["M2a"], ["M3"]):
            raise settings.error(
                "model",
                "with labels in the tree, say 0 (site), 2 (branch-site) or 3 (clade model).",
            )
        heeds_labels = job.tree_lengths == "local clock" or any(c.uses_labels for c in job.models)
        if tree.labels.any() and not heeds_labels:
            self._warn(f"{tree.source}: the branch labels are unused: no model here heeds them.")
        if job.tree_lengths.endswith("clock") and any(c.needs_unrooted for c in job.models):
            raise settings.error("clock", "HyPhy's models have no root, and so no clock.")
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

    def _check_analyses(self, job: Job) -> None:
        settings, fitnesses = self._settings, job.simulation.fitnesses
        for is_amiss, problem in (
            (job.pairwise, "pairs (runmode = -2) have no tests to analyse."),
            (job.each_foreground, "name one foreground, in place of each."),
            (
                job.given and job.given.frozen,
                f"the models must be fitted. Remove {self._given.name}.",
            ),
        ):
            if is_amiss:
                raise settings.error("analysis", problem)
        for alignment, trees, *_ in job.datasets:
            models = [choice.on(trees[0]) for choice in job.models]
            nestings = (nesting(null, larger) for null in models for larger in models)
            has_tests = (
                any(n and n.is_standard for n in nestings) if job.tests is None else job.tests
            )
            if job.simulation.judges_tests and not has_tests:
                raise settings.error(
                    "analysis", "the run has no test. Fit a null too, as in models = M1a M2a."
                )
            if fitnesses is not None and len(fitnesses) != alignment.n_sites:
                raise settings.error(
                    "fitnesses",
                    f"there are {len(fitnesses)} rows for the {alignment.n_sites} sites analysed.",
                )
