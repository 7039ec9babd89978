"""Pairwise distances against a general-purpose search."""

import json

import numpy as np
import proteins
import pytest
from scipy.linalg import expm, fractional_matrix_power
from scipy.optimize import minimize_scalar

from codeml_like.engine import _formatting


def likeliest_time(first, second, exchange, frequencies, shape):
    rates = proteins.rate_matrix(exchange, frequencies)
    rows, columns = ([proteins.LETTERS.index(c) for c in letters] for letters in (first, second))

    def cost(time):
        chances = expm(rates * time)
        if shape:
            chances = fractional_matrix_power(np.eye(20) - rates * time / shape, -shape).real
        return -np.log(chances[rows, columns]).sum()

    raw = np.mean(np.not_equal(rows, columns))
    if not raw:
        return 0
    grid = np.geomspace(raw, 19, 15)
    best = np.argmin([cost(time) for time in grid])
    bounds = grid[np.clip([best - 1, best + 1], 0, len(grid) - 1)]
    return minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-8}).x


@pytest.mark.parametrize(
    "model, shape", [(0, 0), (1, 0), (2, 0), (3, 0), (2, 0.5), (3, 0.5), (3, 4)]
)
def test_distances_are_at_the_maximum(run, gene, tmp_path, model, shape):
    first, second = list(gene.sequences.values())[:2]
    rows = [first, first, "W" + first[1:], second, second[:60] + first[:90], first[::-1]]
    sequences = {f"s{number}": letters for number, letters in enumerate(rows)}
    found = run(sequences, model=model, alpha=shape, runmode=-2).datasets[0].distances
    exchange = gene.matrix[0] if model > 1 else proteins.symmetric(1)
    lines = (tmp_path / "2AA.t").read_text().split("\n")[1:]
    for row in range(1, len(rows)):
        given = {0: np.full(20, 0.05), 2: gene.matrix[1]}
        frequencies = given.get(model, proteins.observed([first, rows[row]]))
        expected = likeliest_time(first, rows[row], exchange, frequencies, shape)
        assert found[row][0] == pytest.approx(expected, rel=2e-5)
        assert lines[row] == f"s{row:<13} " + "".join(f" {x:7.4f}" for x in found[row])


def test_raw_distances_round_as_printf_does(run, tmp_path):
    sequences = {f"s{count}": "W" * count + "L" * (160 - count) for count in range(12)}
    run(sequences, model=0, runmode=-2)
    expected = "".join(f" {count / 160:7.4f}" for count in range(11, 0, -1))
    assert f"s11            {expected}\n" in (tmp_path / "mlc").read_text()


def slope_and_bend(first, second, exchange, frequencies, shape, time):
    """Of lnL in log time, from a dense decomposition over the amino acids that occur."""
    present = np.flatnonzero(frequencies)
    roots = np.sqrt(frequencies[present])
    rates = proteins.rate_matrix(exchange, frequencies)[np.ix_(present, present)]
    values, vectors = np.linalg.eigh(roots[:, None] * rates / roots)
    rows, columns = (
        present.searchsorted([proteins.LETTERS.index(c) for c in own]) for own in (first, second)
    )
    x = np.outer(values, time * np.exp([0, 1e-4]))
    weights, speeds = ((1 - x / shape) ** -shape, x / (1 - x / shape)) if shape else (np.exp(x), x)
    terms = vectors[rows] * vectors[columns]
    here, beyond = (terms @ (weights * speeds) / (terms @ weights)).sum(axis=0)
    return here, (beyond - here) / 1e-4


@pytest.mark.parametrize("shape", [0, 0.5])
@pytest.mark.parametrize(
    "model, kind, n_sites",
    [
        (1, "", 70),
        (2, "", 250),
        (2, "sparse", 70),
        (3, "", 250),
        (3, "sparse", 12),
        (3, "even", 70),
    ],
)
def test_every_pair_is_at_a_root_or_a_bound(run, gene, monkeypatch, model, kind, n_sites, shape):
    """Short sequences lack many amino acids, and an even matrix has equal eigenvalues."""
    random, (exchange, frequencies) = np.random.default_rng(5), gene.matrix
    if kind == "sparse":
        exchange = exchange * (exchange > 8)
    elif kind == "even" or model == 1:
        exchange = proteins.symmetric(1)
    monkeypatch.setattr(gene, "matrix", (exchange, frequencies))
    tree = proteins.random_tree(19, random, 0.15)
    sequences = proteins.simulate(tree, exchange, frequencies, n_sites, random)
    sequences = {"repeat": list(sequences.values())[7], **sequences}
    found = run(sequences, model=model, alpha=shape, runmode=-2).datasets[0].distances
    letters = list(sequences.values())
    for row, column in zip(*np.tril_indices(len(letters), -1), strict=True):
        pair, time = (letters[row], letters[column]), found[row][column]
        raw = sum(map(str.__ne__, *pair, strict=True)) / n_sites
        if not raw:
            assert time == 0
            continue
        own = frequencies if model == 2 else proteins.observed(pair)
        slope, bend = slope_and_bend(*pair, exchange, own, shape, time)
        is_held = (time == raw and slope < 0) or (time == 19 and slope > -1e-9)
        assert is_held or abs(slope) < -1e-6 * bend


def test_the_json_holds_the_distances_of_each_data_set(run, gene, tmp_path):
    halves = [
        {name: letters[part] for name, letters in gene.sequences.items()}
        for part in (slice(70), slice(70, None))
    ]
    results = run("".join(map(proteins.phylip, halves)), ndata=2, runmode=-2)
    stored = json.loads((tmp_path / "mlc.json").read_text())["datasets"]
    assert [own["distances"] for own in stored] == [
        [row.round(6).tolist() for row in result.distances] for result in results.datasets
    ]


@pytest.mark.parametrize("width, decimals", [(7, 4), (0, 6), (3, 0), (25, 3), (2, 1)])
def test_numbers_are_spelt_as_by_printf(width, decimals):
    random = np.random.default_rng(1)
    numbers = np.append(
        random.normal(size=500) * 10.0 ** random.integers(-8, 16, 500), [0, -0.0, 9.99996, 1e300]
    )
    expected = "".join(f",{number:{width or ''}.{decimals}f}" for number in numbers)
    assert _formatting.format_numbers(numbers, width, decimals, ord(",")) == expected
