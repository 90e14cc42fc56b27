"""Made-up tables with text, dates, vectors and pictures, in which it is known what the label follows."""

import io

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import expit

OPENINGS = ("Customer reports", "Driver describes", "Claimant mentions", "Caller notes", "The broker passes on")
DAMAGE = ("a dented door", "a cracked windscreen", "a scraped bumper", "a broken mirror", "hail on the roof", "a flat")
PLACES = ("in the car park", "on the ring road", "near the school", "outside the shop", "at a junction", "at home")
ORDINARY = ("Photos attached.", "Garage quote to follow.", "Police attended.", "Will call back.", "Form signed.", "")
SUSPICIOUS = ("Receipt was lost.", "Wants cash urgently.", "There was no witness.")


def claims(n_rows=300, seed=0):
    """Insurance claims. Reviewers suspect those from winter, with a few words in the notes, and less so large ones."""
    rng = np.random.default_rng(seed)
    filed = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(3 * 365, size=n_rows), "D")
    is_suspicious, amount = rng.random(n_rows) < 0.25, rng.normal(size=n_rows)
    parts = [rng.choice(each, n_rows) for each in (OPENINGS, DAMAGE, PLACES, ORDINARY)]
    endings = np.where(is_suspicious, rng.choice(SUSPICIOUS, n_rows), rng.choice(ORDINARY, n_rows))
    notes = [f"{a} {b} {c}. {d} {ending}".strip() for a, b, c, d, ending in zip(*parts, endings, strict=True)]
    risk = 2 * filed.month.isin((12, 1, 2)) + 2.2 * is_suspicious + 0.5 * amount - 1.8
    return pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row:04}" for row in range(n_rows)],
            "filed": filed.strftime("%Y-%m-%d"),
            "notes": notes,
            "amount": (3000 + 700 * amount).round(2),
            "driver_age": rng.integers(18, 80, n_rows),
            "car_age": rng.integers(0, 20, n_rows),
            "mileage": rng.gamma(4, 20_000, n_rows).round(),
            "region": rng.choice(["north", "south", "east", "west"], n_rows),
            "fraud_votes": rng.binomial(9, expit(risk)),
            "raters": 9,
        }
    )


def picture(shade, rng=None, form="PNG", size=(12, 12), **options):
    """A file of a grey from 0 to 1, with some grain if there is a generator."""
    grain = rng.normal(scale=0.05, size=size[::-1]) if rng else np.zeros(size[::-1])
    buffer = io.BytesIO()
    Image.fromarray((255 * (shade + grain).clip(0, 1)).astype(np.uint8)).save(buffer, form, **options)
    return buffer.getvalue()
