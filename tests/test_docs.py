"""Every example in the manual works, and every link leads somewhere.

The fence says what a block is. Above it, `<!-- file: NAME -->` saves it for the page's examples,
and `<!-- not run: REASON -->` leaves only the checks that need no run.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress

import genes
import numpy as np
import proteins
import pytest
from doc_pages import EXAMPLES, PAGES, ROOT, anchors, blocks, name_of, prose, relative_links
from genes import read_trees

from codeml_like.api import check_control, read_control, run_control, simulate_control
from codeml_like.data.alignment_reader import read_alignments

PROGRAMS, ALIGNMENTS = ("sh", "python"), ("fasta", "phylip", "nexus")
KINDS = (*PROGRAMS, *ALIGNMENTS, "newick", "ini", "text")
CONTROLS = [block for page in PAGES for block in blocks(page) if block.kind == "ini"]
INSTALLS = re.findall(r"(?m)^python3 -m venv .*\n", (ROOT / "README.md").read_text("utf-8"))
SETTING = re.compile(r"^ *(\w+) *= ", re.MULTILINE)
BASE_KEYS = {
    "seqfile": "gene.fasta",
    "treefile": "species.nwk",
    "outfile": "mlc",
    "seqtype": 1,
    "CodonFreq": 2,
    "replicates": 2,
}


def programs(page):
    """Those to run here. .ci/run runs the README's commands that install."""
    runnable = (block for block in blocks(page) if block.kind in PROGRAMS and block.is_run)
    return [block for block in runnable if block.text not in INSTALLS]


def furnish(folder, page):
    shutil.copytree(EXAMPLES, folder / "ctl_examples")
    for block in blocks(page):
        if block.file_name:
            (folder / block.file_name).write_text(block.text)


def write_readers_files(folder):
    """Small stand-ins for the files that the manual supposes its reader to have."""
    random = np.random.default_rng(0)
    newick = "((s1:0.2,s2:0.3):0.3,(s3:0.2,s4:0.4):0.1,s5:0.3);"
    fasta = genes.simulate(random, newick, 80, [0.7, 0.3], [[0.1], [2]])
    # These would be stop codons to the examples on mitochondria.
    fasta = re.sub("[ACGT]{3}", lambda codon: re.sub("AGA|AGG|TGA", "CGA", codon[0]), fasta)
    translated = re.sub("[ACGT]{3}", lambda codon: proteins.CODE[codon[0]], fasta)
    matrix = proteins.dat_text(*proteins.invented_matrix())
    files = {"gene.fasta": fasta, "proteins.fasta": translated, "species.nwk": newick}
    files |= {"tree.nwk": newick, "lg.dat": matrix, "jones.dat": matrix}
    for name, text in files.items():
        (folder / name).write_text(text.replace("s1", "human").replace("s2", "chimp"))


def statement(block):
    if block.kind == "python":
        return f"exec(compile({block.text!r}, {block.place!r}, 'exec'))"
    command = ["bash", "-e", "-c", block.text, block.place]
    return f"__import__('subprocess').run({command!r}, check=True)"


@pytest.mark.parametrize("page", [page for page in PAGES if programs(page)], ids=name_of)
def test_commands_and_python_run_in_order(page, tmp_path):
    folder, log = tmp_path / "home", tmp_path / "log"
    furnish(folder, page)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-c", "\n".join(map(statement, programs(page)))],
            cwd=folder,
            env=os.environ | {"PATH": path, "HOME": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert process.wait(timeout=300) == 0, log.read_text()
    finally:
        # An example may leave a server running.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize("block", CONTROLS, ids=lambda block: block.place)
def test_control_files_and_fragments_run(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_readers_files(tmp_path)
    furnish(tmp_path, block.page)
    own = SETTING.findall(block.text)
    base = "".join(f"{key} = {value}\n" for key, value in BASE_KEYS.items() if key not in own)
    (tmp_path / "example.ctl").write_text(base + block.text)
    control = read_control("example.ctl")
    # A key that is misspelt, repeated or without effect gets a warning that names its line.
    assert not re.findall(r"example\.ctl.*", "".join(check_control(control)))
    if block.is_run:
        (simulate_control if control.is_for_simulate else run_control)(read_control("example.ctl"))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_no_example_escapes(page):
    assert not re.findall(r"\n\n(?: {4}|\t).*", prose(page)), "put this code in a fence"
    assert not re.findall(r"```|~~~|<pre", prose(page))
    for block in blocks(page):
        assert block.kind in KINDS, block.place
        if block.kind == "text":
            assert not re.match(r"\s*(\w+ += |\$ |pycodeml \w|>|\(.*;)", block.text), block.place
        elif block.kind == "sh":
            subprocess.run(["bash", "-n", "-c", block.text, block.place], check=True)
        elif block.kind == "python":
            compile(block.text, block.place, "exec")
        elif block.kind == "newick":
            names = re.findall(r"[(,]\s*([^\s(),:#$]+)", block.text)
            assert read_trees(block.text, block.place, names, pytest.fail)
        elif block.kind in ALIGNMENTS:
            assert read_alignments(block.text, block.place, pytest.fail)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    def is_sound(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in relative_links(page) if not is_sound(link)] == []
