"""The keys of a job on nucleotides: baseml's, and those that seqtype = 0 adds."""

from collections.abc import Callable, Iterable
from functools import partial

from ..analyses.boundary_tests import is_nested
from ..analyses.site_job import SiteJob, SiteOptions
from ..data.genetic_code import N_CODES
from ..data.messages import Warn
from ..models.chains import ChainModel
from ..models.nucleotide import BASEML_FAMILIES, GENERAL, WITH_KAPPA, choose_nucleotide_model
from .model_keys import (
    LARGEST_RATIO,
    ancestor_detail,
    asks_for_gamma,
    chosen_tests,
    fixed_shape,
    listed_models,
    names_gamma,
    shared_options,
)
from .refusals import refuse_codon_keys, refuse_correlated_rates
from .simulation_keys import chosen_analyses, replicate_count
from .syntax import Settings
from .tree_keys import SEARCHES, run_mode, timing_kind, warn_of_lengths_in_search
lazy from .embedding_keys import embedding_options

_ANALYSES = ("parametric-bootstrap", "goldman-cox", "misfits", "embedding")
_MOST_GAMMA_CLASSES = 100

# Keys that must be 0, and what any other value would ask for.
_UNSUPPORTED = (
    ("nparK", "free classes of rates"),
    ("fix_rgene", "fixed rates of partitions"),
)
_OF_ANALYSES = {
    "misfits": ("outgroup",),
    "embedding": ("states", "threshold", "embedding", "taxa"),
}


def site_options(settings: Settings, warn: Warn) -> SiteJob:
    """A job without its data."""
    _refuse_unsupported(settings)
    analyses = chosen_analyses(settings, _ANALYSES, "nucleotides")
    for analysis, keys in _OF_ANALYSES.items():
        for key in keys:
            if key in settings and analysis not in analyses:
                warn(settings.about(key, f"this has no effect without analysis = {analysis}."))
    has_models = "models" in settings or "model" in settings or analyses != ("embedding",)
    models = _models(settings, warn) if has_models else ()
    named = partial(_named, settings, "tests")
    job = common_options(settings, models, analyses, named, warn)._replace(
        distance_shape=settings.number("alpha", 0, 0, 1e9),
        code=settings.integer("icode", 0, 0, N_CODES - 1) if "icode" in settings else None,
    )
    if "embedding" in analyses:
        job = job._replace(embedding=embedding_options(settings))
    return job


def common_options(
    settings: Settings,
    models: tuple[ChainModel, ...],
    analyses: tuple[str, ...],
    named: Callable[[str], ChainModel],
    warn: Warn,
) -> SiteJob:
    """Those that nucleotides and amino acids share."""
    job = SiteJob(
        datasets=(),
        models=models,
        options=SiteOptions(timing=timing_kind(settings, warn), **shared_options(settings)),
        tests=chosen_tests(settings, models, lambda name: [named(name)]),
        standard_errors=bool(settings.integer("getSE", 0, 0, 2)),
        ancestors=ancestor_detail(settings),
        analyses=analyses,
        replicates=replicate_count(settings),
    )
    _check_combinations(settings, job)
    return _with_search(settings, job, warn) if run_mode(settings) else job


def _with_search(settings: Settings, job: SiteJob, warn: Warn) -> SiteJob:
    if len(job.models) != 1 or job.analyses or job.options.timing.endswith("clock"):
        raise settings.error("runmode", "a tree search takes one model, no clock and no analysis.")
    if job.models[0].family in ("UNREST", *GENERAL):
        raise settings.error("runmode", "a tree search needs a reversible model, such as GTR.")
    warn_of_lengths_in_search(settings, warn)
    return job._replace(search=run_mode(settings), options=job.options._replace(timing="ignore"))


def _refuse_unsupported(settings: Settings) -> None:
    if settings.integer("seqtype", 0):
        raise settings.error("seqtype", "baseml reads nucleotides, seqtype = 0.")
    if run_mode(settings) not in (0, *SEARCHES):
        raise settings.error("runmode", "nucleotides take 0 (given trees) or 1 to 5 (searches).")
    for key, feature in _UNSUPPORTED:
        if settings.number(key, 0, -1e9, 1e9):
            raise settings.error(key, f"this asks for {feature}, which is not supported.")
    refuse_correlated_rates(settings)
    if settings.integer("nhomo", 0, 0, 5) > 1:
        raise settings.error(
            "nhomo", "only 0 and 1 are supported. For a matrix on each branch, set models = GN."
        )
    refuse_codon_keys(settings)


def _models(settings: Settings, warn: Warn) -> tuple[ChainModel, ...]:
    if "models" in settings:
        names = model_names(settings, warn)
    else:
        number = settings.integer("model", 0, 0, 10)
        if number >= len(BASEML_FAMILIES):
            raise settings.error("model", "rate classes of the user's own are not supported.")
        names = [BASEML_FAMILIES[number] + "+G" * asks_for_gamma(settings)]
    models = distinct_models(settings, (_named(settings, "models", name) for name in names))
    if settings.flag("fix_kappa") and any(
        m.family not in (*WITH_KAPPA, "JC", "F81") for m in models
    ):
        warn(settings.about("fix_kappa", f"only {', '.join(WITH_KAPPA)} have a kappa to fix."))
    return models


def distinct_models(settings: Settings, models: Iterable[ChainModel]) -> tuple[ChainModel, ...]:
    """Each once. Results tell models apart by their names, which lack the count of +G."""
    by_name: dict[str, ChainModel] = {}
    for model in models:
        if by_name.setdefault(model.name, model) != model:
            raise settings.error(
                "models",
                f"two of these would be called {model.name}. Give them one number of gamma "
                "classes, or run them apart.",
            )
    return tuple(by_name.values())


def gamma_classes(settings: Settings, name: str) -> int:
    return settings.integer("ncatG", 4, 2, _MOST_GAMMA_CLASSES) if "+G" in name.upper() else 0


def model_names(settings: Settings, warn: Warn) -> list[str]:
    """Those of the key `models`."""
    names = listed_models(settings, warn)
    if asks_for_gamma(settings) and not names_gamma(settings):
        raise settings.error("models", f"the keys of alpha need gamma rates, as in {names[0]}+G.")
    return names


def _named(settings: Settings, key: str, name: str) -> ChainModel:
    n_gamma = gamma_classes(settings, name)
    with settings.blaming(key):
        model = choose_nucleotide_model(name, n_gamma)
    if model.family in WITH_KAPPA and settings.flag("fix_kappa"):
        model = model._replace(fixed_kappa=settings.number("kappa", 5, 0, LARGEST_RATIO))
    if model.n_gamma:
        model = model._replace(fixed_shape=fixed_shape(settings))
    estimates = settings.flag("estFreq") or settings.integer("nhomo", 0) == 1
    return model._replace(estimates_frequencies=estimates)


def _check_combinations(settings: Settings, job: SiteJob) -> None:
    for null, alternative in job.tests or ():
        if not is_nested(null, alternative):
            raise settings.error(
                "tests",
                f"{null.name} is not a special case of {alternative.name}, so they have no "
                "likelihood ratio test. Write the null first, or compare AIC.",
            )
    has_tests = any(is_nested(a, b) for a in job.models for b in job.models) and job.tests != ()
    if "parametric-bootstrap" in job.analyses and not has_tests:
        pair = "Empirical Empirical+G" if job.has_amino_acids else "HKY HKY+G"
        raise settings.error("analysis", f"the run has no test. Fit a null too, as in {pair}.")
    timing = job.options.timing
    if "misfits" in job.analyses and timing not in ("ignore", "start"):
        key = "clock" if timing.endswith("clock") else "fix_blength"
        raise settings.error(key, "MISFITS refits trees, so their branch lengths must be free.")
    if any(model.family in GENERAL for model in job.models):
        for key, is_used in (
            (
                "clock" if timing.endswith("clock") else "fix_blength",
                timing not in ("ignore", "start"),
            ),
            ("getSE", job.standard_errors),
            ("RateAncestor", job.ancestors),
            ("analysis", {"misfits", "goldman-cox"} & set(job.analyses)),
        ):
            if is_used:
                raise settings.error(key, "this is not supported with GN or BH. Run those apart.")


def chosen_positions(settings: Settings) -> list[tuple[int, ...]]:
    """For each analysis, its codon positions from 0; none for all columns."""
    if "positions" not in settings:
        return [()]
    text = "".join(settings.words("positions")).lower()
    if text in ("all", "each"):
        return [()] if text == "all" else [(0,), (1,), (2,)]
    digits = text.replace(",", "").replace("+", "").replace("and", "")
    if not digits or not set(digits) <= set("123"):
        raise settings.error("positions", "write all, each, or codon positions, as in 1 2.")
    return [tuple(sorted({int(digit) - 1 for digit in digits}))]
