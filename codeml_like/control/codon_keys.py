"""The keys of a job on codons."""

from pathlib import Path

from ..analyses.job import Job
from ..data.messages import Warn
from . import model_keys, tree_keys
from .codon_checks import check_search_model
from .matrix_keys import matrix_options
from .refusals import refuse_correlated_rates, refuse_nucleotide_keys
from .syntax import Settings

_RUN_MODES = (tree_keys.BAYESIAN_PAIRS, tree_keys.PAIRS, *range(6))


def codon_options(settings: Settings, base: Path, pairwise: bool, warn: Warn) -> Job:
    """A job without its data or in.codeml. Files of fixed names are looked for in `base`."""
    if settings.mistake:
        raise settings.mistake
    _refuse_unsupported(settings, pairwise)
    models = model_keys.model_choices(settings, pairwise, warn)
    search = max(tree_keys.run_mode(settings), 0)
    if search:
        check_search_model(settings, models)
        tree_keys.warn_of_lengths_in_search(settings, warn)
    return Job(
        datasets=(),
        models=models,
        matrix=matrix_options(settings, base, models, pairwise, warn),
        pairwise=pairwise,
        pair_priors=tree_keys.pair_priors(settings),
        search=search,
        tree_lengths="ignore" if pairwise or search else tree_keys.timing_kind(settings, warn),
        standard_errors=settings.integer("getSE", 0, 0, 2),
        ancestors=0 if pairwise else model_keys.ancestor_detail(settings),
        tests=model_keys.codon_tests(settings, models),
        each_foreground=_foreground(settings, any(m.uses_labels for m in models)).lower() == "each",
        **model_keys.shared_options(settings),
    )


def _refuse_unsupported(settings: Settings, pairwise: bool) -> None:
    if settings.integer("seqtype", 1) != 1:
        raise settings.error(
            "seqtype", "write 1 (codons), 2 (amino acids), 3 (to translate) or 0 (nucleotides)."
        )
    if tree_keys.run_mode(settings) not in _RUN_MODES:
        raise settings.error(
            "runmode", "the choices are 0 (given trees), 1 to 5 (searches), -2 and -3 (pairs)."
        )
    refuse_nucleotide_keys(settings)
    # Without gamma rates there are none to correlate.
    if model_keys.asks_for_gamma(settings) or model_keys.names_gamma(settings):
        refuse_correlated_rates(settings)
    if not pairwise and settings.number("NShmm", 0, -1e9, 1e9):
        raise settings.error("NShmm", "a hidden Markov chain over sites is not supported.")
    # Start values do not steer the search, but a mistyped one may hide a mistyped intent.
    for key in ("kappa", "omega"):
        if settings.text(key):
            settings.number(key, 0, -1e9, 1e9)


def _foreground(settings: Settings, is_used: bool) -> str:
    if "foreground" in settings and not is_used:
        raise settings.error(
            "foreground",
            "no model of this run has a foreground. Choose one, as in models = A_null A.",
        )
    if "foreground" in settings:
        settings.words("foreground")
    return settings.text("foreground")
