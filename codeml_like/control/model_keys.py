"""The keys that choose the models, their rate matrix and the tests among them."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..data.errors import InputError
from ..data.messages import Warn, quoted
from ..data.text import parse_number
from ..models.catalogue import ModelChoice, choose_model, with_classes
from ..models.codon_matrix import MatrixOptions
from ..models.frequencies import FREQUENCY_MODELS, PAML_FREQUENCIES
from ..reports.paml_titles import PAML_MODELS
from .syntax import Settings

Model = TypeVar("Model")

_FAMILIES = {(title.model, title.nssites): family for family, title in PAML_MODELS.items()}
_MOST_MODELS = 100
_LARGEST_RATIO = 1e4


def matrix_options(settings: Settings, warn: Warn) -> MatrixOptions:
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
        fixed_kappa = settings.number("kappa", 1.0, 0, _LARGEST_RATIO)
    return MatrixOptions(frequencies, general, fixed_kappa)


def model_choices(settings: Settings, pairwise: bool, warn: Warn) -> tuple[ModelChoice, ...]:
    key = "models" if "models" in settings else "NSsites"
    if key == "models":
        names = listed_models(settings, warn)
        choices = tuple(dict.fromkeys(_choose(settings, "models", name) for name in names))
    else:
        choices = _paml_models(settings, pairwise, warn)
    _check_count(settings, key, len(choices))
    if pairwise and [choice.name for choice in choices] != ["M0"]:
        raise settings.error(key, "pairwise comparison (runmode = -2) has only one ratio, M0.")
    if not settings.flag("fix_omega"):
        return choices

    choice, omega = choices[0], settings.number("omega", 2.1, 0, _LARGEST_RATIO)
    if len(choices) > 1:
        raise settings.error(
            "fix_omega",
            "it is unclear which of the models this is for. Set fix_omega = 0; the nulls with "
            "omega = 1 have names of their own, as in models = A_null A, or models = M8a M8.",
        )
    if (
        (choice.n_classes and choice.family not in ("M7", "M8"))
        or choice.family.startswith("RELAX")
        or choice.fixed_omega not in (None, omega)
    ):
        raise settings.error("fix_omega", "this model has no omega that can be fixed.")
    if not choice.can_fix_omega:
        warn(settings.about("fix_omega", f"{choice.family} has no omega to fix, so none is fixed."))
        return choices
    return (choice._replace(fixed_omega=omega),)


def _check_count(settings: Settings, key: str, n_models: int) -> None:
    if n_models > _MOST_MODELS:
        raise settings.error(key, f"this exceeds the limit of {_MOST_MODELS} models in a run.")


def listed_models(settings: Settings, warn: Warn) -> list[str]:
    for key in ("model", "NSsites"):
        if settings.text(key) not in ("", "0"):
            warn(settings.about(key, "this is not used, because models takes its place."))
    names = _names(" ".join(settings.words("models")))
    _check_count(settings, "models", len(set(names)))
    return names


def _names(text: str) -> list[str]:
    text = re.sub(r" ?([(:+]) ?", r"\1", text)
    text = re.sub(r"\([^()]*\)", lambda counts: counts[0].replace(" ", "").replace(",", "x"), text)
    return text.replace(",", " ").split() or [text]


def _choose(settings: Settings, key: str, name: str) -> ModelChoice:
    try:
        return choose_model(name)
    except InputError as error:
        raise settings.error(key, str(error)) from None


def _site_model_numbers(settings: Settings, warn: Warn) -> list[int]:
    if "NSsites" not in settings:
        return [0]
    numbers: list[int] = []
    for word in " ".join(settings.words("NSsites")).replace(",", " ").split():
        number = parse_number(word)
        if number is None and numbers and not word[0].isdigit() and word[0] not in "+-":
            warn(settings.about("NSsites", f"as in codeml, the list ends before {quoted(word)}."))
            break
        if number is None or number != int(number):
            raise settings.error("NSsites", "write whole numbers with spaces between, as in 0 1 2.")
        numbers.append(int(number))
    if not numbers:
        raise settings.error("NSsites", "the value is missing.")
    return numbers


def _paml_models(settings: Settings, pairwise: bool, warn: Warn) -> tuple[ModelChoice, ...]:
    branch_model = 0 if pairwise else settings.integer("model", 0, 0, 3)
    numbers = _site_model_numbers(settings, warn)
    if branch_model and len(numbers) > 1:
        raise settings.error(
            "NSsites", "a list needs model = 0. For other models, write as in models = A_null A."
        )
    choices = []
    for number in numbers:
        if (branch_model, number) not in _FAMILIES:
            known = ", ".join(str(n) for model, n in sorted(_FAMILIES) if model == branch_model)
            raise settings.error(
                "NSsites", f"{number} is not supported with model = {branch_model}, only {known}."
            )
        choice = ModelChoice(_FAMILIES[branch_model, number])
        if choice.family in ("M3", "M7", "M8"):
            # In a list, codeml sets the class counts itself.
            in_list = 3 if choice.family == "M3" else 10
            n_classes = in_list if len(numbers) > 1 else settings.integer("ncatG", 4)
            try:
                choice = with_classes(choice, n_classes)
            except InputError as error:
                raise settings.error("ncatG", str(error)) from None
        choices.append(choice)
    return tuple(choices)


def codon_tests(
    settings: Settings, models: tuple[ModelChoice, ...]
) -> tuple[tuple[ModelChoice, ModelChoice], ...] | None:
    def meanings(name: str) -> list[ModelChoice]:
        wanted = _choose(settings, "tests", name)
        return [wanted, *(model for model in models if model._replace(n_classes=None) == wanted)]

    return chosen_tests(settings, models, meanings)


def chosen_tests(
    settings: Settings, models: Sequence[Model], meanings: Callable[[str], Sequence[Model]]
) -> tuple[tuple[Model, Model], ...] | None:
    """Pairs of null and alternative among `models`, or None for the standard tests."""
    text = " ".join(settings.words("tests")) if "tests" in settings else "auto"
    if text.lower() in ("auto", "none"):
        return None if text.lower() == "auto" else ()

    def fitted(name: str) -> Model:
        for model in meanings(name):
            if model in models:
                return model
        raise settings.error("tests", f"{name} is not among the models of this run.")

    pairs = []
    for pair in dict.fromkeys(_names(text)):
        if pair.count(":") != 1:
            raise settings.error(
                "tests", "write auto, none, or pairs null:alternative, as in M7:M8."
            )
        null, alternative = map(fitted, pair.split(":"))
        pairs.append((null, alternative))
    return tuple(dict.fromkeys(pairs))
