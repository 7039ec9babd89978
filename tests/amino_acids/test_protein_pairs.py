"""Pairwise distances against a general-purpose search."""

import numpy as np
import proteins
import pytest
from scipy.linalg import expm, fractional_matrix_power
from scipy.optimize import minimize_scalar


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
