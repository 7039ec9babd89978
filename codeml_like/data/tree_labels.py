"""The branch type that `#`, `$` and `{set}` marks give to each branch."""

from .errors import InputError
from .messages import Warn, listed
from .newick_parser import Node

_FOREGROUND = ("foreground", "fg", "test")
_BACKGROUND = ("background", "bg")


def resolve_labels(nodes: list[Node], place: str, warn: Warn) -> dict[Node, int]:
    """The label of the branch above each of `nodes`, which are in pre-order."""
    root = nodes[0]
    if root.branch_label or root.branch_set:
        warn(
            f"{place}: the label on the root was ignored, because no branch lies above it. "
            "To label the whole tree, use $."
        )
    written = [label for node in nodes for label in (node.branch_label, node.clade_label) if label]
    if any(node.branch_set for node in nodes[1:]):
        if written:
            raise InputError(f"{place}: the tree has both {{set}} and # or $ labels. Use one kind.")
        numbers = _number_sets(nodes[1:], place, warn)
        return {node: numbers.get(node.branch_set, 0) for node in nodes}
    if any(label % 1 for label in written):
        warn(f"{place}: labels that are not whole numbers were rounded down, as in codeml.")

    inherited: dict[Node | None, float] = {None: 0}
    labels = {}
    for node in nodes:
        inherited[node] = inherited[node.parent] if node.clade_label is None else node.clade_label
        labels[node] = int(inherited[node] if node.branch_label is None else node.branch_label)
    return labels


def _number_sets(branches: list[Node], place: str, warn: Warn) -> dict[str, int]:
    """Number HyPhy's sets from 1, by name, so that the trees of a study agree."""
    used = {node.branch_set for node in branches}
    sets = sorted(used - {""}, key=lambda name: (name.lower() not in _FOREGROUND, name))
    if len(sets) == 1:
        return {sets[0]: 1}
    # RELAX's reference set is the background unless unmarked branches make a third kind.
    background = _BACKGROUND if "" in used else (*_BACKGROUND, "reference")
    others = [name for name in sets if name.lower() not in background]
    if "" not in used and len(others) == len(sets):
        others.pop()  # some set must be type 0
    numbers = dict.fromkeys(sets, 0) | {name: i for i, name in enumerate(others, start=1)}
    readings = listed([f"{{{name}}} as #{number}" for name, number in numbers.items()])
    warn(f"{place}: read {readings}.")
    return numbers
