"""The keys that choose the models, their rate matrix and the tests among them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ..data.messages import Warn, quoted
from ..data.text import parse_number
from ..models.catalogue import (
    MAX_CLASSES,
    ModelChoice,
    choose_model,
    paml_class_count,
    with_classes,
)
from ..reports.paml_titles import PAML_MODELS
from .syntax import Settings

_FAMILIES = {(title.model, title.nssites): family for family, title in PAML_MODELS.items()}
_MOST_MODELS = 100
LARGEST_RATIO = 1e4


def model_choices(settings: Settings, pairwise: bool, warn: Warn) -> tuple[ModelChoice, ...]:
    key = "models" if "models" in settings else "NSsites"
    if key == "models":
        names = listed_models(settings, warn)
        choices = tuple(dict.fromkeys(_choose(settings, "models", name) for name in names))
    else:
        choices = _paml_models(settings, pairwise, warn)
    _check_count(settings, key, len(choices))
    choices = _with_gamma(settings, choices, by_name=key == "models")
    if key == "models":
        _warn_of_unused_count(settings, choices, warn)
    if pairwise and [choice.name for choice in choices] != ["M0"]:
        if choices[0].name == "M0+G" and key != "models":
            key = "alpha" if settings.flag("fix_alpha", True) else "fix_alpha"
        raise settings.error(key, "pairwise comparison has only M0, with one rate and one ratio.")
    if not settings.flag("fix_omega"):
        return choices

    choice, omega = choices[0], settings.number("omega", 2.1, 0, LARGEST_RATIO)
    if len(choices) > 1:
        raise settings.error(
            "fix_omega",
            "it is unclear which of the models this is for. Set fix_omega = 0; the nulls with "
            "omega = 1 have names of their own, as in models = A_null A, or models = M8a M8.",
        )
    if (
        (choice.n_classes and "(" in choice.name)
        or choice.family.startswith("RELAX")
        or choice.fixed_omega not in (None, omega)
    ):
        raise settings.error("fix_omega", "this model has no omega that can be fixed.")
    if not choice.can_fix_omega:
        warn(settings.about("fix_omega", f"{choice.family} has no omega to fix, so none is fixed."))
        return choices
    return (choice._replace(fixed_omega=omega),)


def _warn_of_unused_count(settings: Settings, choices: Sequence[ModelChoice], warn: Warn) -> None:
    """Among named models, only M0+G takes its classes from ncatG."""
    if "ncatG" not in settings or any(c.family == "M0" and c.form for c in choices):
        return
    for choice in choices:
        usual = paml_class_count(choice, is_listed=True)
        if usual and (count := choice.n_classes or usual) != settings.first_number("ncatG"):
            remark = f"this is not used: named in models, {choice.name} has {count} classes."
            warn(settings.about("ncatG", remark))
            return


def shared_options(settings: Settings) -> dict[str, Any]:
    """The fields that Job and SiteOptions have in common."""
    genes = settings.integer("Mgene", 0, 0, 4)
    return {
        "own_frequencies": genes in (2, 4),
        "own_parameters": genes in (3, 4),
        "own_shapes": settings.flag("Malpha"),
        "compression": settings.choice("compression", "subtree", ("subtree", "columns", "none")),
    }


def ancestor_detail(settings: Settings) -> int:
    return (settings.integer("RateAncestor", 0) > 0) * (1 + (settings.integer("verbose", 1) > 1))


def asks_for_gamma(settings: Settings) -> bool:
    return not settings.flag("fix_alpha", True) or settings.number("alpha", 0, 0, 1e9) > 0


def names_gamma(settings: Settings) -> bool:
    """Whether a name in `models` has +G. Nothing is refused."""
    return any("+G" in name.upper() for name in _names(" ".join(settings.text("models").split())))


def fixed_shape(settings: Settings) -> float | None:
    is_fixed = settings.flag("fix_alpha", True) and settings.number("alpha", 0, 0, 1e9) > 0
    return settings.number("alpha", 0, 1e-3, 1e9) if is_fixed else None


def _with_gamma(
    settings: Settings, choices: tuple[ModelChoice, ...], by_name: bool
) -> tuple[ModelChoice, ...]:
    if asks_for_gamma(settings) and not any(c.family == "M0" and c.form for c in choices):
        if [choice.family for choice in choices] != ["M0"]:
            raise settings.error(
                "alpha" if settings.flag("fix_alpha", True) else "fix_alpha",
                "gamma rates go with M0 alone. Set fix_alpha = 1 and alpha = 0, or name M0+G "
                f"among {'the models' if by_name else 'others, as in models = M0 M0+G'}.",
            )
        choices = (choices[0]._replace(form="+G"),)
    if not any(choice.family == "M0" and choice.form for choice in choices):
        return choices
    count, shape = settings.integer("ncatG", 4, 2, MAX_CLASSES), fixed_shape(settings)
    return tuple(
        c._replace(n_classes=count, fixed_shape=shape) if c.family == "M0" and c.form else c
        for c in choices
    )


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
    with settings.blaming(key):
        return choose_model(name)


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
        if (count := paml_class_count(choice, is_listed=len(numbers) > 1)) is not None:
            n_classes = count or settings.integer("ncatG", 4)
            with settings.blaming("ncatG"):
                choice = with_classes(choice, n_classes)
        choices.append(choice)
    return tuple(choices)


def codon_tests(
    settings: Settings, models: tuple[ModelChoice, ...]
) -> tuple[tuple[ModelChoice, ModelChoice], ...] | None:
    def meanings(name: str) -> list[ModelChoice]:
        wanted = _choose(settings, "tests", name)
        return [
            wanted,
            *(
                model
                for model in models
                if model._replace(n_classes=None, fixed_shape=None) == wanted
            ),
        ]

    return chosen_tests(settings, models, meanings)


def chosen_tests[Model](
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
