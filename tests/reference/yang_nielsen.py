"""Yang & Nielsen (2000) and Li (1993) for one pair of lists of codons, a step at a time."""

from collections import Counter
from itertools import permutations
from math import log, sqrt

import numpy as np
from scipy.linalg import expm

from codeml_like.data.genetic_code import CODONS, genetic_code


def is_transition(x, y):
    return {x, y} in ({"T", "C"}, {"A", "G"})


def f84(frequencies, p, q):
    """The distance and kappa."""
    t, c, a, g = (frequencies[base] / sum(frequencies.values()) for base in "TCAG")
    y, r = t + c, a + g
    within, both = t * c / y + a * g / r, t * c + a * g
    across = t * c * r / y + a * g * y / r
    first = -log(1 - p / (2 * within) - across * q / (2 * within * y * r))
    second = -log(1 - q / (2 * y * r))
    distance = 2 * within * first - 2 * (across - y * r) * second
    return distance, 1 + within / both * (first / second - 1)


def f84_error(frequencies, p, q, n, step=1e-7):
    """By the delta method, with numerical slopes."""
    by_p, by_q = (
        (f84(frequencies, p + dp, q + dq)[0] - f84(frequencies, p - dp, q - dq)[0]) / (2 * step)
        for dp, dq in ((step, 0), (0, step))
    )
    return sqrt((by_p**2 * p + by_q**2 * q - (by_p * p + by_q * q) ** 2) / n)


class Pair:
    def __init__(self, first, second, icode):
        self.first, self.second = first, second
        table = zip(CODONS, genetic_code(icode).translation, strict=True)
        self.meaning = {codon: letter for codon, letter in table if letter != "*"}
        seen = [Counter(codon[i] for codon in first + second) for i in range(3)]
        products = {c: seen[0][c[0]] * seen[1][c[1]] * seen[2][c[2]] for c in self.meaning}
        self.pi = {codon: value / sum(products.values()) for codon, value in products.items()}

    def changes(self, codon):
        """The position, the new codon, whether it is synonymous and whether a transition."""
        for i in range(3):
            for base in "TCAG".replace(codon[i], ""):
                new = codon[:i] + base + codon[i + 1 :]
                if new in self.meaning:
                    is_silent = self.meaning[new] == self.meaning[codon]
                    yield i, new, is_silent, is_transition(codon[i], base)

    def fold(self, codon, position):
        return (0, 2, 2, 4)[sum(i == position and same for i, _, same, _ in self.changes(codon))]

    def sites(self):
        for x, y in zip(self.first, self.second, strict=True):
            yield from ((x, y, i) for i in range(3))

    def kappa(self):
        kappas, sizes = [], []
        for fold in (0, 4):
            bases = [
                (x[i], y[i])
                for x, y, i in self.sites()
                if self.fold(x, i) == self.fold(y, i) == fold
                and (fold == 0 or self.meaning[x] == self.meaning[y])
            ]
            p = np.mean([is_transition(*both) for both in bases])
            q = np.mean([x != y for x, y in bases]) - p
            kappas.append(f84(Counter(base for both in bases for base in both), p, q)[1])
            sizes.append(len(bases))
        return np.average(kappas, weights=sizes)

    def transition_probability(self, t, kappa, omega):
        index = {codon: i for i, codon in enumerate(self.meaning)}
        q = np.zeros((len(index), len(index)))
        for codon, i in index.items():
            for _, new, is_silent, transition in self.changes(codon):
                q[i, index[new]] = self.pi[new] * kappa**transition * omega ** (not is_silent)
        q -= np.diag(q.sum(axis=1))
        p = expm(q * t / -(np.diag(q) @ list(self.pi.values())))
        return lambda x, y: p[index[x], index[y]]

    def differences(self, probability):
        total = Counter()
        for x, y in zip(self.first, self.second, strict=True):
            paths, positions = [], [i for i in range(3) if x[i] != y[i]]
            for order in permutations(positions):
                here, weight, steps = x, 1.0, []
                for i in order:
                    there = here[:i] + y[i] + here[i + 1 :]
                    if there not in self.meaning:
                        break
                    weight *= probability(here, there)
                    is_silent = self.meaning[here] == self.meaning[there]
                    steps.append((is_silent, is_transition(x[i], y[i])))
                    here = there
                else:
                    paths.append((weight, steps))
            for weight, steps in paths:
                for step in steps:
                    total[step] += weight / sum(other for other, _ in paths)
            if not paths:
                total.update({(False, True): 0.5, (False, False): len(positions) - 0.5})
        return total

    def estimates(self, kappa, probability=lambda x, y: 1):
        differences, found = self.differences(probability), {}
        for name, wanted in (("S", True), ("N", False)):
            n, frequencies = 0, Counter()
            for sequence in (self.first, self.second):
                weights, total = Counter(), 0
                for codon in sequence:
                    for i, new, is_silent, transition in self.changes(codon):
                        total += self.pi[new] * kappa**transition
                        weights[codon[i]] += (
                            self.pi[new] * kappa**transition * (is_silent == wanted)
                        )
                n += 1.5 * len(sequence) * weights.total() / total
                frequencies.update({base: w / weights.total() for base, w in weights.items()})
            p, q = differences[wanted, True] / n, differences[wanted, False] / n
            found |= {name: n, f"d{name}": f84(frequencies, p, q)[0]}
            found[f"d{name}_SE"] = f84_error(frequencies, p, q, n)
        t = (found["S"] * found["dS"] + found["N"] * found["dN"]) / len(self.first)
        return found | {"t": t, "kappa": kappa, "omega": found["dN"] / found["dS"]}

    def lpb93(self):
        size, p, q = Counter(), Counter(), Counter()
        for x, y, i in self.sites():
            for fold in (self.fold(x, i), self.fold(y, i)):
                size[fold] += 0.5
                (p if is_transition(x[i], y[i]) else q)[fold] += 0.5 * (x[i] != y[i])
        b = {k: -log(1 - 2 * q[k] / size[k]) / 2 for k in size}
        a = {k: -log(1 - (2 * p[k] + q[k]) / size[k]) / 2 - b[k] / 2 for k in size}
        ds = (size[2] * a[2] + size[4] * a[4]) / (size[2] + size[4]) + b[4]
        dn = a[0] + (size[0] * b[0] + size[2] * b[2]) / (size[0] + size[2])
        return {"dS": ds, "dN": dn, "omega": dn / ds}
