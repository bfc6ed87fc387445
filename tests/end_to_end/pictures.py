"""Reads a report as a person would: values come from where marks lie against the ticks' labels."""

import re
from xml.etree import ElementTree

import numpy as np

PIXEL = 0.25  # Coordinates are rounded to a tenth, in marks and in ticks.

HOSTILE = ["<script>alert(1)</script>", "a \"b\" & 'c' ]]> -->", "Zoë 東京 ☃", "W" * 80 + " end"]

# Draws of every awkward kind.
AWKWARD = """
data { int N; vector[N] y; }
parameters { real mu; real<lower=0> a_scale_with_a_name_that_is_much_too_long_for_any_panel; }
model { mu ~ normal(0, 1); a_scale_with_a_name_that_is_much_too_long_for_any_panel ~ cauchy(0, 1); }
generated quantities {
  real never = not_a_number();
  real sometimes = mu > 1 ? not_a_number() : mu;
  real wild = mu > 0.5 ? positive_infinity() : mu;
  real sunk = negative_infinity();
  real fixed = 3;
  real huge = mu * 4e307;
  real tiny = mu * 1e-200;
  real far = 1e9 + mu / 100;
  int coin = mu > 1;
  array[N] real y_rep = normal_rng(y + mu, 1);
  vector[0] nothing;
}
"""
AWKWARD_NAMES = (
    "mu,a_scale_with_a_name_that_is_much_too_long_for_any_panel,never,sometimes,wild,sunk,fixed,"
    "huge,tiny,far,coin,y_rep"
)


def of_class(element, *names):
    return [e for e in element.iter() if set(names) <= set(e.get("class", "").split())]


def whole_text(element):
    """With what an ellipsis stands for."""
    return element.findtext("title") or element.text


def vertices(path):
    """[vertex][x, y] of a path, in pixels. A bar gives the two ends of a diagonal."""
    number = r"(-?[\d.]+)"
    found = []
    for x, y, right, top in re.findall(
        f"[ML]{number} {number}(?:H{number}V{number})?", path.get("d")
    ):
        found += [(x, y), (right, top)] if right else [(x, y)]
    return np.array(found, dtype=float).reshape(-1, 2)


class Axis:
    def __init__(self, panel, name):
        ticks = of_class(panel, name)
        pixels = np.array([float(tick.get(name)) for tick in ticks])
        values = np.array([float(tick.text.replace("\N{MINUS SIGN}", "-")) for tick in ticks])
        titles = [e for g in panel.findall("g[@transform]") for e in g] if name == "y" else panel
        self.title = next((whole_text(e) for e in titles if e.get("class") == "middle"), "")
        self.is_log = "log scale" in self.title
        self.scale = np.log if self.is_log else np.asarray
        self.line = np.polyfit(self.scale(values), pixels, 1)
        self.assert_at(pixels, values)

    def assert_at(self, pixels, values):
        expected = np.polyval(self.line, self.scale(np.asarray(values, dtype=float)))
        assert np.shape(pixels) == expected.shape
        assert np.all(np.abs(pixels - expected) <= PIXEL), (pixels, expected)

    def values(self, pixels):
        linear = (pixels - self.line[1]) / self.line[0]
        return np.exp(linear) if self.is_log else linear


class Report:
    def __init__(self, path):
        self.text = path.read_text(encoding="utf-8")
        self.root = ElementTree.fromstring(self.text)

    def figures(self):
        return [figure.get("id") for figure in self.root.iter("figure")]

    def panels(self, figure):
        return list(of_class(self.root.find(f".//figure[@id='{figure}']"), "panels")[0])

    def panel(self, figure, heading):
        [panel] = [p for p in self.panels(figure) if heading_of(p) == heading]
        return panel


def heading_of(panel):
    return next(map(whole_text, of_class(panel, "heading")), None)


def note_of(panel):
    return next(map(whole_text, of_class(panel, "note")), None)


def assert_fan(panel, fan, x, quantiles):
    """`quantiles` is [level][x], at five levels. An x of None is not checked."""
    outer, inner, median = (vertices(path) for path in fan)
    up = Axis(panel, "y")
    for band, low, high in ((outer, 0, 4), (inner, 1, 3)):
        up.assert_at(band[:, 1], [*quantiles[low], *quantiles[high][::-1]])
        if x is not None:
            Axis(panel, "x").assert_at(band[:, 0], [*x, *x[::-1]])
    up.assert_at(median[1:, 1], quantiles[2])
