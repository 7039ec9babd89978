import pytest
from data.reading import no_warning, refusal, shown
from genes import read_trees

from codeml_like.data.foreground import branch_name, label_foreground

NAMES = list("abcdef")
UNROOTED = "(a #2,b,((c,d),(e,f)));"


def labelled(text, spec):
    return shown(label_foreground(read_trees(text, "tree.nwk", NAMES, no_warning)[0], NAMES, spec))


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("stem(c)", "(a,b,((c#1,d),(e,f)));"),
        ("clade(f)", "(a,b,((c,d),(e,f#1)));"),
        ("Stem ( 'c' , e )", "(a,b,((c,d),(e,f))#1);"),
        ("clade(d,c)", "(a,b,((c#1,d#1)#1,(e,f)));"),
        ("stem(a, b)", "(a,b,((c,d),(e,f))#1);"),
        ("clade(a, b)", "(a#1,b#1,((c,d),(e,f))#1);"),
        ("clade(a, c)", "(a#1,b#1,((c#1,d#1)#1,(e,f)#1)#1);"),
    ],
)
def test_foreground_replaces_the_labels(spec, expected):
    assert labelled(UNROOTED, spec) == expected


@pytest.mark.parametrize(
    ("text", "spec", "phrase"),
    [
        (UNROOTED, "stem(a, A)", "Is 'A' the same as 'a'?"),
        (UNROOTED, "stem()", "such as"),
        (UNROOTED, "crown(a, b)", "such as"),
        (UNROOTED, "stem(a, c, e)", "Name every member"),
        (UNROOTED, "clade(a, b, c, d, e, f)", "no single branch"),
        ("((a,b),((c,d),(e,f)));", "stem(a, c)", "only at the root"),
    ],
)
def test_unclear_choices_are_refused(text, spec, phrase):
    assert phrase in refusal(labelled, text, spec)


def test_branch_names():
    (tree,) = read_trees(UNROOTED, "tree.nwk", NAMES, no_warning)
    names = [branch_name(tree, NAMES, branch) for branch in range(5)]
    assert names == ["a", "b", "stem(c, e)", "stem(c, d)", "c"]
