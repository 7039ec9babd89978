"""Keyword arguments as a control file in memory, so that one reader checks every option."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from ..control.opening import Changes
from ..control.reader import Control
from ..control.syntax import KEYS, Settings
from ..data.errors import InputError
from ..data.messages import quoted
from ..data.names import in_quotes, suggestion
from ..models.custom import SiteModel
from ..models.nucleotide import choose_nucleotide_model
from .inputs import AlignmentLike, TreeLike, alignment_file, tree_file
from .messages import ARGUMENTS, reworded

type Model = str | SiteModel
type Models = Model | Iterable[Model]

_BY_NAME = {key.lower(): key for key in KEYS}
_FILES = ("aaRatefile", "fitnesses")
_ELSEWHERE = {
    "seqfile": "give the alignment as the argument alignment",
    "treefile": "give the tree as the argument tree",
    "outfile": "this function does not take it",
    "scheduler": "this function does not take it",
    "format": "simulated alignments are returned, and each can be saved",
    "bootstrap": "resampled alignments are written by run(control_file, write=True)",
}


class Options(TypedDict, total=False):
    """The keyword arguments of the functions."""

    # Python's own.
    outfile: str | os.PathLike[str]  # write all that the command would, beside this file
    progress: Callable[[str], None]  # is told of each stage
    scheduler: str  # the address of a Dask scheduler, for replicates
    # The keys of a control file, as docs/control-file.md describes them.
    seed: int
    threads: int
    seqtype: int
    icode: int
    cleandata: int
    ndata: int | str
    runmode: int | str
    tests: str | Sequence[str | tuple[Model, Model]]
    foreground: str
    compression: str
    NSsites: int | Sequence[int]
    CodonFreq: int | str
    estFreq: int
    hkyREV: int
    aaDist: int
    aaRatefile: str | os.PathLike[str]
    Mgene: int
    fix_kappa: int
    kappa: float
    fix_omega: int
    omega: float
    fix_alpha: int
    alpha: float
    Malpha: int
    ncatG: int
    nhomo: int
    clock: int
    fix_blength: int
    getSE: int
    RateAncestor: int
    verbose: int
    analysis: str | Sequence[str]
    replicates: int
    generator: str
    stringency: str
    fitnesses: str | os.PathLike[str]
    codons: int
    parameters: Mapping[str, float | Sequence[float]]
    positions: str | int | Sequence[int]
    outgroup: str | Sequence[str]
    taxa: Sequence[str]
    states: str
    threshold: float
    embedding: str | Sequence[str]


class Arguments(Control):
    """Read it while the catalogue is `knowing` its `declared` models."""

    def __init__(
        self,
        alignment: AlignmentLike | None,
        tree: TreeLike | None,
        models: Models | None,
        keys: Mapping[str, Any],
        outfile: str | os.PathLike[str] | None = None,
    ) -> None:
        keys = {_key(name): value for name, value in keys.items() if value is not None}
        listed = [] if models is None else _items(models)
        self.declared = _declared(listed)
        if models is not None:
            keys["models"] = listed
        keys.setdefault("seqtype", 0 if listed and all(map(_is_for_nucleotides, listed)) else 1)
        if _text("seqtype", keys["seqtype"]).strip() in ("1", "1.0"):
            keys.setdefault("CodonFreq", "Fequal" if alignment is None else "F3x4")
        text = "".join(_line(key, value) for key, value in keys.items())
        path = Path(os.path.expanduser(outfile or "mlc"))
        changes = Changes(
            # The reader of simulations asks whether the key is set.
            text + f"seqfile = {os.devnull}\n" * (alignment is not None),
            None if alignment is None else alignment_file(alignment),
            None if tree is None else tree_file(tree),
            path.parent,
        )
        super().__init__(ARGUMENTS, changes=changes)
        self.output = self.output._replace(outfile=path)

    def _given_values(self) -> None:
        """An in.codeml that happens to lie in the working directory must not freeze a fit."""
        return

    def _found(self) -> tuple[str, ...]:
        return tuple(map(reworded, super()._found()))


def _key(name: str) -> str:
    key = _BY_NAME.get(name.lower(), name)
    if key in _ELSEWHERE:
        raise InputError(f"{key} is not an option here: {_ELSEWHERE[key]}.")
    if key not in KEYS:
        known = list(Options.__annotations__)
        raise InputError(f"{quoted(name)} is not an option.{suggestion(name, known)}")
    return key


def _items(value: Any) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    is_one = isinstance(value, str | bytes | SiteModel) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _declared(models: Sequence[Any]) -> list[SiteModel]:
    """With their nulls, which may then be named."""
    found: dict[str, SiteModel] = {}
    for model in models:
        while isinstance(model, SiteModel):
            if found.setdefault(model.name.lower(), model) != model:
                raise InputError(f"two different models are called {model.name}.")
            model = model.null
    return list(found.values())


def _is_for_nucleotides(model: Any) -> bool:
    try:
        return isinstance(model, str) and all(
            choose_nucleotide_model(name, 4) for name in model.replace(",", " ").split() or [""]
        )
    except InputError:
        return False


def _line(key: str, value: Any) -> str:
    text = _text(key, value).strip()
    line = f"{key} = {text}\n"
    settings = Settings(line, ARGUMENTS, lambda _: None)
    if re.search(r"[\r\n\0]", text) or settings.mistake or settings.text(key) != text:
        raise InputError(
            f"{key} = {quoted(text)}: a value is one line, without another setting, and without "
            "* or # unless in a quoted name."
        )
    return line


def _text(key: str, value: Any) -> str:
    if key in _FILES:
        path = os.fspath(value)
        return f'"{path}"' if "'" in path else f"'{path}'"
    if key in ("outgroup", "taxa") and (key == "outgroup" or not isinstance(value, str)):
        return ", ".join(in_quotes(str(name)) for name in _items(value))
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_text(key, numbers)}" for name, numbers in value.items())
    if key == "tests":
        return " ".join(":".join(_word(key, x) for x in _items(pair)) for pair in _items(value))
    return " ".join(_word(key, item) for item in _items(value))


def _word(key: str, value: Any) -> str:
    if isinstance(value, SiteModel):
        return value.name
    if isinstance(value, Real | np.bool_):
        return str(int(value) if isinstance(value, bool | np.bool_) else value)
    if not isinstance(value, str):
        raise InputError(f"{key} takes numbers or text, and not a {type(value).__name__}.")
    return value
