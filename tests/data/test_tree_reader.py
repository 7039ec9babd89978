import numpy as np
import pytest
from data.reading import no_warning, refusal, shown
from genes import read_trees

from codeml_like.data.foreground import label_foreground
from codeml_like.data.tree_reader import has_nexus_tree

PLAIN = "((a,b),(c,d),e);"
LABELLED = "((a,b)#1,(c,d),e);"


def read(text, names="abcde", warn=no_warning):
    (tree,) = read_trees(text, "tree.nwk", list(names), warn)
    return tree


def test_nodes_and_branches_are_numbered_as_in_paml():
    tree = read("((c,b),(a,d),e);")
    assert (tree.parents + 1).tolist() == [6, 7, 7, 6, 8, 8, 6]
    assert (tree.children + 1).tolist() == [7, 3, 2, 8, 1, 4, 5]
    assert tree.lengths is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5 1\n((a,b),(c,d),e)", PLAIN),
        ("5 1 ((1,2),\n(3,d),5) ;", PLAIN),
        ("Best tree (from Smith)\n((a,b),(c,d),e);\nSee also (1) below.", PLAIN),
        ("((a,b)98.5/100,(c,d)'a, (b)',e)root;", PLAIN),
        ("((a[&&NHX:S=x],b)[&!color=#001122,hpd={1,2}],([first]c,d),e);", PLAIN),
        ("(((a,b),((c,d)),(e)));", PLAIN),
        ("((a,b),((c,d),e));", "((a,b),((c,d),e));"),
        ("(a,b,c,d,e);", "(a,b,c,d,e);"),
        ("((a,b)95#1,(c,d)80,e);", LABELLED),
        ("((a,b)#1/95,(c,d),e);", LABELLED),
        ("((a,b)'#1',(c,d),e);", LABELLED),
        ('((a,b)[&label="#1"],(c,d),e);', LABELLED),
        ("((a,b)Node1{Foreground},(c,d)Node2,e);", LABELLED),
        ("((a $1,b '#2'),('c #3',d#4),e);", "((a#1,b#2),(c#3,d#4),e);"),
        ("((a,b)#1 $2,(c,d #0)$1,e);", "((a#2,b#2)#1,(c#1,d)#1,e);"),
        ("((a,b)$0,(c,d),e)$1;", "((a,b),(c#1,d#1)#1,e#1);"),
        ("(a#1:2.0E-1,b:1e-06 #1,c:-0.5,d:.5[9],e):0;", "(a#1:0.2,b#1:1e-06,c:-0.5,d:0.5,e:nan);"),
        (
            "#NEXUS\nbegin trees; translate 1 e, 2 d, 3 'c', 4 b, 5 a;\n"
            "tree 'con (50%)' [&x=(1)] = [&U] ((5,4)[&prob=1],(3,2),1);\nend;\n"
            'begin figtree; set colour="#fff;(";\nend;',
            PLAIN,
        ),
        (
            "#nexus\nbegin taxa; taxlabels e d c b a; end; begin trees; tree t=((5,4),(3,2),1);",
            PLAIN,
        ),
    ],
)
def test_dialects(text, expected):
    assert shown(read(text)) == expected


@pytest.mark.parametrize(
    ("names", "tips"),
    [
        (["x:1-9(+)", "o'hara", "c d"], ["'x:1-9(+)'", "'o''hara'", "c d"]),
        (["chr1:1-9", "lane#12", "5'UTR"], ["chr1:1-9", "lane#12", "5'UTR"]),
        (["a kinase, partial", "b", "b 2"], ["a", "b", "b 2"]),
        (["Homo sapiens", "Homo erectus", "x|y:z"], ["Homo_sapiens", "Homo_erectus", "x_y_z"]),
        (["3", "1", "2"], ["'3'", "'1'", "'2'"]),
        (["3", "10", "20"], ["3", "10", "20"]),
        (["1", "2", "3"], ["1", "2", "3"]),
    ],
)
def test_tips_find_their_sequences(names, tips):
    tree = read("({2}:0.5 #1,{0},{1});".format(*tips), names)
    assert tree.children.tolist() == [2, 0, 1]
    assert tree.labels.tolist() == [1, 0, 0]


def test_tip_names_leave_out_descriptions():
    assert read("(3,b,a);", ["a (partial)", "b x", "c"]).tip_names == ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "expected", "phrase"),
    [
        ("((a:1,x:1):2,b:1,(c:1,d:1):1);", "(a:3,b:1,(c:1,d:1):1);", "no sequence: 'x'"),
        ("((a:1,b:1):2,(c:1,d:1):3,x:1);", "(a:1,b:1,(c:1,d:1):5);", "'x'"),
        ("(x,y,(a,(b,(c,d))));", "(b,(c,d),a);", "'x', 'y'"),
        ("(x,((a,b),(c,d)));", "((a,b),(c,d));", "'x'"),
        ("((a,x)$1,b,(c,d));", "(a#1,b,(c,d));", "#1 on 'x'"),
        ("((a,x)#1,b,(c,d)#1);", "(a,b,(c,d)#1);", "#1 above 'a' and 'x'"),
        ("((a#1,x),b,(c,d));", "(a,b,(c,d));", "#1 on 'a'"),
        ("(x,((a,b),(c,d))#1);", "((a,b),(c,d));", "#1 above 'a' and 'c'"),
        ("(a,b,(c,d))#1;", "(a,b,(c,d));", "label on the root"),
        ("(a#0.3,b#1.5,(c,d));", "(a,b#1,(c,d));", "rounded down"),
        ("(a{Reference},b{Test},(c,d));", "(a#2,b#1,(c,d));", "{Test} as #1, {Reference} as #2"),
        ("(a{Background},b{Foreground},(c,d));", "(a,b#1,(c,d));", "{Background} as #0"),
        ("4 1\n(a,b,(c,d));\n(a,c,(b,d));", "(a,b,(c,d));", "line 3: this tree"),
        ("4 2\n(a,b,(c,d));", "(a,b,(c,d));", "declares 2 trees"),
    ],
)
def test_changes_are_reported(text, expected, phrase):
    warnings = []
    assert shown(read(text, "abcd", warnings.append)) == expected
    assert phrase in warnings[-1]


@pytest.mark.parametrize(
    ("text", "names", "phrases"),
    [
        ("", "abc", ["no tree"]),
        ("(a,b,c);", "abcd", ["no tip for 'd'"]),
        ("(a,b,Human);", ["a", "b", "human"], ["Is 'human' the same as 'Human'?"]),
        ("(a,b,(c,a));", "abc", ["'a' is at two tips"]),
        ("(a,b,x);", ["b", "a 1", "a 2"], ["no tip for 'a 1', 'a 2'"]),
        ("((1,2),3,4);", "3142", ["ambiguous"]),
        ("((1,2),3,4);", "abc", ["by number"]),
        ("3 1\n((a,b),c;", "abc", ["line 2", "never closed"]),
        ("(a,b),c);", "abc", ["closed", "','"]),
        ("(a,b,c));", "abc", ["closed", "')'"]),
        ("((a,b)(c,d));", "abcd", ["comma"]),
        ("(a,,b,c);", "abc", ["column 4", "no name"]),
        ("(a:0,15,b:0,25,c:0,5);", "abc", ["'0,15'", "decimal comma"]),
        ("(a:0.1x,b,c);", "abc", ["branch length"]),
        ("(a:1e999,b,c);", "abc", ["too large"]),
        ("(a #,b,c);", "abc", ["label"]),
        ("(a #1 #2,b,c);", "abc", ["twice"]),
        ("(a #99999,b,c);", "abc", ["from 0 to"]),
        ("(a #1,b{Test},c);", "abc", ["one kind"]),
        ("(a[x,b,c);", "abc", ["closing ']'"]),
        ("#NEXUS\nbegin trees;\ntree x=(a,b,c)\ntree y=(a,b,c);", "abc", ["line 3", "';'"]),
    ],
)
def test_mistakes_are_named(text, names, phrases):
    message = refusal(read, text, names)
    assert message.startswith("tree.nwk")
    assert [phrase for phrase in phrases if phrase not in message] == [], message


def test_several_trees():
    text = "(a,b,c);(b,a,c); [second]\nA note (brief).\n(c,b,a)\n(a,c,b);\n// end\n(x,y);"
    trees = read_trees(text, "f", "abc", no_warning)
    assert list(map(shown, trees)) == ["(a,b,c);", "(b,a,c);", "(c,b,a);", "(a,c,b);"]


def test_a_tree_inside_an_alignment_is_noticed():
    data = "#NEXUS\n[begin trees; tree t = (a,b);]\nbegin data; matrix\ntree ACG\n;end;\n"
    assert not has_nexus_tree(data)
    assert has_nexus_tree(data + "begin trees; tree t = (a,b); end;")
    assert not has_nexus_tree(">tree\nACG")


def test_depth_has_no_limit():
    names = [f"t{tip}" for tip in range(3000)]
    ladder = "(" * 2999 + "t0," + "),".join(names[1:]) + ");"
    tree = read(f"({ladder[:-1]},extra);", names, [].append)
    assert shown(tree, names) == ladder
    assert np.sum(label_foreground(tree, names, "clade(t0, t1999)").labels) == 3999
