"""The layout of ancestral sequences in rst, for states that are letters or codons."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..analyses.ancestors import Ancestors, Joint
from ..analyses.ancestral_changes import Changes
from ..data.genetic_code import AMINO_ACIDS
from ..data.tree import Tree
from .byte_tables import cells, chunks, decimals, in_groups, lines, spelt
from .text import row

_AMINO_ACIDS = spelt(AMINO_ACIDS)


class Spelling(NamedTuple):
    states: np.ndarray
    codes: np.ndarray  # of the tips
    translations: np.ndarray | None = None  # of the tips' codes, if they are codons


class AncestorTables:
    def __init__(
        self,
        ancestors: Ancestors,
        tree: Tree,
        names: Sequence[str],
        spelling: Spelling,
        partitions: np.ndarray | None = None,  # of the sites, if there are several
    ) -> None:
        self._found, self._tree, self._names, self._spelling = ancestors, tree, names, spelling
        self._are_codons = spelling.translations is not None
        self._data = spelling.codes
        if spelling.translations is not None:
            self._data = cells(spelling.codes, b" (", spelling.translations, b") ")
        self._n_nodes = tree.n_branches + 1
        self._partitions = [""] * len(ancestors.counts)
        if partitions is not None:
            for pattern, partition in zip(ancestors.of_site, partitions.tolist(), strict=True):
                self._partitions[pattern] = f" ({partition + 1})"

    def by_site(
        self, form: str, describe: Callable[[np.ndarray], list[str]], width: int = 0
    ) -> Iterator[str]:
        """`form` takes the site, partition, count, column and what `describe` says of patterns."""
        found = self._found
        for sites in chunks(len(found.of_site), self._n_nodes + width):
            patterns = found.of_site[sites]
            columns = lines(self._data[found.codes[:, patterns].T])
            partitions = [self._partitions[pattern] for pattern in patterns.tolist()]
            numbers, counts = (sites + 1).tolist(), found.counts[patterns].tolist()
            yield "".join(
                map(
                    form.format,
                    numbers,
                    partitions,
                    counts,
                    columns,
                    describe(patterns),
                    strict=True,
                )
            )

    def distributions(self, full: np.ndarray) -> Iterator[str]:
        yield "\nProb distribs at nodes, those with p < 0.001 not listed\n"
        for node, own in enumerate(full, self._tree.root + 1):

            def describe(patterns: np.ndarray, own: np.ndarray = own) -> list[str]:
                return lines(cells(self._spelling.states, b"(", decimals(own.T[patterns]), b") "))

            yield f"\nProb distribution at node {node}, by site\n\n   site  Freq   Data\n\n"
            yield from self.by_site("{0:7d}{2:7.0f}   {3}: {4}\n", describe, len(own))

    def best_states(self) -> Iterator[str]:
        yield "\nProb of best state at each node, listed by site\n\n"
        yield (
            "   site (g) Freq  Data: \n\n" if self._partitions[0] else "   site   Freq   Data: \n\n"
        )
        form = "{:4d}{}{:6.0f}   {}: {}\n" if self._partitions[0] else "{:4d}{}{:7.0f}   {}: {}\n"
        yield from self.by_site(form, self._describe_best)

    def _describe_best(self, patterns: np.ndarray) -> list[str]:
        states, probabilities = (x[:, patterns].T for x in self._found.marginal)
        spellings, coding = self._spelling.states, self._found.coding
        if not (coding and self._are_codons):
            return lines(cells(cells(spellings, b"(")[states], decimals(probabilities), b") "))
        codons = cells(b" ", spellings, b" ", coding.code.amino_acids.view("S1"), b" ")[states]
        best, support = (x[:, patterns].T for x in coding.amino_acids)
        own = cells(b" (", _AMINO_ACIDS, b" ")[best]
        return lines(cells(codons, decimals(probabilities), own, decimals(support), b")"))

    def branch_changes(self) -> Iterator[str]:
        tree, found = self._tree, self._found
        yield "\nSummary of changes along branches.\nCheck root of tree for directions of change.\n"
        ends = np.searchsorted(found.changes.branches, np.arange(tree.n_branches + 1))
        for branch, (parent, child) in enumerate(zip(tree.parents, tree.children, strict=True)):
            heading = f"\nBranch {branch + 1}:{parent + 1:5d}..{child + 1:<2d}"
            if child < tree.n_tips:
                heading += f" ({self._names[child]}) "
            if found.coding:
                heading += row(" (n=%4.1f s=%4.1f)", found.coding.changes.by_branch[branch, ::-1])
            sites = found.changes.sites[ends[branch] : ends[branch + 1]]
            patterns = found.of_site[sites]
            steps = cells(self._end(parent, patterns, True), b" -> ", self._end(child, patterns))
            listed = map(
                "\t{:4d} {}\n".format, (sites + 1).tolist(), lines(steps[:, None]), strict=True
            )
            yield f"{heading}\n\n{''.join(listed)}\n"

    def _end(self, node: int, patterns: np.ndarray, is_upper: bool = False) -> np.ndarray:
        """What stands at one end of a branch."""
        found, (states, codes, translations) = self._found, self._spelling
        inner = node - self._tree.n_tips
        if inner < 0:
            tips = codes if translations is None else cells(codes, b" (", translations, b")")
            return tips[found.codes[node, patterns]]
        best, probabilities = (x[inner, patterns] for x in found.marginal)
        if found.coding is None or found.coding.codon_support is None:
            return cells(states[best], b" ", decimals(probabilities))
        codons = cells(states[best], b" (", found.coding.code.amino_acids.view("S1")[best])
        support = decimals(found.coding.codon_support[inner, patterns])
        return cells(codons, b" ", support, b")") if is_upper else cells(codons, b") ", support)

    def sequences(self, states: np.ndarray) -> Iterator[str]:
        """`states` are (n_inner, n_patterns)."""
        found, spelling, size = self._found, self._spelling, 1 if self._are_codons else 10
        length = len(found.of_site) * spelling.states.itemsize
        yield "\n\n\nList of extant and reconstructed sequences\n\n"
        yield f"{self._n_nodes:6d} {length:6d}\n\n"
        for name, codes in zip(self._names, found.codes, strict=True):
            yield f"{name:<16}  {in_groups(spelling.codes[codes[found.of_site]], size)}\n"
        for node, own in enumerate(states, self._tree.root + 1):
            yield f"node #{node:<10d}  {in_groups(spelling.states[own[found.of_site]], size)}\n"

    def words(self, nodes: np.ndarray, sites: np.ndarray) -> np.ndarray:
        """What any nodes have at any sites, element by element."""
        found, inner = self._found, nodes - self._tree.n_tips
        patterns = found.of_site[sites]
        tips = self._spelling.codes[found.codes[np.where(inner < 0, nodes, 0), patterns]]
        states = self._spelling.states[found.marginal.states[np.maximum(inner, 0), patterns]]
        return np.where(inner < 0, tips, states)

    def site_changes(
        self, changes: Changes, sites: np.ndarray, marks: tuple[bytes, bytes, bytes]
    ) -> Iterator[tuple[str, int]]:
        """For each row of `sites`, its changes in the order of their lower nodes, and their number.

        `marks` go before, between and after the two states.
        """
        tree = self._tree
        order = np.lexsort((tree.children[changes.branches], changes.sites))
        branches, changed = changes.branches[order], changes.sites[order]
        at = sites[changed]
        above, below = (
            cells(*(self.words(nodes[branches], column) for column in at.T))
            for nodes in (tree.parents, tree.children)
        )
        steps = cells(marks[0], above, marks[1], below, marks[2])
        ends = np.searchsorted(changes.sites[order], np.arange(len(sites) + 1)).tolist()
        for start, end in pairwise(ends):
            yield steps[start:end].tobytes().decode(), end - start

    def alternatives(self, joint: Joint) -> Iterator[str]:
        found, states = self._found, self._spelling.states
        states = cells(states, b" ") if self._are_codons else states
        yield "Reconstruction (prob.), listed by pattern (use the observed data to find the right "
        yield "site).\n\nPattern Freq   Data:\n\n"
        totals = np.add.reduceat(joint.probabilities, joint.starts[:-1])
        for patterns in chunks(len(found.counts), 4 * self._n_nodes):
            starts = joint.starts[patterns[0] : patterns[-1] + 2]
            rows = slice(starts[0], starts[-1])
            assignments = states[joint.states[rows]]
            whole = assignments.view(f"S{assignments[0].nbytes}")[:, 0]
            listed = cells(whole, b" (", decimals(joint.probabilities[rows]), b") ")
            columns = lines(self._data[found.codes[:, patterns].T])
            spans = pairwise((starts - starts[0]).tolist())
            for pattern, column, span in zip(patterns.tolist(), columns, spans, strict=True):
                yield (
                    f"{pattern + 1:4d}{self._partitions[pattern]} {found.counts[pattern]:7.0f}  "
                    f"{column}: {listed[slice(*span)].tobytes().decode()}"
                    f" (total {totals[pattern]:6.3f})\n"
                )
