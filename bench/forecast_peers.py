"""The tutorial recipe in GluonTS with Lightning, and in a bare PyTorch loop.

bench/forecast.py runs this with a Python that has `gluonts[torch]`. It prints one JSON object.
"""

import argparse
import json
import logging
import time
from typing import Any

import lightning
import numpy as np
import pandas as pd
import torch
from gluonts.dataset.split import split
from gluonts.ev.metrics import ND, MeanWeightedSumQuantileLoss
from gluonts.model import evaluate_model
from gluonts.torch.model.simple_feedforward import (
    SimpleFeedForwardEstimator,
    SimpleFeedForwardModel,
)
from numpy.typing import NDArray

CONTEXT, HORIZON, HIDDEN, BATCH = 336, 24, [96, 48], 32
EPOCHS, STEPS_AN_EPOCH = 10, 50


def bare_loop(series: NDArray[np.float32], steps: int) -> dict[str, float]:
    """As fast as PyTorch goes uncompiled: one gather a batch, no checks and the fused Adam."""
    torch.distributions.Distribution.set_default_validate_args(False)
    model = SimpleFeedForwardModel(HORIZON, CONTEXT, HIDDEN)
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)
    padded = torch.nn.functional.pad(torch.tensor(series), (CONTEXT, 0))
    windows = padded.unfold(1, CONTEXT + HORIZON, 1)

    def train(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            batch = windows[tuple(torch.randint(size, (BATCH,)) for size in windows.shape[:2])]
            arguments, location, scale = model(batch[:, :CONTEXT])
            loss = model.distr_output.loss(batch[:, CONTEXT:], arguments, location, scale)
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()
        return time.perf_counter() - start

    train(20)
    return {"steps_per_second": steps / train(steps)}


def with_lightning(series: NDArray[np.float32], rows: int, windows: int) -> dict[str, float]:
    """Only the steps are timed, without Lightning's start."""
    times = []

    class Stopwatch(lightning.Callback):  # type: ignore[misc]
        def on_train_batch_end(self, *_: Any) -> None:
            times.append(time.perf_counter())

    start = pd.Period("2014-11-27", freq="h")
    training, template = split([{"start": start, "target": row} for row in series], offset=rows)
    estimator = SimpleFeedForwardEstimator(
        prediction_length=HORIZON,
        context_length=CONTEXT,
        hidden_dimensions=HIDDEN,
        weight_decay=0,
        batch_size=BATCH,
        num_batches_per_epoch=STEPS_AN_EPOCH,
    )
    module = estimator.create_lightning_module()
    transformation = estimator.create_transformation()
    data = list(transformation.apply(training, is_train=True))
    lightning.Trainer(
        max_epochs=EPOCHS,
        accelerator="cpu",
        callbacks=[Stopwatch()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module, estimator.create_training_data_loader(data, module))
    scores = evaluate_model(
        estimator.create_predictor(transformation, module),
        test_data=template.generate_instances(HORIZON, windows),
        metrics=[ND(), MeanWeightedSumQuantileLoss([k / 10 for k in range(1, 10)])],
    )
    return {
        "steps_per_second": (len(times) - 1) / (times[-1] - times[0]),
        "ND": float(scores["ND[0.5]"].iloc[0]),
        "mean_wQuantileLoss": float(scores["mean_weighted_sum_quantile_loss"].iloc[0]),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("peer", choices=["gluonts", "pytorch"])
    parser.add_argument("data")
    for name in ("rows", "windows", "threads", "seed"):
        parser.add_argument(f"--{name}", type=int, required=True)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    torch.set_num_threads(options.threads)
    lightning.seed_everything(options.seed)
    series = np.loadtxt(options.data, delimiter=",", dtype=np.float32).T.copy()
    if options.peer == "gluonts":
        print(json.dumps(with_lightning(series, options.rows, options.windows)))
    else:
        print(json.dumps(bare_loop(series[:, : options.rows], EPOCHS * STEPS_AN_EPOCH)))


if __name__ == "__main__":
    main()
