"""Trees, coloured by omega or by MISFITS' extra substitutions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...data.messages import listed
from ...data.rearrangements import rooted_on, separating_branch
from ...data.tree import Tree
from ...engine.parameters import LENGTHS
from ..conclusions import Evidence, Fields, key_of
from .drawing import BLUE, GREY, INK, ORANGE, PALE, VERMILION, label, new_figure
from .page import Chart

_MOST_TREES = 3
_MOST_NAMED_TIPS = 150
_MOST_ANNOTATED_TIPS = 40
_FOREGROUND = "#f7ef8a"
_OMEGA_TICKS = (0.01, 0.1, 1, 3, 10)


class Colouring(NamedTuple):
    values: np.ndarray  # by branch; NaN where there is none
    words: Sequence[str]  # to write on each branch
    scale: ScalarMappable


def stored_tree(fit: Fields) -> Tree:
    parents, children = (np.array([b.split("..") for b in fit["branches"]], dtype=np.intp) - 1).T
    lengths = np.array(fit["parameters"][LENGTHS], dtype=float)
    return Tree("", int(parents[0]), parents, children, np.array(fit["branch_labels"]), lengths)


def tree_blocks(evidence: Evidence) -> list[Chart | str]:
    """The fits whose omega differs among branches, or else the best fit."""
    fits = sorted(evidence.fits.values(), key=lambda fit: fit["AIC"])
    varying = evidence.without_nulls([fit for fit in fits if _n_branch_types(fit) > 1])
    most = 1 if any(fit["foreground"] for fit in varying) else _MOST_TREES
    blocks: list[Chart | str] = [_omega_chart(evidence, fit) for fit in varying[:most] or fits[:1]]
    if others := [evidence.name(fit) for fit in varying[most:]]:
        blocks.append(f"Not drawn, but in the outfile: {listed(others)}.")
    return blocks


def _n_branch_types(fit: Fields) -> int:
    return len(fit["site_classes"]["omegas"][0]) if "site_classes" in fit else 0


def branch_omegas(fit: Fields) -> np.ndarray:
    """The mean over the classes of sites. NaN for one that the data say nothing about."""
    classes = fit["site_classes"]
    if fit["divergence"]:
        omegas = np.array(fit["divergence"]["omega"], dtype=float)
    else:
        omegas = np.array(classes["weights"]) @ np.array(classes["omegas"])
        if len(omegas) != len(fit["branches"]):
            omegas = omegas[np.minimum(fit["branch_labels"], len(omegas) - 1)]
    idle = {name.partition("[")[2].rstrip("]") for name in fit["idle"]}
    keys = zip(fit["branches"], map(str, fit["branch_labels"]), strict=True)
    return np.where([not idle.isdisjoint(own) for own in keys], np.nan, omegas)


def _omega_chart(evidence: Evidence, fit: Fields) -> Chart:
    tree, name, names = stored_tree(fit), evidence.name(fit), evidence.dataset["sequences"]
    if not _n_branch_types(fit):
        figure = _draw(tree._replace(labels=0 * tree.labels), names, None, "site")
        return Chart(f"tree {name}", f"The tree under {name}", figure, _remarks(tree))
    omegas = branch_omegas(fit)
    is_varying = _n_branch_types(fit) > 1
    tree = tree._replace(labels=tree.labels * is_varying)
    colours = LinearSegmentedColormap.from_list("omega", ["#003f66", BLUE, GREY, ORANGE, "#a33500"])
    scale = ScalarMappable(TwoSlopeNorm(0, -2, 1), colours.resampled(41))
    words = [f"{x:.3g}" if is_varying and x == x else "" for x in omegas]
    colouring = Colouring(np.log10(np.clip(omegas, 0.01, 10)), words, scale)
    figure = _draw(tree, names, colouring, "codon")
    _key(
        figure, scale, "dN/dS", np.log10(_OMEGA_TICKS), ["\u22640.01", "0.1", "1", "3", "\u226510"]
    )
    weights, by_class = fit["site_classes"]["weights"], fit["site_classes"]["omegas"]
    if not is_varying:
        caption = f"This model gives every branch the same mean omega, {np.nanmax(omegas):.3g}."
    elif len(weights) > 1:
        caption = "Colours show each branch's omega, averaged over the classes of sites."
        if len(by_class[0]) == 2:
            caption += " The last class has omega = {:.3g} on the background and {:.3g} on the "
            caption = caption.format(*by_class[-1]) + "foreground."
    else:
        caption = "Colours show each branch's omega. On a short branch it is poorly determined."
    caption += " Pale branches have no estimate." * bool(np.isnan(omegas).any())
    caption += " The foreground is highlighted in yellow." * bool(tree.labels.any())
    return Chart(f"tree {name}", f"Omega under {name}", figure, f"{caption} {_remarks(tree)}")


def misfits_rooting(evidence: Evidence, entry: Fields) -> Tree:
    """The tree whose branches MISFITS lists, after a line for the root."""
    names, tree = evidence.dataset["sequences"], stored_tree(evidence.fits[key_of(entry)])
    if not tree.is_rooted:
        outgroup = set(entry["outgroup"])
        tips = [tip for tip, name in enumerate(names) if name in outgroup]
        tree = rooted_on(tree, separating_branch(tree, tips)[0])
    return tree


def misfits_tree(evidence: Evidence, entry: Fields) -> Chart:
    names, tree = evidence.dataset["sequences"], misfits_rooting(evidence, entry)
    at_root, *counts = (branch["extra_substitutions"] for branch in entry["branches"])
    most = max(*counts, 1)
    colours = LinearSegmentedColormap.from_list("extra", [GREY, ORANGE, VERMILION, "#6b2400"], 41)
    scale = ScalarMappable(Normalize(0, most), colours)
    colouring = Colouring(np.array(counts, float), [str(n or "") for n in counts], scale)
    figure = _draw(tree._replace(labels=0 * tree.labels), names, colouring, "site")
    ticks = [int(x) for x in MaxNLocator(5, integer=True).tick_values(0, most) if x <= most]
    _key(figure, scale, "Extra substitutions", ticks, list(map(str, ticks)))
    name = evidence.name(entry)
    caption = f"Besides these, the root has {at_root}. {_remarks(tree)}"
    return Chart(f"misfits tree {name}", f"Extra substitutions under {name}", figure, caption)


def _remarks(tree: Tree) -> str:
    remarks = ["The tree is unrooted."] * (not tree.is_rooted)
    if tree.n_tips > _MOST_NAMED_TIPS:
        remarks.append(f"The names of its {tree.n_tips:,} tips are left out.")
    return " ".join(remarks)


def _places(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """Of each node. An inner one lies midway between its first and last child."""
    assert tree.lengths is not None
    x, y = np.zeros((2, tree.n_branches + 1))
    for parent, child, length in zip(tree.parents, tree.children, tree.lengths, strict=True):
        x[child] = x[parent] + length
    y[tree.children[tree.children < tree.n_tips]] = np.arange(tree.n_tips)
    last: dict[int, float] = {}
    for parent, child in zip(tree.parents[::-1], tree.children[::-1], strict=True):
        y[parent] = (last.setdefault(parent, y[child]) + y[child]) / 2
    return x, y


def _draw(tree: Tree, names: Sequence[str], colouring: Colouring | None, unit: str) -> Figure:
    is_named = tree.n_tips <= _MOST_NAMED_TIPS
    is_roomy = tree.n_tips <= _MOST_ANNOTATED_TIPS
    figure = new_figure(
        max(2, 0.8 + tree.n_tips * (0.27 if is_roomy else 0.15)) if is_named else 11
    )
    axes, (x, y) = figure.subplots(), _places(tree)
    above, below, gaps = tree.parents, tree.children, np.full(tree.n_branches, np.nan)
    xs = np.column_stack([x[above], x[above], x[below], gaps])
    ys = np.column_stack([y[above], y[below], y[below], gaps])
    width = 2.4 if is_roomy else 1.6 if is_named else 0.5
    marked = tree.labels > 0
    axes.plot(xs[marked, 1:].ravel(), ys[marked, 1:].ravel(), color=_FOREGROUND, lw=3.2 * width + 2)
    if colouring is None:
        axes.plot(xs.ravel(), ys.ravel(), color=INK, lw=width * 0.6)
    else:
        colours = colouring.scale.to_rgba(colouring.values)
        # One path for each colour keeps the file of a large tree small.
        for colour in np.unique(colours, axis=0):
            own = (colours == colour).all(axis=1)
            axes.plot(xs[own].ravel(), ys[own].ravel(), c=colour if colour[3] else PALE, lw=width)
        if is_roomy:
            _annotate(axes, tree, colouring.words, xs[:, 1:3].mean(axis=1), y[below])
    for tip in range(tree.n_tips * is_named):
        _write(axes, label(names[tip]), (x[tip], y[tip]), (7, 0), va="center", size=8 + is_roomy)
    reach = x.max() or 1
    axes.set(xlim=(-0.02 * reach, 1.02 * reach), yticks=[], xlabel=f"Substitutions per {unit}")
    axes.set_ylim(tree.n_tips * 1.01 - 0.4, -0.8 - tree.n_tips * 0.01)
    axes.spines["left"].set_visible(False)
    return figure


def _annotate(axes: Axes, tree: Tree, words: Sequence[str], x: np.ndarray, y: np.ndarray) -> None:
    is_numbered = tree.labels.max() > 1
    for word, mark, place in zip(words, tree.labels, zip(x, y, strict=True), strict=True):
        if text := f"#{mark}: " * bool(mark and is_numbered) + word:
            _write(axes, text, place, (0, 6 if mark else 4), ha="center", size=7)


def _write(axes: Axes, text: str, place: tuple, offset: tuple, **style: object) -> None:
    axes.annotate(text, place, offset, textcoords="offset points").set(**style)


def _key(
    figure: Figure,
    scale: ScalarMappable,
    title: str,
    ticks: Sequence[float] | np.ndarray,
    words: Sequence[str],
) -> None:
    shrink = min(1, 1.8 / figure.get_figheight())
    key = figure.colorbar(
        scale, ax=figure.axes[0], label=title, shrink=shrink, aspect=14, anchor=(0, 1), pad=0.03
    )
    key.ax.collections[-1].set_edgecolor("face")  # or seams show between its colours
    key.set_ticks(list(ticks), labels=words)
    key.ax.spines["outline"].set_visible(False)
