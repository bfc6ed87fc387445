"""How often each line of a generated gradient runs, and the float64 instructions that it needs.

Every doubt is settled downwards, so that the total is a floor: a branch, and a loop whose count is
not a constant, cost nothing, and a multiplication that only feeds a sum is fused with it.
"""

import re
from collections import Counter
from dataclasses import dataclass

# In the shortest usual path of CUDA 13.0's code for sm_90. Any other function counts as one.
FUNCTIONS = {"exp": 15, "expm1": 19, "log": 26, "log1p": 21, "sqrt": 8}
DIVISION = 5
CHUNK_ROWS = 48


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    runs: float
    is_in_loop: bool


def generated_lines(program: str) -> list[tuple[int, str]]:
    """Without the headers that were pasted in."""
    lines = []
    for start, text in re.findall(
        r'^#line (\d+) "generated\.c"\n((?:(?!#line).*\n)*)', program, re.M
    ):
        lines += list(enumerate(text.splitlines(), int(start)))
    return lines


def repeats(text: str, definitions: dict[str, str]) -> float:
    """Of the block that the line opens."""
    if loop := re.match(r"(?:FOR_TEAM \(\w+,|for \(.* <) (\d+)[;)]", text):
        return int(loop[1])
    condition = re.match(r"if \((v\d+)\)", text)
    test = definitions.get(condition[1], "") if condition else ""
    if chunks := re.fullmatch(r"(v\d+) < (\d+)", test):
        return int(chunks[2]) / CHUNK_ROWS * (definitions.get(chunks[1]) == "chunk.first_row")
    return test == "team_rank() == 0"


def count_runs(program: str) -> list[Line]:
    lines, blocks = [], [(1.0, False)]
    definitions: dict[str, str] = {}
    for number, indented in generated_lines(program):
        text = indented.strip()
        if text.startswith("}") and len(blocks) > 1:
            blocks.pop()
        runs, is_in_loop = blocks[-1]
        lines.append(Line(number, text, runs, is_in_loop))
        definitions.update(re.findall(r"^const \w+ (v\d+) = (.*);", text))
        if text.endswith("{") and not text.startswith("DEVICE"):
            is_loop = text.lower().startswith("for")
            blocks.append((runs * repeats(text, definitions), is_in_loop or is_loop))
    return lines


def float64_instructions(lines: list[Line]) -> float:
    uses = Counter(name for line in lines for name in re.findall(r"\bv\d+\b", line.text))
    total = 0.0
    fusible: dict[str, float] = {}  # Products with one use, and how often they are computed.
    for line in lines:
        statement = re.fullmatch(
            r"(?:const real (v\d+)|(?!const|real|double|int).+?) = (.*);", line.text
        )
        if not statement:
            continue
        name, value = statement[1], re.sub(r"\[.*?\]", "", statement[2])
        terms = [term for term in re.findall(r"\bv\d+\b", value) if term in fusible]
        if re.fullmatch(r"-v\d+", value) and terms and uses[name] == 2:
            fusible[name] = fusible[terms[0]]
        elif call := re.match(r"(?:call_)?lane_(\w+)\(", value):
            total += line.runs * FUNCTIONS.get(call[1], 1)
        elif " / " in value:
            total += line.runs * DIVISION
        elif " * " in value:
            total += line.runs
            fusible |= {name: line.runs} if uses[name] == 2 else {}
        elif re.search(" [-+] ", value) and not (terms and fusible[terms[0]] == line.runs):
            total += line.runs
    return total
