"""Reading the result of a tree search from PAML's main file."""

import re

_LOG_LIKELIHOOD = re.compile(
    r"^(?:best tree:.*lnL:|Added sp\..*\[|lnL =) *-?([\d.]+)", re.MULTILINE
)


def searched_log_likelihood(text):
    """PAML leaves out the minus sign after interchanges."""
    return -float(_LOG_LIKELIHOOD.findall(text)[-1])
