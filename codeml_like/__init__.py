"""Maximum-likelihood codon models, as PAML's codeml fits them. docs/python.md is the manual."""

lazy from .analyses.chibar import chibar2_p_value, chibar2_point
lazy from .analyses.embedding.checks import check_matrix
lazy from .analyses.embedding.nearest import nearest_rate_matrix
lazy from .data.errors import InputError
lazy from .library.arguments import Options
lazy from .library.functions import (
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
lazy from .library.inputs import Alignment, Tree, read_alignment, read_tree
lazy from .library.results import Fit, RatioTest, Result, read_result
lazy from .library.tables import Table
lazy from .models.custom import SiteModel
lazy from .models.declaring import Bounded, Proportions, site_model
lazy from .models.formula import beta_classes, gamma_classes

__version__ = "0.4.0"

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
