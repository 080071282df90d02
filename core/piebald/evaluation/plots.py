"""The report's pictures."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from PIL import Image

from piebald.evaluation.html import data_address

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_MARKERS = "os^Dv<>P"


def curves(
    lines: Mapping[str, Mapping[Any, float]], across: str, up: str, *, counts: bool = False, mark: float | None = None
) -> str:
    figure = Figure((7.2, 3.2), layout="constrained")
    axes = figure.subplots()
    for place, (name, points) in enumerate(lines.items()):
        marker = _MARKERS[place % 8] if counts else None
        axes.plot(
            list(points),
            list(points.values()),
            label=name,
            color=_COLOURS[place % 7],
            marker=marker,
            linestyle=("-", "--", ":")[place % 3],
        )
    if counts:
        ticks = sorted({x for points in lines.values() for x in points})
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    if mark is not None:
        axes.axvline(mark, color="grey", linewidth=1)
    axes.set(xlabel=across, ylabel=up, ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    return _address(figure)


def embedding_map(vectors: np.ndarray, names: Sequence[str]) -> str:
    from sklearn.manifold import TSNE

    points = TSNE(
        perplexity=min(15, (len(vectors) - 1) / 3), metric="cosine", random_state=0, max_iter=500
    ).fit_transform(vectors)
    figure = Figure((7.2, 4.8), layout="constrained")
    axes = figure.subplots()
    labels = np.array(names)
    for place, name in enumerate(np.unique(labels)):
        axes.scatter(*points[labels == name].T, s=20, color=_COLOURS[place % 7], marker=_MARKERS[place // 7 % 8])
    axes.set(xticks=[], yticks=[])
    return _address(figure)


def side_by_side(*pictures: np.ndarray) -> str:
    images = [Image.fromarray(each) for each in pictures]
    strip = Image.new("RGB", (310 * len(images), 180), "white")
    for place, image in enumerate(images):
        scale = min(300 / image.width, 180 / image.height)
        strip.paste(
            image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1))), (310 * place, 0)
        )
    return data_address(strip)


def _address(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100, metadata={"Software": None})
    return data_address(png.getvalue())
