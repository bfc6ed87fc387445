"""Each limit in docs/formats.md gives its refusal within a gigabyte and ten seconds of CPU time."""

import gzip
import json
import math
import shutil
import struct

import pytest
from conftest import ROOT, Kilochain

PARAMETER = "parameters { real a; }"
BACKTEST = ["forecast", "backtest", "--horizon", 1, "--preset", "seasonal-naive", "--season", 1]


def capped(memory_bytes=10**9):
    program = Kilochain()
    program.on_cuda = False  # A GPU's driver maps more than the cap.
    program.prefix = ["prlimit", f"--as={memory_bytes}", "--cpu=10", "env", "OMP_NUM_THREADS=1"]
    return program


@pytest.fixture
def refusal(tmp_path):
    """Saves a file, and gives the message with which a command refuses it as its last word."""

    def run(name, contents, *words):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return capped().error(*words, name, cwd=tmp_path)

    return run


def numbered(pattern, count):
    return "".join(pattern.format(i=i, next=i + 1) for i in range(count))


def model(statements):
    return f"{PARAMETER} model {{ {statements} }}"


def chain_of_calls(body, count):
    """Each function's body calls the one before it, which is f{i}."""
    functions = numbered("real f{next}(real x) {{ return " + body + "; }}", count)
    first = "real f0(real x) { return x; }"
    return f"functions {{ {first} {functions} }}" + model(f"target += f{count}(a);")


PROGRAMS = {
    "brackets": (lambda: model("target += " + "(" * 10**5), "nested more than 2500"),
    "blocks": (lambda: model("{" * 10**5), "nested more than 2500"),
    "bytes": (lambda: " " * 9 * 10**6, "limit of 8 MB"),
    "tokens": (lambda: model(";" * 8 * 10**6), "at most 1000000 tokens"),
    "include cycle": (lambda: "#include model.stan", "includes itself"),
    "doubling calls": (lambda: chain_of_calls("f{i}(x) + f{i}(x + {i})", 60), "operations"),
    "calls that build nothing": (lambda: chain_of_calls("f{i}(f{i}(x))", 60), "operations"),
    "deep calls": (lambda: chain_of_calls("f{i}(x) + 1", 40000), "nests more than 5000"),
    "deep bodies": (lambda: chain_of_calls("-" * 2000 + "f{i}(x)", 100), "nests more than 5000"),
    "early exits": (
        lambda: model("for (n in 1:2) {" + numbered("if (a > {i}) continue;", 10**5) + "}"),
        "nests more than 5000",
    ),
    "while loops": (lambda: model("while (a > 0) " * 300 + ";"), "at most 20 deep"),
    "variables": (lambda: model(numbered("real v{i};", 10**5)), "at most 10000 variables"),
    "parameters": (lambda: "parameters { cov_matrix[40000] a; }", "at most 100000000 parameters"),
    "elements": (lambda: "parameters { matrix[2000000000, 2000000000] a; }", "4e+18 elements"),
    "memory": (lambda: "transformed data { vector[2000000000] x; }", "out of memory"),
}


@pytest.mark.parametrize("case", PROGRAMS)
def test_a_program(refusal, case):
    source, message = PROGRAMS[case]
    assert message in refusal("model.stan", source(), "sample")


def test_includes_that_double(refusal, tmp_path):
    for i in range(40):
        (tmp_path / f"{i}.stan").write_text(f"#include {i + 1}.stan\n" * 2)
    (tmp_path / "40.stan").write_text("")
    assert "at most 1000 files" in refusal("model.stan", "#include 0.stan", "sample")


@pytest.fixture
def sample_with_data(tmp_path):
    (tmp_path / "model.stan").write_text("data { int N; vector[N] x; }")
    return ["sample", "model.stan", "--data"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"N": ' + "[" * 10**5, "nest more than 64"),
        ('{"other": ' + '{"a": ' * 10**5, "nesting too deep"),
        ('{"N": 2000000000, "x": [1]}', "declared of size 2000000000"),
    ],
    ids=["lists", "objects", "size"],
)
def test_json_data(refusal, sample_with_data, text, message):
    assert message in refusal("data.json", text, *sample_with_data)


def test_gzip_bombs(refusal, sample_with_data):
    def bomb(start, unit):
        return gzip.compress(start) + gzip.compress(unit * (2**22 // len(unit))) * 1000

    for message in [
        refusal("a.json.gz", bomb(b'{"x": [', b"0,"), *sample_with_data),
        refusal("a.csv.gz", bomb(b"", b"1000\n"), "mixture"),
        refusal("a.jsonl.gz", bomb(b'{"target": [', b"0,"), *BACKTEST),
        refusal("a.tsf.gz", bomb(b"@data\n", b"0,"), *BACKTEST),
    ]:
        assert "unpacks to more than 250 times" in message


def test_a_long_row(refusal):
    assert "a.csv:2: this line is longer than 16 MiB" in refusal(
        "a.csv", "y\n" + "1" * 2 * 10**7, "mixture"
    )
    assert "a.csv:2: this row is longer than 16 MiB" in refusal(
        "a.csv", 'y\n"' + ("1" * 1000 + "\n") * 20000, "mixture"
    )


def test_missing_values_that_outgrow_their_file(refusal):
    row = "1," * 10**4 + "1\n"
    empty_rows = row * 20 + ",\n" * 10**5 + row
    assert "leaves out more than 100 values" in refusal("a.csv", empty_rows, *BACKTEST)
    gaps = "id,t,y\n" + numbered("a{i},1,1\na{i},2,1\na{i},3,1\na{i},9999,1\n", 30000)
    assert "leaves out more than 100 values" in refusal("a.csv", gaps, *BACKTEST)


LARGE_INPUTS = {
    "table": ("a.csv", lambda: "1\n" * 10**7, ["mixture"]),
    "row": ("a.csv", lambda: "," * 10**7 + "1", ["mixture"]),
    "times": ("a.csv", lambda: "t,y\n" + "1,1\n" * 10**7, BACKTEST),
    "series": ("a.tsf", lambda: "@data\n" + "1,2\n" * 10**6, BACKTEST),
    "metrics": ("a.tsf", lambda: "@data\n" + "1,2\n" * 10**5, BACKTEST),
    "json": ("a.json", lambda: '{"x": [' + "0," * 10**7, ["logp", "model.stan", "--data"]),
    "tokens": ("a.stan", lambda: model(";" * 900000), ["logp"]),
    "inlining": ("a.stan", lambda: chain_of_calls("f{i}(x) + f{i}(x + {i})", 16), ["logp"]),
    "summary": (
        "a.csv",
        lambda: "accept_stat__" + numbered(",x.{next}", 60000) + "\n1" + ",1" * 60000 + "\n",
        ["summary"],
    ),
}


@pytest.mark.parametrize("case", LARGE_INPUTS)
def test_the_library_itself_reports_a_lack_of_memory(tmp_path, case):
    """The program's own message for an allocation that fails would be an abort in Python or C."""
    name, contents, words = LARGE_INPUTS[case]
    (tmp_path / "model.stan").write_text(PARAMETER)
    (tmp_path / name).write_text(contents())
    assert "out of memory for" in capped(9 * 10**7).error(*words, name, cwd=tmp_path)


def test_openblas_is_not_left_to_wait_for_memory(tmp_path):
    (tmp_path / "a.csv").write_text(numbered("{i}\n", 50))
    words = ["forecast", "backtest", "a.csv", "--horizon", 1, "--season", 1]
    assert "OpenBLAS" in capped(15 * 10**7).error(*words, cwd=tmp_path)


def test_the_header_of_a_forecaster(refusal, tmp_path):
    def predict(header, length=None):
        (tmp_path / "model").write_bytes(struct.pack("<Q", length or len(header)) + header)
        return refusal("a.csv", "1\n2\n", "forecast", "predict", "model")

    saved = (ROOT / "tests/forecast/fixtures/version1.safetensors").read_bytes()
    header = saved[8 : 8 + struct.unpack_from("<Q", saved)[0]]
    assert "not a safetensors file" in predict(header, 2**62)
    assert "more than 1 MiB" in predict(b'{"a": [' + b"0," * 10**7 + b"0]}")
    assert "lacks most" in predict(header.replace(b'"widths":"4"', b'"widths":"16000,16000"'))


@pytest.mark.parametrize("change", [{"draws": 2**31 - 1}, {"chains": 10**6, "draws": 1000}])
def test_the_shape_of_a_fit(tmp_path, change):
    fit = shutil.copytree(ROOT / "tests/formats/fixtures/version1.zarr", tmp_path / "fit.zarr")
    root = json.loads((fit / "zarr.json").read_text())
    record = json.loads(root["attributes"]["kilochain_fit"])
    root["attributes"]["kilochain_fit"] = json.dumps(record | change)
    (fit / "zarr.json").write_text(json.dumps(root))
    assert "does not have the shape" in capped().error("summary", fit)


def test_a_loop_too_long_for_the_compilers_tables_is_computed_in_full(tmp_path):
    """The root has six values, but no table can hold where each run of the inner loop begins."""
    loops = "for (i in 1:17000000) for (k in 1:(i < 4 ? i : 0)) target += a * sqrt(k + i);"
    (tmp_path / "model.stan").write_text(model(loops))
    result = Kilochain().json("logp", tmp_path / "model.stan", "--at", 1, "--device", "cpu")
    assert result["lp"] == pytest.approx(sum(n**0.5 for n in [2, 3, 4, 4, 5, 6]), rel=1e-14)


@pytest.mark.parametrize(
    ("count", "words", "complaint"),
    [
        (3 * 10**6, ["logp", "--at", 1], "numbers of workspace"),
        (10**5, ["logp", "--at", 1], "the model needs"),
        (10**5, ["sample"], "chains need"),
    ],
)
def test_a_loop_whose_tape_cannot_fit_is_named(refusal, count, words, complaint):
    loops = f"real s = a;\nfor (n in 1:2)\n  while (s < 1) for (i in 1:{count}) s = sin(s) * a;"
    message = refusal("model.stan", model(loops + "target += s;"), *words)
    assert complaint in message and "model.stan:3:3: the gradient needs room" in message


def test_a_program_of_many_statements_does_not_stall_the_c_compiler(tmp_path):
    """In one piece, its gradient would take the C compiler more than the cap on time."""
    slopes = [i / 500 for i in range(500)]
    statements = "".join(f"1 ~ bernoulli_logit(a * {slope} + 1);" for slope in slopes)
    (tmp_path / "model.stan").write_text(model(statements))
    result = capped().json("logp", tmp_path / "model.stan", "--at", -2, "--device", "cpu")
    chances = [1 / (1 + math.exp(2 * slope - 1)) for slope in slopes]
    assert result["lp"] == pytest.approx(sum(map(math.log, chances)), rel=1e-13)
    slope = sum(slope * (1 - chance) for slope, chance in zip(slopes, chances, strict=True))
    assert result["gradient"] == pytest.approx([slope], rel=1e-13)
