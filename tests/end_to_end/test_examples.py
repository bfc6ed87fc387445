"""Runs the commands of each worked example as they are written, in one shell for each page."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = sorted(path.parent.name for path in ROOT.glob("models/*/README.md"))

# Data that the project does not include. It is looked for in $KILOCHAIN_DATA.
OUTSIDE = ["invest2.dat", "electricity.txt.gz", "electricity_35_days.txt"]


def blocks_of(page):
    """Its shell blocks, but for downloads."""
    text = (ROOT / "models" / page / "README.md").read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    return [block for block in blocks if not block.startswith("curl ")]


def needs(block):
    return {name for name in OUTSIDE if name in block}


def cases():
    """A page runs with the project's own data, and again with each outside file that it names."""
    for page in PAGES:
        if any(not needs(block) for block in blocks_of(page)):
            yield page, None
        yield from ((page, name) for name in OUTSIDE if name in "".join(blocks_of(page)))


@pytest.mark.parametrize(("page", "outside"), list(cases()))
def test_the_commands_run_as_written(kilochain, tmp_path, page, outside):
    if outside:
        path = Path(os.environ.get("KILOCHAIN_DATA", tmp_path)) / outside
        if not path.exists():
            pytest.skip(f"there is no {outside} in $KILOCHAIN_DATA")
        (tmp_path / outside).symlink_to(path.resolve())
    (tmp_path / "models").symlink_to(ROOT / "models")
    (tmp_path / "build").symlink_to(Path(kilochain.program).parent)
    script = "".join(block for block in blocks_of(page) if needs(block) <= {outside})

    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, done.stderr
    outputs = re.findall(r"--(?:output|report) (\S+)", script)
    assert any(name.endswith((".html", ".svg")) for name in outputs)
    assert all((tmp_path / name).exists() for name in outputs)


@pytest.mark.parametrize("page", PAGES)
def test_each_picture_is_one_that_the_page_makes(page):
    text = (ROOT / "models" / page / "README.md").read_text()
    pictures = re.findall(r"!\[.*\]\((.*)\)", text)
    assert pictures
    for picture in pictures:
        assert (ROOT / "models" / page / picture).is_file()
        assert re.search(f"--(output|report) {Path(picture).name}", text)
