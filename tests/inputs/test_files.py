import json
import os
import pickle
import random
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import sympy
from flint import fmpq
from problems import CASES, derived
from scipy import sparse, stats

import bvmsym as bvm
from bvmsym.cli.main import main
from bvmsym.inputs.parser import parse

EXPECTED = sympy.Matrix([[sympy.Rational(1, 2), 1200, 0], [3, sympy.Rational(5, 4), 2]])
PROBLEM = 'A = [[1, 1]]\nnoise = "gaussian"\nx_true = [0.8, 0.2]\n[prior]\nx0 = [3, 2]\n'


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return written


def matrix(path, **options):
    return bvm.Model(bvm.read_array(path, **options), "gaussian").A


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1200,0\n3,1.25,2",
        "\ufeff0.5, 1200, 0\r\n\r\n3, 1.25, 2\r\n",
        "0,5;1200;0\n3;1,25;2\n;;\n",
        "sep=;\n0,5;1.200;0\n3;1,25;2",
        '0.5,"1,200",0\n3,1.25,2',
        "0,5 1200 0\n3 1,25 2",
        "  5e-1   1.2E3 0\n# a remark\n3\t5/4 2",
        "Response, first run\n\na\tb\tc\n0.5\t1200\t0\n3\t1.25\t2",
        ",0,1,2\n0,0.5,1200,0\n1,3,1.25,2",
        '"a" "b" "c"\n"1" 0.5 1200 0\n"2" 3 1.25 2',
        "ray,a,b,c,\nleft one,0.5,1200,0,\nright,3,1.25,2,",
        "a,name,b,c,note\n0.5,one,1200,0,checked\n3,two,1.25,2,new",
        "id,a,b,c\n1,0.5,1200,0\n2,3,1.25,2",
    ],
)
def test_tables_as_people_save_them(write, text):
    assert matrix(write("A.csv", text)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("1,234;2\n3;4", "thousands"),
        ("1.234;2\n3;4", "thousands"),
        ("0,1,2\n3,4,5", "may be a header"),
        ("1,O,2\n3,4,5", "line 1, 'O'"),
        ("NA,NA\n3,4", "line 1, 'NA'"),
        ("#N/A,1\n3,4", "line 1"),
        (",1,5\n3,4,5", "empty"),
        ("1,2\n3,4,5", "Line 1 has 2"),
        ("a,1,2\nb,3,4\nTotal,4,6", "Total"),
        ("1,05\n2,50", "'05'"),
        ("1,2\n3,4".encode("utf-16"), "UTF-8"),
        ("", "no numbers"),
        ("1,1e999999999", "limit"),
    ],
)
def test_an_ambiguous_table_names_the_cause(write, content, words):
    with pytest.raises(bvm.BvmError, match=words):
        bvm.read_array(write("A.csv", content))


def test_options_settle_an_ambiguity(write):
    assert matrix(write("A.csv", "1,234;2"), decimal=",")[0] == Fraction(1234, 1000)
    assert matrix(write("A.csv", "1,234;2"), decimal=".")[0] == 1234
    assert [matrix(write("A.csv", "0,1,2\n3,4,5"), header=header).rows for header in (True, False)] == [1, 2]
    assert bvm.read_array(write("A.csv", "run,7\nname,n\nx,3\ny,4"), skip=1, column="n").tolist() == [3, 4]


def test_other_formats(tmp_path, write):
    A = np.array(EXPECTED, float)
    np.save(tmp_path / "A.npy", A)
    scipy.io.savemat(tmp_path / "A.mat", {"A": sparse.csc_array(A), "other": 1})
    scipy.io.mmwrite(tmp_path / "A.mtx", sparse.coo_array(A))
    assert (
        matrix(tmp_path / "A.npy") == matrix(tmp_path / "A.mtx") == matrix(tmp_path / "A.mat", variable="A") == EXPECTED
    )
    banner = "%%MatrixMarket matrix coordinate real general\n"
    assert matrix(write("B.mtx", banner + "1 1 1\n1 1 0.33333333333333333333"))[0] == Fraction(10**20 // 3, 10**20)
    for name, content in {
        "B.mtx": banner + "1 1 1\n1 1 0,5",
        "C.mtx": banner + f"{10**12} 9 1\n1 1 1",
        "B.mat": "no",
    }.items():
        with pytest.raises(bvm.BvmError, match=name):
            bvm.read_array(write(name, content))


def test_a_pickle_is_never_loaded(tmp_path, write):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    np.save(tmp_path / "A.npy", np.array([Trap()]), allow_pickle=True)
    for path in (tmp_path / "A.npy", write("B.npy", pickle.dumps(Trap()))):
        with pytest.raises(bvm.FileError, match="pickled"):
            bvm.read_array(path)
    assert not (tmp_path / "sprung").exists()


def test_a_problem_file_is_read_exactly(write):
    write("A.csv", "a;b\n1;1")
    d = bvm.load(
        write("p.toml", "\ufeff" + PROBLEM.replace("[[1, 1]]", '"A.csv"').replace("0.2", "0.20000000000000000001"))
    )
    assert d.y_exact[0] == 1 + Fraction(1, 10**20)
    with pytest.raises(bvm.FileError, match="above the first"):
        bvm.load(write("p.toml", PROBLEM + "offset = 1"))


def test_counts_give_the_posteriors_summary(write, capsys):
    write("n.csv", "bin,n\nlow,4\nhigh,0")
    path = write("p.toml", 'A = "2 0; 0 1"\nnoise = "poisson"\ncounts = {file = "n.csv", column = "n"}')
    assert main(["derive", path, "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)["intervals"]
    assert np.allclose(found, [stats.gamma(5, scale=0.5).interval(0.95), stats.expon.interval(0.95)], rtol=1e-5)


def others():
    a, A = sympy.Symbol("a"), [[1, 2, 1]]
    yield bvm.derive(bvm.Model([[1, 1]], "poisson", bvm.GaussianPrior([a, 2])), [1, 0], at={a: 2})
    yield bvm.derive(bvm.Model(A, "poisson", "exp(x1) + x2^2 + x3^2"), [1, 1, 1])
    yield bvm.derive(bvm.Model(A, "poisson", bvm.LogCoshPrior(), offset=1, names=["a_1", "<b>", "c"]), [1, 1, 1])
    yield bvm.derive(
        bvm.Model(A, "gaussian", bvm.GaussianPrior([3, 1, 0]), domain=bvm.Box(0, [1, np.inf, 2])), [1, 1, 1]
    )
    yield bvm.derive(bvm.Model(A, bvm.BinomialNoise(link="logit"), bvm.GaussianPrior([3, 1, 0])), [0, 0, 0])
    yield derived(next(iter(CASES)), arithmetic="float")


def test_stored_results_check_again(write):
    for d in (*map(derived, list(CASES)[::4]), *others()):
        assert bvm.check_file(write("d.json", json.dumps(d.to_json()))).limit.dims == d.limit.dims


def test_a_changed_result_fails_and_nothing_is_overwritten(write, tmp_path, capsys):
    command = ["derive", write("p.toml", PROBLEM), "-o", str(tmp_path / "d.json")]
    assert main(command) == 0 and main(["check", command[-1]]) == 0
    text = (tmp_path / "d.json").read_text()
    assert main(command) == 2 and (tmp_path / "d.json").read_text() == text
    for part, key, value in (
        ("certificate", "support", []),
        ("certificate", "x_star", [0, 1]),
        ("conclusions", "dims", [2, 0, 0, 0]),
    ):
        stored = json.loads(text)
        stored[part][key] = value
        assert main(["check", write("e.json", json.dumps(stored))]) == 1
    assert main(["check", write("e.json", text[:-9])]) == 2 and "Traceback" not in capsys.readouterr().err


def test_a_failed_write_leaves_nothing(tmp_path):
    from bvmsym.inputs.files.saving import save

    def failing(path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    with pytest.raises(bvm.FileError, match="No space"):
        save(tmp_path / "out.txt", failing, force=False)
    assert list(tmp_path.iterdir()) == []


VALUES = """[] | [[]] | {} | true | -1 | 0 | 0.5 | 1e999999999 | nan | inf | "" | "9^9^9^9" | "x1^2 + x2^2" | [1, 2]
| [[1, 2], [3]] | [[1, 0], [0, 1]] | ["a", 1] | 2027-01-01 | "none.csv" | {file = 3} | {kind = "box"} | {a = 1}
| "poisson" | "float" | "__import__(1)" | [[[1]]] | {kind = "log-cosh", edges = 3} | {kind = "markov", shape = "a"}
| {kind = "binomial", link = 2} | {g = 1} | {x0 = {a = 1}} | [{}]"""


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_problem_files_never_give_a_traceback(write, seed, capsys):
    rng = random.Random(seed)
    for _ in range(120):
        given = {"A": "[[1, 1]]", "noise": '"poisson"', "prior": "{x0 = [1, 2]}"}
        given |= {"x_true": "[1, 0]"} if seed else {"counts": "[3]", "gamma": "1"}
        more = ["at", "arithmetic", "digits", "tolerance"] if seed else ["exposure", "seed", "sigma"]
        given[rng.choice([*given, "offset", "domain", "names", *more])] = rng.choice(VALUES.split("|"))
        text = "\n".join(f"{key} = {value}" for key, value in given.items())
        assert main(["derive", write("p.toml", text)]) in (0, 2), text


def test_fuzzed_tables_never_give_a_traceback(write):
    rng = random.Random(0)
    pieces = [*'0123,,;;\t \n\n\n."-ex#', "1,5", "NA", "\x00", "sep=", "²", "٣"]
    for _ in range(1500):
        try:
            assert bvm.read_array(write("A.csv", "".join(rng.choices(pieces, k=rng.randrange(14))))).ndim == 2
        except bvm.BvmError as error:
            assert "cannot be read" not in str(error)


def test_fuzzed_expressions_parse_or_are_refused():
    rng = random.Random(0)
    pieces = [
        *"0129+-*/^^(()). ,x_e",
        "x1",
        "**",
        "99",
        "pi",
        "sqrt(",
        "exp(",
        "log(",
        "cosh(",
        "tan(",
        "1e9",
        "__",
        "'",
    ]
    for _ in range(4000):
        with suppress(bvm.BvmError):
            assert isinstance(parse("".join(rng.choices(pieces, k=rng.randrange(1, 12)))), fmpq | sympy.Expr)


def test_force_replaces_only_an_ordinary_file_that_is_not_the_input(write, tmp_path, capsys):
    problem, target = write("p.toml", PROBLEM), write("old.txt", "old")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(target)
    for name in ("pipe", "p.toml", "out.pdf"):
        assert main(["derive", problem, "-o", str(tmp_path / name), "--force"]) == 2
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "p.toml").read_text() == PROBLEM
    assert main(["derive", problem, "-o", str(tmp_path / "link"), "--force"]) == 0
    assert main(["derive", problem, "-o", "-"]) == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "old.txt").read_text() == capsys.readouterr().out
