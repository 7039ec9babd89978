"""The grammar of a control file: `key = value` lines with comments."""

import re
from collections.abc import Collection
from math import isfinite
from typing import NamedTuple

from ..data.errors import InputError
from ..data.messages import Warn, at_line, excerpt, quoted
from ..data.names import suggestion

PAML_KEYS = (
    "seqfile outfile treefile seqtype noisy verbose runmode ndata cleandata method clock TipDate "
    "getSE RateAncestor CodonFreq estFreq model hkyREV aaDist aaRatefile NSsites NShmm icode Mgene "
    "fix_kappa kappa fix_omega omega fix_alpha alpha Malpha ncatG fix_rho rho bootstrap Small_Diff "
    "fix_blength"
).split()
OWN_KEYS = "models tests compression foreground analysis generator replicates seed threads".split()

_SIGNIFICANT = 8  # codeml compares no more of a key than this
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


class Line(NamedTuple):
    number: int  # from 0
    value: str  # all that follows the equals sign


def parse_number(word: str) -> float | None:
    word = word.replace("\N{MINUS SIGN}", "-")
    return float(word) if re.fullmatch(_NUMBER, word) and isfinite(float(word)) else None


class Settings:
    """The lines of a control file by key. A value is checked only when it is asked for, since
    pipelines write keys that do not apply to the run.

    A faulty line is kept in `mistake`, so that the outputs can be cleared before it is reported.
    """

    def __init__(self, text: str, source: str, warn: Warn) -> None:
        self.source = source
        self.mistake: InputError | None = None
        self._warn = warn
        self._lines: dict[str, Line] = {}
        for index, line in enumerate(text.split("\n")):
            try:
                self._read_line(index, line.strip())
            except InputError as error:
                self.mistake = self.mistake or error

    def _read_line(self, index: int, line: str) -> None:
        if line.startswith("//") or not re.match(r"[^*#]*?[^\W_]", line):
            return
        place = at_line(self.source, index)
        word, equals, value = (part.strip() for part in line.partition("="))
        if not equals or len(word.split()) != 1:
            raise InputError(
                f"{place}: {excerpt(line)} is not of the form key = value. "
                "If it is a comment, start it with *."
            )
        exact = [key for key in PAML_KEYS + OWN_KEYS if key.lower() == word.lower()]
        start = word[:_SIGNIFICANT].lower()
        close = [key for key in PAML_KEYS if key[:_SIGNIFICANT].lower() == start]
        if not exact + close:
            hint = suggestion(word, PAML_KEYS + OWN_KEYS)
            raise InputError(f"{place}: {quoted(word)} is not a known key.{hint}")
        key = (exact + close)[0]
        if not exact:
            self._warn(f"{place}: {quoted(word)} is read as {key}, as codeml reads it.")
        before = self.text(key)
        self._lines[key] = Line(index, value)
        if before and before != self.text(key):
            self._warn(f"{place}: {key} is set again, and this later value is used.")

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def error(self, key: str, problem: str) -> InputError:
        return InputError(self.about(key, problem))

    def about(self, key: str, remark: str) -> str:
        """A message that starts with the place and the setting."""
        if key not in self._lines:
            return f"{self.source}: {key} is not set: {remark}"
        value = quoted(self.text(key), 60)[1:-1]
        return f"{at_line(self.source, self._lines[key].number)}: {key} = {value}: {remark}"

    def raw(self, key: str) -> str:
        return self._lines[key].value if key in self._lines else ""

    def text(self, key: str) -> str:
        """The value up to its comment; empty if the key is absent."""
        match = re.match(r"""(?:'[^']*'|"[^"]*"|[^*#])*""", self.raw(key)[:100_000])
        return match[0].strip() if match else ""

    def words(self, key: str) -> list[str]:
        words = self.text(key).replace(";", " ").split()
        if not words:
            raise self.error(key, "the value is missing.")
        return words

    def number(self, key: str, default: float, lowest: float, highest: float) -> float:
        if key not in self._lines:
            return default
        # As in codeml, words after the value are a comment.
        word = self.words(key)[0]
        number = parse_number(word)
        if number is None:
            hint = " Write a decimal point, not a comma." if "," in word else ""
            raise self.error(key, f"this is not a number.{hint}")
        if not lowest <= number <= highest:
            raise self.error(key, f"the value must lie between {lowest:g} and {highest:g}.")
        return number + 0.0

    def integer(self, key: str, default: int, lowest: float = -1e9, highest: float = 1e9) -> int:
        number = self.number(key, default, lowest, highest)
        if number != int(number):
            raise self.error(key, "this is not a whole number.")
        return int(number)

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.integer(key, default, 0, 1))

    def choice(self, key: str, default: str, choices: Collection[str]) -> str:
        if key not in self._lines:
            return default
        word = self.words(key)[0].lower()
        for choice in choices:
            if choice.lower() == word:
                return choice
        raise self.error(key, f"the choices are {', '.join(choices)}.")
