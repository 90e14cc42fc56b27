"""The default `probml fit` on wide tables, against U, with its held-out scores. It needs Linux."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from protocol import arguments, synthetic, target
from speed import nca_seconds, timed_command

from probml_core import load_model


def fit(folder, shape, method):
    X, y = synthetic(*shape)
    table, model = Path(folder, "table.csv"), Path(folder, "model")
    pd.DataFrame(X).add_prefix("x").assign(p=y).round(4).to_csv(table, index=False)
    taken, memory = timed_command("fit", table, "--probability", "p", "--method", method, "-o", model)
    scores = {name: round(own["learned"], 3) for name, own in load_model(model).about["scores"].items()}
    print(f"{shape[0]:,} × {shape[1]:,}, {method}: {memory:.2f} GB, {json.dumps(scores)}")
    return taken, memory


if __name__ == "__main__":
    arguments(__doc__, data=False)
    unit = nca_seconds()
    with TemporaryDirectory() as folder:
        for method in ("inml", "profile"):
            target("  seconds", fit(folder, (300, 384), method)[0], most=4 * unit)
        target("  seconds", usual := fit(folder, (400, 1000), "inml")[0], most=6 * unit)
        taken, memory = fit(folder, (400, 10_000), "inml")
        target("  seconds", taken, most=10 * usual)
        target("  GB", memory, most=1.5)
