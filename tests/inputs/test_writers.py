"""Files as NumPy, SciPy, the csv module, R, pandas and spreadsheets write them."""

import csv
import io
from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import sympy
from scipy import sparse

import bvmsym as bvm

MEANT = sympy.Matrix([["1/10", "1/3", "2401/2"], ["3/10", "1", "7203/2"], ["-2/7", "0", "1/1000000000"]])
FLOATS = np.array(MEANT, float)


def read(path, text=None, **options):
    if text is not None:
        path.write_text(text, encoding="utf-8", newline="")
    return bvm.Model(bvm.read_array(path, **options), "gaussian").A


@pytest.mark.parametrize("digits", ["%.18e", "%.17g", "%s", "%.15g", "%25.16E"])
def test_a_floats_printout_is_that_float(tmp_path, digits):
    np.savetxt(tmp_path / "A.txt", FLOATS, fmt=digits, header="on off rate")
    assert read(tmp_path / "A.txt") == MEANT
    assert read(tmp_path / "A.txt", column="Off") == MEANT[:, 1].T


def test_a_rank_that_a_printouts_rounding_decides_is_refused(tmp_path):
    np.savetxt(tmp_path / "A.txt", np.outer([1, 3], np.sqrt([2, 3])), fmt="%.15g")
    with pytest.raises(bvm.RoundingError):
        bvm.derive(bvm.Model(bvm.read_array(tmp_path / "A.txt"), "gaussian", bvm.GaussianPrior([1, 1])), [1, 1])


def test_long_decimals_that_no_float_prints_stay_exact(tmp_path):
    texts = ["1.0000000000000001", "0.10000000000000000001", "9007199254740993"]
    assert list(read(tmp_path / "A.csv", ",".join(texts))) == list(map(Fraction, texts))


def test_a_problem_file_reads_floats_as_a_table_does(tmp_path):
    (tmp_path / "p.toml").write_text(
        f'A = {FLOATS[:2].tolist()}\nnoise = "gaussian"\nx_true = [1, 1, 1]\nprior.x0 = "1 1 1"'
    )
    assert bvm.load(tmp_path / "p.toml").model.A == MEANT[:2, :]


@pytest.mark.parametrize("seed", range(4))
def test_tables_in_every_dialect_with_awkward_words(tmp_path, seed):
    rng = np.random.default_rng(seed)
    words = ["counts\n(on)", "a, b", 'the "x"', "left; right", "rate\n# 2", "ray 7", "énergie", "x|y"]
    for _ in range(100):
        whole = rng.integers(-2000, 2000, (rng.integers(2, 5), rng.integers(2, 5))) * 2 + 1
        scale, delimiter, mark = rng.choice([1, 4]), rng.choice([*",;\t| "]), rng.choice([*".,"])
        rows = [[f"{entry / scale:g}".replace(".", mark) for entry in row] for row in whole]
        names = rng.permutation(words).tolist()
        if rng.random() < 0.7:
            rows.insert(0, names[: whole.shape[1]])
            if rng.random() < 0.5:
                rows = [[label, *row] for label, row in zip(["", *names[::-1]], rows, strict=False)]
        quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
        csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=int(quoting), lineterminator=ending).writerows(
            rows
        )
        assert read(tmp_path / "A.csv", text.getvalue()) == sympy.Matrix(whole) / scale, text.getvalue()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ('"counts\n(on)","counts\n(off)"\n14,2\n3,1', [[14, 2], [3, 1]]),
        ('"x"\n0,5\n7,25', [[0.5], [7.25]]),
        ('"x"\n"1",5\n"2",7', [[5], [7]]),
        ("counts\n1,05\n7", [[1.05], [7]]),
        ("Response matrix\n\n1,1\n0,1", [[1, 1], [0, 1]]),
        ("Response matrix\n1 0 0\n1 1 0", [[1, 0, 0], [1, 1, 0]]),
        ("V1\tV2\n1\t5\t6\n2\t7\t8", [[5, 6], [7, 8]]),
        ('"a" "b"\n"9" 5 6\n"4" 7 8', [[5, 6], [7, 8]]),
        ("   0  1\n0  5  6\n1  7  8", [[5, 6], [7, 8]]),
        (",10,20\nlow,5,6\nhigh,7,8", [[5, 6], [7, 8]]),
        ("id,a\n101,5\n205,7", [[5], [7]]),
        ("day,n\n2024-01-15,5\n16 Jan 2024,7", [[5], [7]]),
        ("x,treated\n0.5,True\n2,FALSE", [[0.5, 1], [2, 0]]),
        ("n,note\n5,\n7,checked twice", [[5], [7]]),
        ("channel,on\n,keV\n4,5\n6,7", [[4, 5], [6, 7]]),
        ("ray 1\t5\t6\nray 2\t7\t8", [[5, 6], [7, 8]]),
        ("1\t\t2\n100\t3", [[1, 2], [100, 3]]),
        ("a;1,5\nb;2,5", [[1.5], [2.5]]),
        ("1\u202f200,5;2\n3;1'000", [[1200.5, 2], [3, 1000]]),
        ("1.5D+02 2 # a remark\n3 4", [[150, 2], [3, 4]]),
        ("Title,,\n,,\n,5,6\n,7,8\n,,", [[5, 6], [7, 8]]),
    ],
)
def test_what_the_writer_meant(tmp_path, text, meant):
    assert np.array(read(tmp_path / "A.csv", text), float).tolist() == meant


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('n\n5.0\n""\n7.0\n', "line 3"),
        ('n\n5.0\n7.0\n""\n', "line 4"),
        ('""\n5.0\n7.0\n', "line 1"),
        ("a,b\n5,1\n,\n7,2\n", "line 3"),
        ("a,b\n,\n7,2\n", "line 2"),
        ("5\t1\n\t\n7\t2\n", "line 2"),
        ("1\t\t2\n\t3\t4", "line 1"),
        (",a,b\nleft,,\nright,7,2\n", "line 2"),
        ("left,NA,NA\nright,7,2\n", "line 1"),
        ("mass\n14kg\n3\n4", "14kg"),
        ("a;1,5\nb;2;2,5", "Line 1 has 2"),
        ('1,2,"a note\n3,4,x', "never closed"),
        ("3-1,2\n4,5", "'3-1'"),
        ("0\n5.0\n7.5", "may be a header"),
        ("a,b,Total\n1,2,3\n4,5,9", "Total"),
        ("counts\n0,5\n7,25", r"commas, it is 2 × 2 and starts with \(0, 5\), or .* 2 × 1 and starts with \(0.5\)"),
        ("counts\n1,234\n2,567", "thousands"),
        ("a b\n9 5 6\n4 7 8", "title, or else a header"),
        ("1 200\t3\n4 500\t6", "one number or two"),
    ],
)
def test_no_value_is_lost_or_guessed(tmp_path, text, words):
    with pytest.raises(bvm.FileError, match=words):
        read(tmp_path / "A.csv", text)


def test_the_cures_work(tmp_path):
    path = tmp_path / "A.csv"
    assert read(path, "counts\n0,5\n7,25", delimiter=",").shape == (2, 2)
    assert (
        list(read(path, delimiter=";"))
        == list(read(path, "0,5\n7,25", decimal=","))
        == [Fraction(1, 2), Fraction(29, 4)]
    )
    assert read(path, "a b\n9 5 6\n4 7 8", header=True).cols == read(path, skip=1).cols - 1 == 2
    assert [list(read(path, "ON,On,off\n1,2,3", column=name)) for name in ("On", "OFF")] == [[2], [3]]
    with pytest.raises(bvm.FileError, match="no single column"):
        read(path, column="on")


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("sign", [0, 1, -1])
def test_matrix_market_from_scipy(tmp_path, form, sign):
    lower = MEANT.lower_triangular(-1)
    for meant in (lower + sign * lower.T + (1 + sign) * sympy.eye(3), 70 * (lower + sign * lower.T)):
        scipy.io.mmwrite(tmp_path / "A.mtx", form(np.array(meant, int if meant[1, 0].is_Integer else float)))
        assert read(tmp_path / "A.mtx") == meant
    large = sparse.random_array((500, 500), density=0.002, rng=0)
    large = large + sign * large.T
    scipy.io.mmwrite(tmp_path / "A.mtx", large, symmetry=["general", "symmetric", "skew-symmetric"][sign])
    assert abs(bvm.read_array(tmp_path / "A.mtx") - large).max() == 0


def test_matrix_market_from_fortran(tmp_path):
    text = "%%MatrixMarket matrix array real general\n2 2\n+3.0\n1.5D+02\n0.1\n0.10000000000000000001\n"
    assert list(read(tmp_path / "A.mtx", text).T) == [3, 150, Fraction(1, 10), Fraction("0.10000000000000000001")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("array real symmetric\n2 2\n1\n2", "2 lines of entries, and its size line calls for 3"),
        ("array real symmetric\n2 2\n1\n2\n2\n3", "4 lines"),
        ("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5", "mirror image"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 5", "diagonal"),
        ("coordinate real symmetric\n2 3 1\n1 1 5", "not square"),
        ("coordinate real general\n2 2 1\n0 1 5", "counted from 1"),
        ("coordinate integer general\n2 2 1\n1 1 5.5", "Line 3"),
        ("coordinate complex general\n2 2 1\n1 1 5 1", "real matrix"),
    ],
)
def test_matrix_market_that_breaks_its_own_header(tmp_path, text, words):
    with pytest.raises(bvm.FileError, match=words):
        read(tmp_path / "A.mtx", f"%%MatrixMarket matrix {text}")


def test_archives(tmp_path):
    for form in ("csr", "csc", "coo", "dia", "bsr"):
        sparse.save_npz(tmp_path / "A.npz", sparse.coo_array(FLOATS).asformat(form))
        assert read(tmp_path / "A.npz") == MEANT
    np.savez(tmp_path / "A.npz", A=FLOATS, notes=np.array([None]))
    assert read(tmp_path / "A.npz", variable="A") == MEANT
    np.savez(tmp_path / "B.npz", format="csr", shape=[1, 1], data=[1.0], indices=[99], indptr=[0, 1])
    for name, variable, words in (("A", None, "A, notes"), ("A", "notes", "pickled"), ("B", None, "damaged")):
        with pytest.raises(bvm.FileError, match=words):
            bvm.read_array(tmp_path / f"{name}.npz", variable=variable)


def test_a_large_sparse_logical_matrix(tmp_path):
    scipy.io.savemat(tmp_path / "A.mat", {"A": sparse.eye_array(20_000, dtype=bool, format="csc")})
    assert bvm.read_array(tmp_path / "A.mat").diagonal().sum() == 20_000


@pytest.mark.parametrize(
    "text",
    [
        *(f"1,{cell}\n2,{cell}" for cell in ("Infinity", "∞", "***", "=A1", "np.float64(2.0)")),
        *(f"n\n1\n{cell}\n3" for cell in ("#NV", "#N/D", "#¡DIV/0!", "######")),
        "1,a,0\n0,a,1",
        "name,a,b\n#1,1,2\n#2,3,4\nfoo,5,6",
        "name,a\n% yield,2\nfoo,4\nbar,5",
        "name,a\nfoo,4\nbar,5\nTotal counts,9",
    ],
)
def test_a_cell_that_stands_for_a_value_is_never_passed_over(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    with pytest.raises(bvm.FileError, match=r"(?i)line \d|column \d"):
        bvm.read_array(tmp_path / "t.csv")


def test_typeset_fractions_are_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("½,¼\n1,2½", encoding="utf-8")
    assert sympy.Matrix(bvm.read_array(tmp_path / "t.csv")) == sympy.Matrix([["1/2", "1/4"], [1, "5/2"]])


def test_an_archive_may_use_the_names_of_a_sparse_one(tmp_path):
    np.savez(tmp_path / "t.npz", data=np.eye(2), format=np.ones(2), shape=np.ones(2))
    assert np.array_equal(bvm.read_array(tmp_path / "t.npz", variable="data"), np.eye(2))
