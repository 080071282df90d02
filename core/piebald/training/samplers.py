"""Which photos share a batch."""

import numpy as np

from piebald.training.recipes import Recipe


def epoch_batches(labels: np.ndarray, recipe: Recipe, epoch: int) -> list[np.ndarray]:
    """Each photo once. It depends on the seed and the epoch alone, so a resumed run sees the same batches."""
    random = np.random.default_rng([recipe.seed, epoch])
    order = random.permutation(len(labels))
    if recipe.per_individual:
        own = [order[labels[order] == label] for label in np.unique(labels)]
        runs = [
            each[start : start + recipe.per_individual]
            for each in own
            for start in range(0, len(each), recipe.per_individual)
        ]
        order = np.concatenate([runs[place] for place in random.permutation(len(runs))])
    # Even sizes, because batch normalisation cannot learn from a last batch of one.
    return np.array_split(order, max(min(-(-len(order) // recipe.batch_size), len(order) // 2), 1))
