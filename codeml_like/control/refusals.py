"""Keys that more than one kind of job must refuse."""

from .syntax import Settings

_FOR_CODONS = "NSsites NShmm foreground generator stringency fitnesses"
_FOR_NUCLEOTIDES = "nhomo nparK fix_rgene positions outgroup states threshold embedding taxa"


def refuse_codon_keys(settings: Settings) -> None:
    _refuse(settings, _FOR_CODONS, "codons, seqtype = 1")


def refuse_nucleotide_keys(settings: Settings) -> None:
    _refuse(settings, _FOR_NUCLEOTIDES, "nucleotides, seqtype = 0")


def _refuse(settings: Settings, keys: str, data: str) -> None:
    for key in keys.split():
        if settings.text(key) not in ("", "0"):
            raise settings.error(key, f"this is for {data}.")


def refuse_correlated_rates(settings: Settings) -> None:
    for key, default in (("rho", 0), ("fix_rho", 1)):
        if settings.number(key, default, -1e9, 1e9) != default:
            raise settings.error(key, "correlated rates at neighbouring sites are not supported.")
