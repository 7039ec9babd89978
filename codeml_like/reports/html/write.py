"""`pycodeml report`: from a result or a batch folder to a page and its figures."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from ...data.errors import InputError, writing
from ..files import write_files
from ..options import is_stream
from ..stored import outfile_of
from .page import Chart, Page
lazy from .batch_page import batch_page
lazy from .drawing import figure_bytes, house_style
lazy from .render import render
lazy from .result_page import result_page

_OWN_FILE = re.compile(rb"(<!DOCTYPE html>|<\?xml|%PDF).*?pycodeml report", re.DOTALL)


def write_report(
    path: str, out: Path | None = None, figures: Path | None = None, figure_format: str = "svg"
) -> list[Path]:
    """Returns the files written, with the page first."""
    if not (find_spec("matplotlib") and find_spec("jinja2")):
        raise InputError(
            "a report needs matplotlib and Jinja2. Install them from your clone of pycodeml: "
            "pip install '.[report]'"
        )
    is_batch = Path(path).is_dir()
    out = out or (Path(path, "report.html") if is_batch else Path(f"{outfile_of(path)}.html"))
    _check_free([out])
    with house_style():
        page = _page(path, out, is_batch)
        saved = _figure_paths(page, figures, figure_format) if figures else {}
        _check_free(saved)
        write_files([(out, [render(page)])])
        for target, chart in saved.items():
            with writing(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(figure_bytes(chart.figure, figure_format))
    return [out, *saved]


def _page(path: str, out: Path, is_batch: bool) -> Page:
    try:
        if is_batch:
            return batch_page(Path(path), out)
        return result_page(path)
    except KeyError as error:
        raise InputError(
            f"{path}: these results lack {error}, so they are not as pycodeml wrote them. "
            "Repeat the run."
        ) from None


def _figure_paths(page: Page, folder: Path, figure_format: str) -> dict[Path, Chart]:
    charts = [b for section in page.sections for b in section.blocks if isinstance(b, Chart)]
    names = ("-".join(re.findall(r"[A-Za-z0-9]+", chart.name))[:60] for chart in charts)
    paths = (folder / f"{n:02d}-{name}.{figure_format}" for n, name in enumerate(names, 1))
    return dict(zip(paths, charts, strict=True))


def _check_free(paths: Iterable[Path]) -> None:
    """A result does not list its inputs, so nothing but an earlier report may be replaced."""
    for path in paths:
        with writing(path):
            if is_stream(path) or not path.exists():
                continue
            content = path.read_bytes()
        is_placeholder = not content and path.suffix == ".html"
        if not (is_placeholder or _OWN_FILE.match(content)):
            raise InputError(
                f"{path} exists and is not from an earlier report, so it is left alone. "
                "Choose another name, or remove it."
            )
