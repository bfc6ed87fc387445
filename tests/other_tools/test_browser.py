"""Reports in Chromium, on a desktop, a phone and paper."""

import html
import json
import re
import subprocess

import pytest
from pictures import AWKWARD, AWKWARD_NAMES, HOSTILE

WIDTHS = [1100, 760, 360]

# Runs in a page that holds the report in frames, and lists what is wrong with their layout.
INSPECT = """
const faults = [];
let labels = 0;
const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
                          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1.5;
for (const frame of document.querySelectorAll("iframe")) {
  const page = frame.contentDocument, fault = text => faults.push(`${frame.width}: ${text}`);
  if (page.documentElement.scrollWidth > frame.width) fault("it scrolls sideways");
  if (page.scripts.length > 0) fault("it has a script");
  for (const svg of page.querySelectorAll(".panels svg, .legend svg")) {
    const edge = svg.getBoundingClientRect();
    if (edge.width < 0.65 * svg.getAttribute("width")) fault("a panel is too small to read");
    const texts = [...svg.querySelectorAll("text")]
      .map(text => [text.textContent, text.getBoundingClientRect()]);
    labels += texts.length;
    texts.forEach(([text, box], i) => {
      if (box.left < edge.left - 1 || box.right > edge.right + 1 || box.top < edge.top - 1 ||
          box.bottom > edge.bottom + 1) fault(`${text} is cut off`);
      for (const [other, its] of texts.slice(0, i))
        if (overlap(box, its)) fault(`${text} overlaps ${other}`);
    });
  }
}
document.body.textContent = JSON.stringify({faults, labels});
"""


def chromium(folder, *arguments):
    """With no network. The sandbox is off because it refuses to run as root."""
    command = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/profile"]
    return subprocess.run(
        [*command, *arguments], capture_output=True, text=True, check=True, timeout=300
    ).stdout


def funnel(kilochain, folder):
    fits = folder / "centred.zarr", folder / "plain.zarr"
    for fit, ending in zip(fits, ("_centred", ""), strict=True):
        model = f"models/baseball/partially_pooled_logit{ending}.stan"
        data = "--data", "models/baseball/baseball.csv", "--labels", "player"
        kilochain.run("sample", model, *data, "--adapt-delta", 0.8, "--output", fit)
    return "report", *fits, "--output"


def awkward(kilochain, folder):
    model, data, fit = folder / "model.stan", folder / "data.json", folder / "fit.zarr"
    model.write_text(AWKWARD)
    data.write_text(json.dumps({"N": 4, "y": [1, 2, 3, 4], "names": HOSTILE}))
    kilochain.run("sample", model, "--data", data, "--labels", "names", "--output", fit)
    return "report", fit, "--variables", AWKWARD_NAMES, "--title", "".join(HOSTILE), "--output"


def mixture(kilochain, folder):
    kilochain.run("mixture", "models/galaxies/galaxies.csv", "--output", folder / "fit.zarr")
    return "report", folder / "fit.zarr", "--output"


def states(kilochain, folder):
    options = "--column", "flow", "--trend", 2, "--states", "--horizon", 5
    kilochain.run("dlm", "models/investment/nile.csv", *options, "--output", folder / "fit.zarr")
    return "report", folder / "fit.zarr", "--times", "1871,1", "--output"


def backtest(kilochain, folder):
    options = "--horizon", 5, "--windows", 4, "--steps", 200
    return "forecast", "backtest", "models/investment/nile.csv", *options, "--report"


@pytest.mark.parametrize("prepare", [funnel, awkward, mixture, states, backtest])
def test_no_label_overlaps_or_is_cut_off(kilochain, tmp_path, prepare):
    report, frames, printed = (tmp_path / name for name in ("a.html", "frames.html", "a.pdf"))
    kilochain.run(*prepare(kilochain, tmp_path), report)
    source = html.escape(report.read_text())
    frames.write_text(
        '<!DOCTYPE html><meta charset="utf-8">'
        + "".join(f'<iframe width="{width}" srcdoc="{source}"></iframe>' for width in WIDTHS)
        + f"<script>onload = () => {{{INSPECT}}}</script>"
    )
    body = re.search("<body>(.*)</body>", chromium(tmp_path, "--dump-dom", frames.as_uri()), re.S)
    found = json.loads(html.unescape(body[1]))
    assert found["faults"] == []
    assert found["labels"] == len(WIDTHS) * report.read_text().count("<text ")

    chromium(tmp_path, f"--print-to-pdf={printed}", report.as_uri())
    assert 1 <= len(re.findall(rb"/Type /Page\b", printed.read_bytes())) <= 10
