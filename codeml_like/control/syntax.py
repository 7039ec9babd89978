"""The grammar of a control file: `key = value` lines with comments."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ..data.errors import InputError
from ..data.messages import Warn, at_line, excerpt, quoted
from ..data.names import suggestion
from ..data.text import parse_number

_PAML = (
    "seqfile outfile treefile seqtype noisy verbose runmode ndata cleandata method clock TipDate "
    "getSE RateAncestor CodonFreq estFreq model hkyREV aaDist aaRatefile NSsites NShmm icode Mgene "
    "fix_kappa kappa fix_omega omega fix_alpha alpha Malpha ncatG fix_rho rho bootstrap Small_Diff "
    "fix_blength nhomo nparK fix_rgene"
)
_OWN = (
    "models tests compression foreground analysis generator replicates seed threads stringency "
    "fitnesses codons format parameters positions outgroup states threshold embedding taxa"
)
KEYS = _PAML.split() + _OWN.split()

_SIGNIFICANT = 8  # codeml compares no more of a key than this
_BY_START = {key[:_SIGNIFICANT].lower(): key for key in _PAML.split()}
_BEFORE_COMMENT = r"""(?:[^*#'"]+|'[^']*'|"[^"]*"|['"])*"""


class Line(NamedTuple):
    number: int  # from 0
    value: str  # all that follows the equals sign
    text: str  # the value up to its comment


class Settings:
    """The lines of a control file by key. A value is checked only when it is asked for, since
    pipelines write keys that do not apply to the run.

    A faulty line is kept in `mistake`, so that the outputs can be cleared before it is reported.
    """

    def __init__(self, text: str, source: str, warn: Warn, keys: Collection[str] = KEYS) -> None:
        self.source = source
        self._by_name = {key.lower(): key for key in keys}
        self.mistake: InputError | None = None
        self._warn = warn
        self._lines: dict[str, Line] = {}
        self._remarks: dict[tuple[str, str], str] = {}  # one of each kind for a key
        for index, line in enumerate(text.split("\n")):
            line = line.strip()
            if not line.startswith("//") and re.match(r"[^*#]*?[^\W_]", line):
                self._read_line(index, line)
        for remark in self._remarks.values():
            warn(remark)

    def _read_line(self, index: int, line: str) -> None:
        place = at_line(self.source, index)
        word, equals, value = (part.strip() for part in line.partition("="))
        is_setting = equals and len(word.split()) == 1
        key = self._by_name.get(word.lower()) or _BY_START.get(word[:_SIGNIFICANT].lower(), "")
        if not is_setting or key.lower() not in self._by_name:
            keys = list(self._by_name.values())
            self.mistake = self.mistake or InputError(
                f"{place}: {quoted(word)} is not a known key.{suggestion(word, keys)}"
                if is_setting
                else f"{place}: {excerpt(line)} is not of the form key = value. "
                "If it is a comment, start it with *."
            )
            return
        if key.lower() != word.lower():
            self._remarks[key, "spelling"] = (
                f"{place}: {quoted(word)} is read as {key}, as in codeml."
            )
        match = re.match(_BEFORE_COMMENT, value)
        text = match[0].strip() if match else ""
        if self.text(key) not in ("", text):
            self._remarks[key, "repeat"] = f"{place}: {key} is set again. This last value is used."
        self._lines[key] = Line(index, value, text)
        for other in re.findall(r"[\s;,](\w+)\s*=", text):
            if other.lower() in self._by_name and key != "parameters" and not self.mistake:
                self.mistake = self.error(
                    key, f"put {other} on a line of its own or, if it is a comment, after a *."
                )

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def error(self, key: str, problem: str) -> InputError:
        return InputError(self.about(key, problem))

    @contextmanager
    def blaming(self, key: str) -> Iterator[None]:
        """Report any mistake as one in this setting."""
        try:
            yield
        except InputError as error:
            raise self.error(key, str(error)) from None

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
        return self._lines[key].text if key in self._lines else ""

    def words(self, key: str) -> list[str]:
        words = self.text(key).replace(";", " ").split()
        if not words:
            raise self.error(key, "the value is missing.")
        return words

    def first_number(self, key: str) -> float | None:
        """None if the value does not start with one. Nothing is refused."""
        return parse_number([*self.text(key).replace(";", " ").split(), ""][0])

    def number(self, key: str, default: float, lowest: float, highest: float) -> float:
        if key not in self._lines:
            return default
        # As in codeml, words after the value are a comment.
        word, *rest = self.words(key)
        number = parse_number(word)
        if number is None:
            hint = " Write a decimal point, not a comma." if "," in word else ""
            if re.fullmatch(r"[1-9][0-9]{0,2}(,000)+", word):
                hint = " Leave out the commas."
            raise self.error(key, f"this is not a number.{hint}")
        if not lowest <= number <= highest:
            raise self.error(key, f"the value must lie between {lowest:g} and {highest:g}.")
        if rest and parse_number(rest[0]) is not None:
            self._warn(self.about(key, "only the first number is used, as in codeml."))
        return number + 0.0  # not -0.0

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
