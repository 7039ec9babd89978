"""Writing trees in Newick format."""

from collections.abc import Sequence

from .tree import Tree


def format_newick(tree: Tree, tip_names: Sequence[str], suffixes: Sequence[str]) -> str:
    """The tree with PAML's spacing. Each branch's suffix follows its name or closing bracket."""
    pieces = ["("]
    open_nodes = [(tree.root, ";")]
    first_child = True
    branches = zip(tree.parents.tolist(), tree.children.tolist(), suffixes, strict=True)
    for parent, child, suffix in branches:
        while open_nodes[-1][0] != parent:
            pieces.append(")" + open_nodes.pop()[1])
        if not first_child:
            pieces.append(", ")
        first_child = child >= tree.n_tips
        if first_child:
            pieces.append("(")
            open_nodes.append((child, suffix))
        else:
            pieces.append(tip_names[child] + suffix)
    pieces += [")" + suffix for _, suffix in reversed(open_nodes)]
    return "".join(pieces)
