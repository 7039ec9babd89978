"""Run ETE3 and BioPerl, unmodified, on pycodeml's launcher and on PAML's codeml, and compare.

python tests/studies/other_clients.py PYTHON_WITH_ETE3 [TASK...]

docs/pipelines.md says how to install the clients.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from control.study import TREE, fasta, simulate
from pipelines.comparing import differences, find_codeml, leaves

from codeml_like.shims import write_shims

ETE = """
import json, os, sys
from ete3 import EvolTree

tree = EvolTree(open("../gene.nwk").read(), binpath=os.environ["PAMLDIR"])
tree.workdir = os.getcwd()
tree.link_to_alignment("../gene.fasta")
tree.mark_tree([(tree & "doe").node_id], marks=["#1"])
tree.run_model(sys.argv[1])
model = tree.get_evol_model(sys.argv[1])
print(json.dumps({key: getattr(model, key) for key in ("stats", "branches", "classes", "sites")}))
"""

BIOPERL = r"""
use strict;
use Bio::AlignIO; use Bio::TreeIO; use Bio::Tools::Run::Phylo::PAML::Codeml; use JSON::PP;

my %keys = %{decode_json($ARGV[0])};
my $codeml = Bio::Tools::Run::Phylo::PAML::Codeml->new;
$codeml->no_param_checks(1);
$codeml->set_parameter($_, $keys{$_}) for keys %keys;
$codeml->alignment(Bio::AlignIO->new(-file => "../gene.fasta")->next_aln);
$codeml->tree(Bio::TreeIO->new(-file => "../gene.nwk", -format => "newick")->next_tree) if %keys;
my ($succeeded, $parser) = $codeml->run;
die $codeml->error_string unless $succeeded;
my $result = $parser->next_result;

sub tree {
    my $tree = shift;
    my @nodes = map {
        my $node = $_;
        +{id => $node->id, length => $node->branch_length,
          map { $_ => [$node->get_tag_values($_)] } $node->get_all_tags}
    } $tree->get_nodes;
    return {lnL => $tree->score, nodes => \@nodes};
}
my @models = map {
    +{number => $_->model_num, lnL => $_->likelihood, kappa => $_->kappa,
      classes => $_->dnds_site_classes, shape => $_->shape_params,
      neb => [$_->get_NEB_pos_selected_sites], beb => [$_->get_BEB_pos_selected_sites],
      trees => [map { tree($_) } $_->get_trees]}
} $result->get_NSSite_results;
print encode_json({
    sequences => [map { [$_->display_id, $_->seq] } $result->get_seqs],
    counted => $result->get_NGmatrix, pairs => $result->get_MLmatrix, models => \@models,
    trees => [map { tree($_) } $result->get_trees],
});
"""

ETE_MODELS = (
    "M0",
    "M1",
    "M2",
    "M3",
    "M7",
    "M8",
    "M8a",
    "fb",
    "b_free",
    "b_neut",
    "bsA",
    "bsA1",
    "bsC",
    "bsD",
)
BIOPERL_KEYS = {
    "defaults": {},
    "one-ratio": {"runmode": 0},
    "free-ratio": {"runmode": 0, "model": 1},
    "sites": {"runmode": 0, "NSsites": 2, "omega": 2},
    "list": {"runmode": 0, "NSsites": "0 1 2", "omega": 2},
}


def read_with(command, programs):
    """What a client reads, or why it fails."""
    process = subprocess.run(
        command,
        cwd=tempfile.mkdtemp(dir="."),
        env=os.environ | {"PAMLDIR": str(programs), "PATH": f"{programs}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return process.stderr.strip()[-300:] if process.returncode else json.loads(process.stdout)


def agree(task, ours, theirs):
    if isinstance(ours, str) or isinstance(theirs, str):
        for name, read in (("pycodeml", ours), ("codeml", theirs)):
            print(f"{task:20} {name}: {read if isinstance(read, str) else 'works'}")
        return False
    # Unlike 4.9j, 4.10's layout has the Nei-Gojobori table in runs on a tree. BioPerl reads it,
    # and ETE empties its list of codon frequencies on meeting it.
    if task.startswith("ete"):
        del ours["stats"]["codonFreq"], theirs["stats"]["codonFreq"]
    elif theirs["counted"] is None:
        del ours["counted"], theirs["counted"]
    # Classes of a beta that all have omega near 0 tie for the likeliest.
    if task in ("ete:M7", "ete:M8", "ete:M8a"):
        del ours["sites"]["NEB"]["class"], theirs["sites"]["NEB"]["class"]
    found = differences(ours, theirs)
    print(f"{task:20} {len(leaves(theirs)):5d} values, {len(found)} differ", flush=True)
    # A lower lnL from codeml, whose starts are random, explains any other difference.
    for path in sorted(found, key=lambda path: "lnL" not in path)[:6]:
        print(f"    {path}: {found[path]}")
    return not found


def main(ete_python, *chosen):
    paml = Path(find_codeml() or sys.exit("PAML's codeml is not installed.")).parent
    python = os.path.abspath(ete_python)
    tasks = {f"ete:{name}": [python, "-c", ETE, name] for name in ETE_MODELS}
    for name, keys in BIOPERL_KEYS.items():
        tasks[f"bioperl:{name}"] = ["perl", "-e", BIOPERL, json.dumps(keys)]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("gene.fasta").write_text(fasta(simulate(seed=4)))
        Path("gene.nwk").write_text(TREE.replace(" ", ""))
        shims = write_shims("bin")
        verdicts = [
            agree(task, read_with(tasks[task], shims), read_with(tasks[task], paml))
            for task in chosen or tasks
        ]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
