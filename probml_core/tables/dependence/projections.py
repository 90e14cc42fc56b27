"""A few numbers in place of a text, a vector or a picture, which are nearly equal only for near copies."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from probml_core.tables.cell_rules import CellRules
from probml_core.tables.texts import WORD
from probml_core.tables.vectors import as_matrix

N_PROJECTIONS = 12
N_BUCKETS = 2**14


def with_projections(features: pd.DataFrame, rules: Mapping[str, CellRules]) -> pd.DataFrame:
    wide = [name for name in features if rules[name].is_wide]
    parts = [features.drop(columns=wide)]
    for name in wide:
        if rules[name].content == "words":
            matrix = HashingVectorizer(token_pattern=rf"{WORD}|\w+", n_features=N_BUCKETS).transform(features[name])
        else:
            matrix = as_matrix(features[name])
        # This generator's numbers never change, and a project's splits rest on them.
        directions = np.random.RandomState(0).standard_normal((matrix.shape[1], N_PROJECTIONS))
        parts.append(pd.DataFrame(matrix @ directions, features.index).add_prefix(f"{name}\n"))
    return pd.concat(parts, axis=1) if wide else features
