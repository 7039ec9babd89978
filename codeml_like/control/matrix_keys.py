"""The keys that choose the codon rate matrix."""

from pathlib import Path

from ..data.messages import Warn
from ..data.text import parse_number
from ..models.catalogue import ModelChoice
from ..models.codon_matrix import MatrixOptions
from ..models.frequencies import FREQUENCY_MODELS, PAML_FREQUENCIES
from .model_keys import LARGEST_RATIO
from .syntax import Settings


def matrix_options(
    settings: Settings, base: Path, models: tuple[ModelChoice, ...], pairwise: bool, warn: Warn
) -> MatrixOptions:
    """Files of fixed names are looked for in `base`."""
    if settings.integer("aaDist", 0):
        raise settings.error("aaDist", "omega by amino-acid distance is not supported.")
    if "CodonFreq" not in settings:
        frequencies = FREQUENCY_MODELS[0]
        warn(settings.about("CodonFreq", "codon frequencies are equal, as in codeml. F3x4 is 2."))
    elif parse_number(settings.words("CodonFreq")[0]) is None:
        frequencies = settings.choice("CodonFreq", "", FREQUENCY_MODELS)
    elif (number := settings.integer("CodonFreq", 0, 0, 7)) < len(PAML_FREQUENCIES):
        frequencies = FREQUENCY_MODELS[number]
    else:
        raise settings.error("CodonFreq", "the mutation-selection models are not supported.")
    if frequencies != "Fequal" and settings.flag("estFreq"):
        raise settings.error("estFreq", "estimated frequencies are not supported.")

    general, fixed_kappa = settings.flag("hkyREV"), None
    if settings.flag("fix_kappa"):
        if general:
            raise settings.error("fix_kappa", "there is no kappa to fix with hkyREV = 1.")
        fixed_kappa = settings.number("kappa", 1.0, 0, LARGEST_RATIO)
    return MatrixOptions(frequencies, general, fixed_kappa)
