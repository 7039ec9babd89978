"""The keys that say where the tree and its branch lengths come from."""

from ..data.messages import Warn
from ..data.text import parse_number
from .syntax import Settings

PAIRS, BAYESIAN_PAIRS = -2, -3
SEARCHES = (1, 2, 3, 4, 5)
SEARCHES_WITHOUT_START = (2, 3, 4)
_TIMINGS = {-1: "ignore", 0: "ignore", 1: "start", 2: "fix", 3: "scale"}
_DEFAULT_PRIORS = (1.1, 1.1, 1.1, 2.2)


def run_mode(settings: Settings) -> int:
    """Priors may follow the number of Bayesian pairs."""
    if "runmode" in settings and parse_number(settings.words("runmode")[0]) == BAYESIAN_PAIRS:
        return BAYESIAN_PAIRS
    return settings.integer("runmode", 0)


def pair_priors(settings: Settings) -> tuple[float, ...] | None:
    if run_mode(settings) != BAYESIAN_PAIRS:
        return None
    numbers = []
    for word in settings.words("runmode")[1:]:
        if (number := parse_number(word)) is None:
            break
        numbers.append(number)
    if numbers and (len(numbers) != 4 or not all(1e-3 <= number <= 1e4 for number in numbers)):
        raise settings.error(
            "runmode",
            "after -3 write nothing, or four numbers from 0.001 to 10,000: the shape and rate of "
            "the gamma prior on t, and those on omega.",
        )
    return tuple(numbers) or _DEFAULT_PRIORS


def warn_of_lengths_in_search(settings: Settings, warn: Warn) -> None:
    if settings.first_number("fix_blength") in (2, 3):
        warn(settings.about("fix_blength", "this is not used: a tree search estimates lengths."))


def timing_kind(settings: Settings, warn: Warn) -> str:
    """How the branch lengths come about."""
    lengths, clock = settings.integer("fix_blength", 0, -1, 3), settings.integer("clock", 0, 0, 6)
    if not clock:
        return _TIMINGS[lengths]
    if clock > 2:
        raise settings.error("clock", "only the global clock, 1, and local ones, 2, are supported.")
    if lengths == 3:
        warn(settings.about("clock", "as in PAML, this gives way to fix_blength = 3."))
        return _TIMINGS[lengths]
    if lengths == 2:
        raise settings.error("fix_blength", "a clock sets the branch lengths. Drop one of the two.")
    if settings.text("TipDate").split()[:1] not in ([], ["0"]):
        raise settings.error("TipDate", "dated tips are not supported.")
    return "clock" if clock == 1 else "local clock"
