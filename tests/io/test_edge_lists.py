import bz2
import gzip
import io
import lzma
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graph_contents import edges, edges_of, ids_of

from sbmcert import InputError, read_graph

CLEAN = b"1 2 1.5\n2 3 2\n3 10 -1\n"
WEIGHTED = edges((1, 2, 1.5), (2, 3, 2), (3, 10, -1))
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(b" ", b"\t"),
    "commas": CLEAN.replace(b" ", b","),
    "bars": CLEAN.replace(b" ", b"|"),
    "padded commas": CLEAN.replace(b" ", b" , "),
    "aligned": "   1   2\t 1.5 \n   2   3\t 2\n   3  10\t-1\n",
    "double tabs": CLEAN.replace(b" ", b"\t\t"),
    "a tab before the weight": "1 2\t1.5\n2 3\t2\n3 10\t-1\n",
    "tabs in some rows": "1\t2\t1.5\n2 3 2\n3\t10\t-1\n",
    "decimal commas": "1;2;1,5\n2;3;2\n3;10;-1\n",
    "decimal commas and spaces": "1 2 1,5\n2 3 2,0\n3 10 -1,0\n",
    "quotes": '"1","2","1.5"\n"2", "3" ,"2"\n3,10,-1\n',
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "CRCRLF": CLEAN.replace(b"\n", b"\r\r\n"),
    "no last line break": CLEAN.strip(),
    "BOM": b"\xef\xbb\xbf" + CLEAN,
    "joined files with BOMs": b"\xef\xbb\xbf".join([b"", *CLEAN.splitlines(keepends=True)]),
    "blank rows": "\n1,2,1.5\n  \n2,3,2\n,,\n\n3,10,-1\n,,\n",
    "trailing delimiters": "1,2,1.5,\n2,3,2,\n3,10,-1\n",
    "comments": '# a "quote\n1 2 1.5\n% more\n2 3 2\n  # indented\n3 10 -1\n',
    "spellings of numbers": "1 2 15E-1\n2 3 +2.\n3 10 −1\n",
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "header": b"source target weight\n" + CLEAN,
    "Gephi": "Source,Target,Type,Id,Label,WEIGHT\n1,2,U,0,,1.5\n2,3,U,1,,2\n3,10,U,2,,-1\n",
    "columns in another order": "Weight;To;From\n1.5;2;1\n2;3;2\n-1;10;3\n",
    "title": b"My network, as of May\n\nfrom to w\n" + CLEAN,
    "title and no header": b"The small test network\n" + CLEAN,
    "title as wide as the table": b"My small network\nu v cost\n" + CLEAN,
    "unknown header": b"left right strength\n" + CLEAN,
    "header in a comment": "# time src dst weight\n9 1 2 1.5\n9 2 3 2\n9 3 10 -1\n",
    "pandas index": ",a,b,score\n0,1,2,1.5\n1,2,3,2\n2,3,10,-1\n",
    "pandas without names": ",0,1,2\n0,1,2,1.5\n1,2,3,2\n2,3,10,-1\n3,2,1,1.5\n",
    "R row names": '"from" "to" "weight"\n"1" 1 2 1.5\n"2" 2 3 2\n"3" 3 10 -1\n',
    "KONECT": "% sym signed\n% 3 4 4\n1 2 1.5 1300000001\n2 3 2 1300000002\n3 10 -1 1300000003\n",
    "NetworkX": "1 2 {'weight': 1.5}\n2 3 {'a': 1, 'weight': 2}\n3 10 {'weight': -1, 'b': 'c'}\n",
    "mirrored and repeated": CLEAN + b"2 1 1.5\n2 3 2.0\n",
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_an_ordinary_file_reads_as_the_clean_one(write, form):
    graph = read_graph(write(SAME_AS_CLEAN[form]))
    assert ids_of(graph) == [1, 2, 3, 10]
    assert edges_of(graph) == WEIGHTED


@pytest.mark.parametrize("content", [CLEAN, gzip.compress(CLEAN)])
def test_a_dash_is_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert edges_of(read_graph("-")) == WEIGHTED


@pytest.mark.parametrize(
    "header", ["Source,Target", "node1,node2", "u,v", "Person,Friend", "V1,V2"]
)
def test_a_header_above_names_is_not_an_edge(write, header):
    graph = read_graph(write(f"{header}\nAnn,Bob\nBob,Cy\n"))
    assert edges_of(graph) == edges(("Ann", "Bob"), ("Bob", "Cy"))


@pytest.mark.parametrize(
    "text", ["u v\nv w\n", "a b\nc d\n", "node1 node2\nnode3 node4\n", "hub 1\n1 2\n2 3\n"]
)
def test_an_edge_that_resembles_a_header_is_an_edge(write, text):
    assert edges_of(read_graph(write(text))) == edges(*map(str.split, text.splitlines()))


def test_ids_are_names(write):
    names = ["007", "7", "+7", "7.0", "0x7", "-0", "NA", "Jon Snow", "Zoë", "C#", "5%", 'O"Neil']
    names += ["1234567890123456789012", "1234567890123456789013"]
    graph = read_graph(write("".join(f"{name},hub\n" for name in names)))
    assert ids_of(graph) == sorted([*names, "hub"])
    assert graph.m == len(names)
    assert "equal as numbers" in graph.notes[1]


@pytest.mark.parametrize("other", ["ZOË", "Zoe\u0308", "Zoë.", '"Zoë "'])
def test_ids_that_look_alike_stay_apart_and_are_pointed_out(write, other):
    graph = read_graph(write(f"Zoë,hub\n{other},hub\n"))
    assert graph.n == 3
    assert "differ only in" in graph.notes[1]


def test_a_stray_name_among_integers_is_pointed_out(write):
    assert read_graph(write("1,2\n2,NA\n3,1\n")).notes[1] == "most ids are integers, but not 'NA'"


def test_quotes_keep_what_is_inside(write):
    graph = read_graph(write('" a ","#b"\n"c,\n# d","say ""e"""\n'))
    assert edges_of(graph) == edges((" a ", "#b"), ("c,\n# d", 'say "e"'))


def test_integer_ids_sort_as_numbers_whatever_their_size(write):
    ids = [-(2**63), -5, 0, 9, 10, 99_999_999, 100_000_000, 2**31, 2**63 - 1]
    graph = read_graph(write("".join(f"{name} 9\n" for name in reversed(ids))))
    assert graph.ids.dtype == np.int64
    assert ids_of(graph) == ids


def test_gset_counts_keep_isolated_vertices(write):
    graph = read_graph(write("5 2 \r\n1 2 1\r\n4 2 -1\r\n"))
    assert (ids_of(graph), edges_of(graph)) == ([1, 2, 3, 4, 5], edges((1, 2), (2, 4, -1)))


def test_loops_and_zeros_leave_their_vertices(write):
    graph = read_graph(write("1 2 3\n5 5 1\n6 7 0\n2 1 3\n"))
    assert (ids_of(graph), edges_of(graph)) == ([1, 2, 5, 6, 7], edges((1, 2, 3)))
    assert graph.notes[1] == (
        "merged 1 repeated or mirrored edge, 1 self-loop, dropped 1 edge of weight zero"
    )


DISAGREEING = "a b 1\nb c 0\n\n# note\nb a 4\n"
TIMES = "1 2 1407470400\n2 3 1376539200\n"
FOUR = "1 2 5 77\n2 3 6 78\n"
NAMED = "from,to,rating,price\n1,2,5,7\n2,3,6,8\n"
PATH = edges((1, 2), (2, 3))
RATED = edges((1, 2, 5), (2, 3, 6))
SETTLED = [
    (DISAGREEING, "line 5: .*line 1.*--duplicates", {"duplicates": "sum"}, edges(("a", "b", 5))),
    (DISAGREEING, "--duplicates", {"duplicates": "mean"}, edges(("a", "b", 2.5))),
    (DISAGREEING, "--duplicates", {"duplicates": "max"}, edges(("a", "b", 4))),
    (DISAGREEING, "--unweighted", {"unweighted": True}, edges(("a", "b"))),
    (TIMES, "line 1: .*timestamps.*--unweighted", {"unweighted": True}, PATH),
    (TIMES, "--columns", {"columns": "1,2,3"}, edges((1, 2, 1407470400), (2, 3, 1376539200))),
    ("1 2 20240131\n2 3 20231201\n", "dates", {"columns": [1, 2]}, PATH),
    ("source,target,time\n1,2,4\n2,3,5\n", "--unweighted", {"unweighted": True}, PATH),
    ("1 2 2024-01-31\n2 3 x\n", "line 1: .*--unweighted", {"unweighted": True}, PATH),
    (FOUR, "line 1: .*--columns", {"columns": "1,2,3"}, RATED),
    (FOUR, "--columns", {"columns": "source,target,weight,time"}, RATED),
    (NAMED, "--weight", {"weight": "Rating"}, RATED),
    (NAMED, "--weight", {"columns": "from,to,rating"}, RATED),
    ("3 2\n1 2\n2 3\n", "line 1: .*--header", {"header": "yes"}, PATH),
    ("3 2\n1 2\n2 3\n", "--header", {"header": False}, PATH),
    ("1\t2\t1,200\n", "line 1: .*--decimal", {"decimal": "."}, edges((1, 2, 1200))),
    ("1\t2\t1,200\n", "--decimal", {"decimal": ","}, edges((1, 2, 1.2))),
    ("1;2;1.200\n2;1;1200,0\n", "line 2: .*--decimal", {"decimal": ","}, edges((1, 2, 1200))),
    ("a b\t2\nb c\t3\n", "--delimiter", {"delimiter": "space"}, edges((*"ab", 2), (*"bc", 3))),
    (b"a b\nb Zo\xeb\n", "line 2: .*--encoding", {"encoding": "cp1252"}, edges("ab", ("b", "Zoë"))),
    ("1 2\n2 3\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, PATH),
    ("1 2\n2 3\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, PATH),
    ("1 -> 2\n2 -> 3\n", "line 1: .*--columns 1,3", {"columns": "1,3"}, PATH),
    ("% bip unweighted\n1 2\n2 3\n", "line 1: .*--columns", {"columns": "1,2"}, PATH),
]  # fmt: skip


@pytest.mark.parametrize(("content", "message", "options", "expected"), SETTLED)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    write, content, message, options, expected
):
    path = write(content)
    with pytest.raises(InputError, match=f"graph.txt.*{message}"):
        read_graph(path)
    assert edges_of(read_graph(path, **options)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2 1\n2 3 NaN\n", "line 2: .*'NaN'"),
        ("a b NaN\nc d 1\n", "line 1: .*'NaN'"),
        ("a b n/a\nc d 1\n", "line 1: .*'n/a'"),
        ("1 2 1\n\n2 3 -inf\n", "line 3: .*'-inf'"),
        ("1 2 1\n2 3 1e200\n", "line 2: .*beyond"),
        ("1,2,1\n2,,1\n", "line 2: field 2 .* is empty"),
        ("1\t2\t1\n2\t\t1\n3\t4\t1\n", "line 2: field 2 .* is empty"),
        ("1,2,1\n2,3,\n3,4,1\n", "line 2: "),
        ("1 2 1\n2 3\n3 4 1\n", "line 2: .*2 fields"),
        ("1 2\n2 3 4\n3 4\n", "line 2: .*3 fields"),
        ("Ann\nAnn Bob\nBob Cy\n", "line 1: .*1 field"),
        ('"a\nb",c\nc,d\ne\nd,f\n', "line 4: .*1 field"),
        ('a,b\n"c,d\ne,f\n"g,h\n', "line 2: .*quote"),
        ("source,target\n1,2\nsource,target\n2,3\n", "line 3: the header comes again"),
        ("5 3\n1 2 1\n2 3 1\n", "line 1 declares 5 vertices and 3 edges, but 2 rows"),
        ("3 2\n1 2 1\n2 4 1\n", "line 3: the id 4 is not in 1..3"),
        ("5 6\n2 3 4 5\n1 3 4\n1 2\n1 2\n1\n", "--format metis"),
        ("", "no rows"),
        ("source,target\n", "no edges"),
        ("1\n2\n", "two columns"),
        (gzip.compress(CLEAN)[:-6], "ended before"),
    ],
)
def test_a_broken_file_is_refused_in_one_line(write, content, message):
    with pytest.raises(InputError, match=f"graph.txt.*{message}") as error:
        read_graph(write(content))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("weight", ["1e9", "2000000000", "1e-9", "2000"])
def test_round_weights_are_not_taken_for_times(write, weight):
    assert edges_of(read_graph(write(f"1 2 {weight}\n"))) == edges((1, 2, float(weight)))


def test_a_fault_far_into_a_large_file_is_placed_exactly(write):
    rows = [f"{k}\t{k + 1}\r\n" for k in range(400_000)]
    rows[100_000] = "# a comment\r\n"
    assert read_graph(write("".join(rows))).m == 399_999
    rows[345_678] = "7\r\n"
    with pytest.raises(InputError, match="line 345679: '7' has 1 field"):
        read_graph(write("".join(rows)))


def test_control_characters_never_reach_a_message(write):
    with pytest.raises(InputError) as error:
        read_graph(write("\x1b[31ma b 1\nb \x1b[31ma 2\n"))
    assert str(error.value).isprintable()


def test_what_networkx_and_pandas_write_by_default_is_read(tmp_path):
    network = nx.les_miserables_graph()
    expected = edges(*network.edges(data="weight"))
    nx.write_edgelist(network, tmp_path / "nx.txt")
    pd.DataFrame(nx.to_pandas_edgelist(network)).to_csv(tmp_path / "pandas.csv")
    assert edges_of(read_graph(tmp_path / "nx.txt")) == expected
    assert edges_of(read_graph(tmp_path / "pandas.csv")) == expected


def test_bad_options_are_refused(write):
    path = write(CLEAN)
    with pytest.raises(TypeError, match="colums"):
        read_graph(path, colums="1,2")
    for options in (
        {"duplicates": "min"},
        {"columns": "1,4"},
        {"columns": "1,1"},
        {"encoding": "rot13"},
        {"delimiter": "::"},
        {"weight": "cost"},
    ):
        with pytest.raises(InputError, match=next(iter(options))):
            read_graph(path, **options)
