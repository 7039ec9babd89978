"""Maximum-likelihood codon models, as PAML's codeml fits them. docs/python.md is the manual."""

__version__ = "0.3.0"

__all__ = [
    "Alignment",
    "Bounded",
    "Fit",
    "InputError",
    "Options",
    "Proportions",
    "RatioTest",
    "Result",
    "SiteModel",
    "Table",
    "Tree",
    "beta_classes",
    "check_matrix",
    "chibar2_p_value",
    "chibar2_point",
    "embedding",
    "fit",
    "gamma_classes",
    "goldman_cox",
    "misfits",
    "nearest_rate_matrix",
    "phenomenological_load",
    "ratio_test",
    "read_alignment",
    "read_batch",
    "read_result",
    "read_tree",
    "run",
    "simulate",
    "site_model",
    "site_posteriors",
]

# Loaded on first use, because start-up is much of a small run's time.
_HOMES = {
    "analyses.chibar": "chibar2_p_value chibar2_point",
    "analyses.embedding.checks": "check_matrix",
    "analyses.embedding.nearest": "nearest_rate_matrix",
    "data.errors": "InputError",
    "library.arguments": "Options",
    "library.functions": "embedding fit goldman_cox misfits phenomenological_load ratio_test "
    "read_batch run simulate site_posteriors",
    "library.inputs": "Alignment Tree read_alignment read_tree",
    "library.results": "Fit RatioTest Result read_result",
    "library.tables": "Table",
    "models.custom": "SiteModel",
    "models.declaring": "Bounded Proportions site_model",
    "models.formula": "beta_classes gamma_classes",
}

TYPE_CHECKING = False  # type checkers know the name, and importing typing takes time
if TYPE_CHECKING:
    from .analyses.chibar import chibar2_p_value, chibar2_point
    from .analyses.embedding.checks import check_matrix
    from .analyses.embedding.nearest import nearest_rate_matrix
    from .data.errors import InputError
    from .library.arguments import Options
    from .library.functions import (
        embedding,
        fit,
        goldman_cox,
        misfits,
        phenomenological_load,
        ratio_test,
        read_batch,
        run,
        simulate,
        site_posteriors,
    )
    from .library.inputs import Alignment, Tree, read_alignment, read_tree
    from .library.results import Fit, RatioTest, Result, read_result
    from .library.tables import Table
    from .models.custom import SiteModel
    from .models.declaring import Bounded, Proportions, site_model
    from .models.formula import beta_classes, gamma_classes
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f".{home}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
