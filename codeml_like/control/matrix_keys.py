"""The keys that choose the codon rate matrix."""

from pathlib import Path

from ..data.messages import Warn
from ..data.text import parse_number
from ..models.catalogue import ModelChoice
from ..models.codon_matrix import MatrixOptions
from ..models.frequencies import FREQUENCY_MODELS, MUTATION_SELECTION, PAML_FREQUENCIES
from .model_keys import LARGEST_RATIO
from .syntax import Settings
lazy from ..models.replacements import Replacements
lazy from .distance_files import CLASS_FILE, DISTANCE_FILES, read_distances, read_pair_classes

_CLASSES = 7  # the value of aaDist that reads classes, and not distances


def matrix_options(
    settings: Settings, base: Path, models: tuple[ModelChoice, ...], pairwise: bool, warn: Warn
) -> MatrixOptions:
    """Files of fixed names are looked for in `base`."""
    if "CodonFreq" not in settings:
        frequencies = FREQUENCY_MODELS[0]
        warn(settings.about("CodonFreq", "codon frequencies are equal, as in codeml. F3x4 is 2."))
    elif parse_number(settings.words("CodonFreq")[0]) is None:
        frequencies = settings.choice("CodonFreq", "", (*FREQUENCY_MODELS, *MUTATION_SELECTION))
    else:
        number = settings.integer("CodonFreq", 0, 0, 7)
        frequencies = (*PAML_FREQUENCIES, *MUTATION_SELECTION)[number]
    is_estimated = frequencies != "Fequal" and settings.flag("estFreq")

    general, fixed_kappa = settings.flag("hkyREV"), None
    if settings.flag("fix_kappa"):
        if general:
            raise settings.error("fix_kappa", "there is no kappa to fix with hkyREV = 1.")
        fixed_kappa = settings.number("kappa", 1.0, 0, LARGEST_RATIO)
    options = MatrixOptions(frequencies, general, fixed_kappa, is_estimated)
    if pairwise and options.has_frequency_parameters:
        raise settings.error(
            "estFreq" if is_estimated else "CodonFreq",
            "frequency parameters are not estimated for pairs. Use CodonFreq 0 to 5 with "
            "estFreq = 0, or fit the two sequences on a tree, with runmode = 0.",
        )
    if not settings.integer("aaDist", 0):
        return options
    _check_distance(settings, models, pairwise)
    return options._replace(replacements=_replacements(settings.integer("aaDist", 0), base, warn))


def _check_distance(settings: Settings, models: tuple[ModelChoice, ...], pairwise: bool) -> None:
    number = settings.integer("aaDist", 0)
    if number in (11, 12):
        raise settings.error("aaDist", "the fitness models FIT1 and FIT2 are not supported.")
    if not -6 <= number <= _CLASSES:
        raise settings.error("aaDist", "the value must lie between -6 and 7.")
    if pairwise:
        raise settings.error("aaDist", "pairs have one omega. Set this to 0, or runmode to 0.")
    families = ("M0", "branch", "free-ratio") if number == _CLASSES else ("M0",)
    for choice in models:
        if choice.family not in families or choice.multiple_hits:
            raise settings.error(
                "aaDist",
                f"omega cannot depend on the amino acids under {choice.name}. That needs "
                "NSsites = 0, single changes, and model = 0 or, with aaDist = 7, model 1 or 2.",
            )
        if choice.fixed_omega is not None and number != _CLASSES:
            raise settings.error("fix_omega", f"aaDist = {number} has no one omega to fix.")


def _replacements(number: int, base: Path, warn: Warn) -> Replacements:
    if number == _CLASSES:
        return Replacements("classes", CLASS_FILE, read_pair_classes(base, warn))
    form = "geometric" if number > 0 else "linear"
    return Replacements(form, DISTANCE_FILES[abs(number) - 1], read_distances(base, number))
