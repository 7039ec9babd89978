"""Maximum-likelihood codon models, driven by the control files of PAML's codeml."""

__version__ = "0.2.0"

# Loaded on first use, because start-up is much of a small run's time.
_HOMES = {
    "chibar2_p_value": "analyses.chibar",
    "chibar2_point": "analyses.chibar",
    "check_matrix": "analyses.embedding.checks",
    "nearest_rate_matrix": "analyses.embedding.nearest",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
