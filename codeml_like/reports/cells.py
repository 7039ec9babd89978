"""A user's text in a tab-separated table, such that a spreadsheet keeps it as text."""

import re

from ..data.messages import printable

_FORMULA = r"""\s*[-=+@"]"""
_MONTH = "(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|[a-z]*ber)?"
# Genes such as SEPT2 and 2310009E13, and all numbers but the whole ones that show unchanged.
_CONVERTED = (
    rf"(?!(0|[1-9]\d{{0,10}})$)(true|false|{_MONTH}[-/ ]?\d+|\d+[-/ ]?{_MONTH}"
    r"|\d[-\d.,/: ]*(e[-+]?\d+|%)?)$"
)
_IS_FORMULA = re.compile(f"'*{_FORMULA}")
_IS_CHANGED = re.compile(f"'*({_FORMULA}|{_CONVERTED})", re.IGNORECASE)


def text_cell(text: str) -> str:
    """After a quote, if it would be taken for a formula or a quotation."""
    return "'" * bool(_IS_FORMULA.match(text)) + printable(text)


def name_cell(text: str) -> str:
    """After a quote also if it would become a date or another number."""
    return "'" * bool(_IS_CHANGED.match(text)) + printable(text)


def text_of_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _IS_CHANGED.match(cell) else cell
