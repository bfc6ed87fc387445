"""Writes the values into the given files of cases, from CmdStan or mpmath. See README.md.

It also lists the cases where CmdStan disagrees with mpmath, or accepts what should be rejected.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import mpmath
from references import NAMES

mpmath.mp.dps = 400


@dataclass
class Case:
    expression: str
    point: list[float]
    fields: list[str]  # Of its line, which shares this list.


def cases_in(lines):
    expression = ""
    for fields in lines:
        if len(fields) > 1:
            expression = fields[0] or expression
            yield Case(expression, [float(word) for word in fields[1].split()], fields)


def program_of(sizes):
    """The program of cases_test.cc, for a dictionary from expressions to the sizes of x."""
    transforms = model = ""
    for k, (expression, size) in enumerate(sizes.items()):
        opening = f"if (which == {k}) {{ vector[{size}] x = point[1:{size}];"
        if "_jacobian(" in expression:
            transforms += f"{opening} transformed_sum += {expression}; }}\n"
        else:
            model += f"{opening} target += {expression}; }}\n"
    return f"""functions {{\n{Path(__file__).with_name("functions.stan").read_text()}}}
parameters {{ real which; vector[{max(sizes.values())}] point; }}
transformed parameters {{ real transformed_sum = 0;\n{transforms}}}
model {{ target += transformed_sum;\n{model}}}\n"""


def from_cmdstan(program, parameters):
    """The log density, or None if CmdStan rejects the point."""
    given, output = program.with_name("point.json"), program.with_name("output.csv")
    given.write_text(json.dumps({"params_r": parameters}))
    arguments = ["log_prob", f"unconstrained_params={given}", "output", f"file={output}"]
    if subprocess.run([program, *arguments, "sig_figs=17"], capture_output=True).returncode:
        return None
    return float(output.read_text().splitlines()[-1].split(",")[0])


def value_of(case, stan_value):
    if case.fields[2].startswith("rejects"):
        if stan_value is not None:
            print(f"{case.expression} at {case.point}: CmdStan accepts it, with {stan_value}")
        return case.fields[2]
    for field in case.fields[3:]:
        if field.startswith("mpmath "):
            names = NAMES | {"x": [None, *map(mpmath.mpf, case.point)]}
            value = float(eval(field.removeprefix("mpmath "), names))
            if stan_value is None or not math.isclose(value, stan_value, rel_tol=1e-10):
                print(f"{case.expression} at {case.point}: {value}, but CmdStan has {stan_value}")
            return f"{value:.15g}"
    if stan_value is None:
        print(f"{case.expression} at {case.point}: NOT RECORDED, as CmdStan rejects it")
        return "?"
    return f"{stan_value:.15g}"


def split(line):
    return [line] if line.startswith("#") else [field.strip() for field in line.split(";")]


def main():
    files = {
        path: list(map(split, path.read_text().splitlines())) for path in map(Path, sys.argv[1:])
    }
    cases = [case for lines in files.values() for case in cases_in(lines)]
    sizes = {case.expression: len(case.point) for case in cases}
    # The build is kept, so that new points need no new one.
    program = Path(tempfile.gettempdir(), "kilochain-record", next(iter(files)).stem, "cases")
    source, text = program.with_suffix(".stan"), program_of(sizes)
    text = text.replace("fabs(", "abs(")  # Older programs call it, but Stan has dropped it.
    if not source.exists() or source.read_text() != text:
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
    # CPPFLAGS comes last, so an -O2 from the environment would take many minutes despite O=0.
    os.environ["CPPFLAGS"] = os.environ.get("CPPFLAGS", "") + " -U_FORTIFY_SOURCE -O0"
    subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], "O=0", program], check=True)
    for case in cases:
        padding = [0] * (max(sizes.values()) - len(case.point))
        parameters = [list(sizes).index(case.expression), *case.point, *padding]
        case.fields[2] = value_of(case, from_cmdstan(program, parameters))
    for path, lines in files.items():
        path.write_text("".join(" ; ".join(fields) + "\n" for fields in lines))


if __name__ == "__main__":
    main()
