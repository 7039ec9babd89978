"""Reading a control file and everything that it names."""

from typing import Any

from ..analyses.job import DEFAULT_SEED, GivenValues, Job
from ..data.errors import InputError
from ..data.limits import MAX_SEED, MAX_THREADS
from ..reports.options import Asked, OutputOptions, aaml_files, baseml_files, codeml_files
from . import tree_keys
from .codon_checks import check_against_data, check_analyses
from .codon_keys import codon_options
from .data_set_keys import sole_output
from .datasets import DatasetReader
from .given_values import read_given_values
from .model_keys import names_gamma
from .opening import UNCHANGED, Changes, open_control
from .paths import input_file
from .simulation_keys import analysis_options, simulated_format
from .syntax import KEYS
lazy from ..analyses.site_job import SiteJob
lazy from .amino_acid_keys import amino_acid_options
lazy from .distance_files import matrix_files
lazy from .file_jobs import FileJob, file_job
lazy from .simulation_job import simulation_job
lazy from .site_datasets import with_datasets
lazy from .site_keys import site_options


class Control:
    """A control file. Its outputs are known at once, even if `job` will find it faulty."""

    def __init__(
        self,
        name: str,
        follow_seqfile: bool = False,
        program: str = "codeml",
        changes: Changes = UNCHANGED,
    ) -> None:
        self._warnings: list[str] = []
        self._warn = self._warnings.append
        path = changes.working / name
        opened = open_control(name, follow_seqfile, changes, KEYS, self._warn)
        self._settings = settings = opened.settings
        base, self._seqfile = opened.base, opened.seqfile
        self._treefile = changes.treefile or input_file(settings, "treefile", base)
        self._fitnesses = input_file(settings, "fitnesses", base)
        self._datasets = DatasetReader(
            settings, self._seqfile, self._treefile, self._warn, changes.has_species_tree
        )
        named = [file.path for file in (self._seqfile, self._treefile, self._fitnesses) if file]
        is_for_baseml = program == "baseml" or ("seqtype" not in settings and "baseml" in path.name)
        self.has_nucleotides = is_for_baseml or self._lenient("seqtype", 1) == 0
        self.has_amino_acids = not self.has_nucleotides and self._lenient("seqtype", 2) in (2, 3)
        # Whether all sites of a partition share one rate matrix.
        self.has_site_job = self.has_nucleotides or self.has_amino_acids
        if self.has_amino_acids or settings.first_number("aaDist"):
            named += matrix_files(settings, base, self.has_amino_acids)
        self._base = base
        self._given_file = base / ("in.baseml" if self.has_nucleotides else "in.codeml")
        self.inputs = [path, self._given_file, *named]

        pairwise = settings.first_number("runmode") in (tree_keys.PAIRS, tree_keys.BAYESIAN_PAIRS)
        verbose = self._lenient("verbose", 1)
        self.sole_output = sole_output(settings)  # in place of an analysis
        self.output = OutputOptions(
            opened.folder,
            opened.outfile,
            (self.sole_output,) if self.sole_output else self._side_files(pairwise, verbose),
            pairwise,
            verbose,
            self._seqfile.name if self._seqfile else "",
            self._treefile.name if self._treefile else "",
        )

    def check_without_alignment(self) -> None:
        """Raise what would fail every gene, if this is a batch's template."""
        if self._settings.mistake:
            raise self._settings.mistake
        # Without seqtype, only an alignment tells whether amino acids are meant.
        if self.sole_output or (self.has_amino_acids and "seqtype" not in self._settings):
            return
        job = self._site_options(1) if self.has_site_job else self._run_options(1)
        self._datasets.check_species_tree(job)

    def _side_files(self, pairwise: bool, verbose: int) -> tuple[str, ...]:
        settings = self._settings
        has_gamma = names_gamma(settings) or not self._lenient("fix_alpha", 1)
        has_gamma |= bool(settings.first_number("alpha"))
        ancestors, errors = (self._lenient(key, 0) for key in ("RateAncestor", "getSE"))
        asked = Asked(has_gamma, ancestors > 0, errors > 1)
        if self.has_amino_acids:
            has_matrix = settings.first_number("model") in (8, 9)
            return aaml_files(
                pairwise, has_matrix or "REVAA" in settings.text("models").upper(), asked
            )
        return (
            baseml_files(asked) if self.has_nucleotides else codeml_files(pairwise, verbose, asked)
        )

    def _lenient(self, key: str, default: int) -> int:
        try:
            return self._settings.integer(key, default)
        except InputError as error:
            self._settings.mistake = self._settings.mistake or error
            return default

    def site_job(self, default_threads: int = 1) -> SiteJob:
        """If `has_site_job`."""
        job = self._site_options(default_threads)
        job = with_datasets(job, self._settings, self._datasets, self._warn)
        return job._replace(warnings=self._found())

    def _site_options(self, default_threads: int) -> SiteJob:
        settings = self._settings
        if settings.mistake:
            raise settings.mistake
        if self.has_amino_acids:
            job = amino_acid_options(settings, self._base, self._datasets, self._warn)
        else:
            job = site_options(settings, self._warn)
        is_fitted = job.models and not job.pairwise
        given = self._given_values() if is_fitted else None
        return job._replace(given=given, **self._resources(default_threads))

    def file_job(self, seed: int | None = None) -> FileJob:
        """If there is a `sole_output`."""
        seed = self._resources(1)["seed"] if seed is None else seed
        return file_job(self._settings, self._datasets, self.has_nucleotides, seed, self._warnings)

    def _resources(self, default_threads: int) -> dict[str, Any]:
        return {
            "seed": self._settings.integer("seed", DEFAULT_SEED, 0, MAX_SEED),
            "threads": self._settings.integer("threads", default_threads, 1, MAX_THREADS),
        }

    def job(self, default_threads: int = 1) -> Job:
        settings, job = self._settings, self._run_options(default_threads)
        job = job._replace(datasets=self._datasets.read(job))
        check_against_data(settings, job, self._warn)
        if job.simulation.analyses:
            check_analyses(settings, job)
        return job._replace(warnings=self._found())

    def simulation_job(self, default_threads: int = 1) -> Job:
        if self.has_site_job:
            raise self._settings.error("seqtype", "only codons, seqtype = 1, can be simulated.")
        job = self._options(default_threads)
        job = simulation_job(self._settings, job, self._datasets, self._fitnesses, self._warn)
        return job._replace(warnings=self._found())

    def _run_options(self, default_threads: int) -> Job:
        job = self._options(default_threads)
        simulation = analysis_options(self._settings, self._fitnesses, self._warn)
        return job._replace(simulation=simulation)

    def _options(self, default_threads: int) -> Job:
        job = codon_options(self._settings, self._base, self.output.pairwise, self._warn)
        given = None if job.pairwise else self._given_values()
        return job._replace(given=given, **self._resources(default_threads))

    def _given_values(self) -> GivenValues | None:
        return read_given_values(self._given_file, self._warn)

    def _found(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._warnings))

    @property
    def is_for_simulate(self) -> bool:
        return any(key in self._settings for key in ("parameters", "codons", "format"))

    @property
    def simulated_format(self) -> str:
        return simulated_format(self._settings)
