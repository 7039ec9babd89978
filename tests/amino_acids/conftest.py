from types import SimpleNamespace

import numpy as np
import proteins
import pytest

from codeml_like.api import run_control
from codeml_like.control.reader import Control


@pytest.fixture(scope="session")
def gene():
    random, matrix = np.random.default_rng(3), proteins.invented_matrix()
    tree = proteins.random_tree(6, random, 0.15)
    sequences = proteins.simulate(tree, *matrix, 150, random, (0.1, 0.5, 1.0, 2.4))
    return SimpleNamespace(tree=tree, matrix=matrix, sequences=sequences)


@pytest.fixture
def run(gene, tmp_path, monkeypatch):
    """The results of a control file with these keys, whose files are in tmp_path."""

    monkeypatch.chdir(tmp_path)

    def results(sequences=None, **keys):
        proteins.write_inputs(tmp_path, gene.tree, sequences or gene.sequences, gene.matrix, **keys)
        return run_control(Control("codeml.ctl")).results

    return results
