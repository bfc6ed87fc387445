"""The posteriors of a checkout of stan-dev/posteriordb."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.common.cmdstan import CACHE


@dataclass(frozen=True)
class Case:
    """A Stan program with its data, and perhaps reference draws."""

    name: str
    model: Path
    data: Path
    reference: Path | None = None

    def data_file(self) -> Path:
        """The data as plain JSON."""
        if self.data.suffix != ".zip":
            return self.data
        folder = CACHE / "data"
        if not (folder / self.data.stem).exists():
            with zipfile.ZipFile(self.data) as archive:
                archive.extract(self.data.stem, folder)
        return folder / self.data.stem

    def read_data(self) -> dict[str, Any]:
        return dict(json.loads(self.data_file().read_text()))

    def is_among(self, parts: list[str]) -> bool:
        """Whether its name has one of these in it, if any are given."""
        return not parts or any(part in self.name for part in parts)


def posteriors(checkout: Path) -> list[Case]:
    """Every posterior whose data is present."""
    root = checkout / "posterior_database"
    cases = []
    for path in sorted(root.glob("posteriors/*.json")):
        info = json.loads(path.read_text())
        model = root / "models/stan" / f"{info['model_name']}.stan"
        data = root / "data/data" / f"{info['data_name']}.json.zip"
        draws = root / "reference_posteriors/draws/draws"
        reference = draws / f"{info['reference_posterior_name']}.json.zip"
        if model.exists() and data.exists():
            cases.append(Case(path.stem, model, data, reference if reference.exists() else None))
    return cases


def one_for_each_model(cases: list[Case]) -> list[Case]:
    """Of each model's posteriors, the one with the least data."""
    largest_first = sorted(cases, key=lambda case: -case.data.stat().st_size)
    return sorted({case.model: case for case in largest_first}.values(), key=lambda case: case.name)
