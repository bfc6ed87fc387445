"""The command line itself: help, usage errors, streams, the printed summary and Ctrl-C."""

import math
import os
import pty
import re
import signal
import subprocess

import pytest

PROGRAM = """
parameters { real mu; real<lower=0> sigma; }
model { target += -0.5 * square(mu - 3) - 2 * sigma; }
generated quantities {
  real answer = 42;
  real tiny = 1e-9 * mu;
  real far = 1e6 + 0.01 * mu;
  matrix[2, 150] wide;
  for (i in 1:2) for (j in 1:150) wide[i, j] = i * mu + j;
}
"""
SHORT = ["--chains", 8, "--draws", 500, "--seed", 1]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.stan"
    path.write_text(PROGRAM)
    return path


def table_rows(text):
    return {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words}


def test_version(kilochain):
    assert re.fullmatch(r"kilochain \d+\.\d+\.\d+\n", kilochain.run("--version").stdout)


def test_every_command_has_help_that_fits(kilochain):
    commands = re.findall(r"^  (\w+)  ", kilochain.run("--help").stdout, re.MULTILINE)
    assert {"sample", "predict", "logp", "summary", "devices"} <= set(commands)
    for command in commands:
        text = kilochain.run(command, "--help").stdout
        assert text.startswith(f"Usage: kilochain {command} ")
        assert max(map(len, text.splitlines())) <= 100


def test_devices_lists_the_cpu_and_explains_a_missing_gpu(kilochain):
    cpu, cuda = kilochain.json("devices")["devices"]
    assert cpu["available"] and cpu["lanes"] >= 1
    assert cuda["available"] or cuda["reason"]
    assert cpu["name"] in kilochain.run("devices").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "choose a command"),
        ("smaple", "'smaple' is not a command"),
        ("sample", "MODEL.stan is missing"),
        ("predict MODEL", "FIT is missing"),
        ("sample MODEL extra", "unexpected argument 'extra'"),
        ("sample MODEL --chain 4", "unknown option --chain"),
        ("sample MODEL --chains 0", "--chains: '0' is not a whole number"),
        ("sample MODEL --chains 4x", "--chains: '4x' is not a whole number"),
        ("sample MODEL --draws 1.5", "--draws: '1.5' is not a whole number"),
        ("sample MODEL --warmup -1", "--warmup: '-1' is not a whole number"),
        ("sample MODEL --thin 4294967297", "--thin: '4294967297' is not a whole number"),
        ("sample MODEL --seed -1", "--seed: '-1' is not a whole number"),
        ("sample MODEL --device tpu", "auto|cpu|cuda"),
        ("sample MODEL --adapt-delta 0", "between 0 and 1"),
        ("sample MODEL --adapt-delta 0,9", "'0,9' is not a finite number"),
        ("sample MODEL --init nan", "'nan' is not a finite number"),
        ("sample MODEL --init -1", "init"),
        ("sample MODEL --max-depth 1000", "depth"),
        ("sample MODEL --quantiles 5,95", "from 0 to 1"),
        ("sample MODEL --labels player", "--data"),
        ("sample MODEL --output=", "--output: the value is empty"),
        ("logp MODEL --at 1", "2, not 1"),
    ],
)
def test_bad_usage_exits_with_2(kilochain, model, line, message):
    arguments = [model if word == "MODEL" else word for word in line.split()]
    assert message in kilochain.error(*arguments, status=2)


def test_bad_input_exits_with_1(kilochain, tmp_path):
    (tmp_path / "old.stan").write_text("data {\n  real y[3];\n}")
    message = kilochain.error("sample", "old.stan", "--json", cwd=tmp_path)
    assert "old.stan:2:9" in message and "array[3] real y" in message
    assert "absent.stan" in kilochain.error("logp", "absent.stan", cwd=tmp_path)
    assert "absent.zarr" in kilochain.error("summary", "absent.zarr", cwd=tmp_path)


def test_logp_includes_the_jacobian(kilochain, model):
    assert kilochain.json("logp", model) == {"lp": -6.5, "gradient": [3, -1]}
    found = kilochain.json("logp", model, "--at", "-1,0.5")
    assert found["lp"] == pytest.approx(-8 - 2 * math.exp(0.5) + 0.5, rel=1e-12)
    assert found["gradient"] == pytest.approx([4, 1 - 2 * math.exp(0.5)], rel=1e-12)
    assert table_rows(kilochain.run("logp", model).stdout)["gradient[2]"] == ["-1"]


def test_json_describes_the_run(kilochain, model):
    options = ["--chains", "010", "--draws", 300, "--thin", 3, "--quantiles", "0.975,0.025"]
    summary = kilochain.json("sample", model, *options, "--seed", 2**64 - 1)
    assert (summary["chains"], summary["draws"], summary["seed"]) == (10, 100, 2**64 - 1)
    assert summary["gradients"] > 10 * 300
    assert summary["seconds"].keys() == {"compile", "warmup", "sampling", "diagnostics", "total"}
    rows = {row["variable"]: row for row in summary["variables"]}
    assert rows["mu"]["q2.5"] == pytest.approx(3 - 1.96, abs=0.4)
    assert rows["mu"]["q97.5"] == pytest.approx(3 + 1.96, abs=0.4)
    assert rows["answer"]["constant"] and rows["answer"]["rhat"] is None
    assert "wide[2,150]" in rows


def test_the_reported_seed_repeats_the_run(kilochain, model):
    options = ["sample", model, "--chains", 4, "--draws", 20, "--variables", "mu"]
    first = kilochain.json(*options)
    assert kilochain.json(*options, "--seed", first["seed"])["variables"] == first["variables"]


def test_the_table_rounds_each_row_to_its_spread_and_ends_with_the_verdict(kilochain, model):
    done = kilochain.run("sample", model, *SHORT)
    rows = table_rows(done.stdout)
    assert re.fullmatch(r"(2\.9|3\.0)\d", rows["mu"][0])
    assert re.fullmatch(r"(2\.9|3\.0)\de-09", rows["tiny"][0])
    assert re.fullmatch(r"1000000\.0(29|30)\d", rows["far"][0])
    assert rows["answer"] == ["42", "constant"]
    assert done.stdout.splitlines()[-1].startswith("Converged")
    assert done.stderr == ""


def test_a_long_table_is_cut_short_unless_rows_are_asked_for(kilochain, model):
    def shown(*options):
        rows = table_rows(kilochain.run("sample", model, *SHORT, *options).stdout)
        return [name for name in rows if name.startswith(("wide", "mu", "sigma"))]

    assert 50 < len(shown()) <= 100
    assert len(shown("--all")) == 302
    assert shown("--variables", "wide[2,150],mu") == ["wide[2,150]", "mu"]
    assert "no sigam" in kilochain.run("sample", model, *SHORT, "--variables", "sigam").stderr


def test_warnings_go_to_standard_error(kilochain, model):
    done = kilochain.run("sample", model, "--chains", 2, "--draws", 20, "--seed", 1)
    assert done.stderr.startswith("warning: ")
    assert "Not converged" in done.stdout and "warning: " not in done.stdout


def test_output_is_replaced_only_on_request(kilochain, model, tmp_path):
    options = ["sample", model, "--chains", 4, "--draws", 10, "--output", tmp_path / "fit.zarr"]
    kilochain.run(*options, "--seed", 1)
    assert "overwrite" in kilochain.error(*options, "--seed", 2)
    assert kilochain.json("summary", tmp_path / "fit.zarr")["seed"] == 1
    kilochain.run(*options, "--seed", 3, "--overwrite")
    assert kilochain.json("summary", tmp_path / "fit.zarr")["seed"] == 3


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_stops_the_run(kilochain, model):
    command = kilochain.command("sample", model, "--warmup", 10**8)
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        try:
            shown = b""
            while not re.search(rb"\rwarm\S* +\[ +\] +0%", shown):
                shown += os.read(screen, 4096)
            run.send_signal(signal.SIGINT)
            while b"interrupted" not in shown:
                shown += os.read(screen, 4096)
            assert run.wait(timeout=60) == 130
            assert run.stdout.read() == b""
        finally:
            run.kill()
            os.close(screen)
    assert b"\r\x1b[Kkilochain: interrupted" in shown
