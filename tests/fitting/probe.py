"""Fit the probe that says which of DINOv2's patch tokens show an animal.

No person drew a mask: the labels are model-labelled. In a tidy crop, two-means on the tokens splits the middle from the
corners, and only its surest patches are used. Those crops are then shown again small in scenery, and as close-ups.
"""

import cv2
import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression

from piebald.features.networks import networks_on
from piebald.features.outline import middle_against_corners
from piebald.features.weights import DEFAULT_EMBEDDING
from piebald.photos.synthetic import draw_cow
from piebald.progress import Progress
from tests.fitting import scenery
from tests.photo_sets import SPECIES_SETS, folder_of, table_of

CROPS_PER_SET = 24
EMPTY_PICTURES = 130
FACES = ("cow-faces", "seal-faces")
"""These crops have no ground in their corners, so they give no negatives."""
GRID = 16
UNLABELLED = -1
SURELY_ANIMAL, SURELY_GROUND = 0.85, 0.12
BARE = 0.35
INVERSE_PENALTY = 2.0


def tokens_of(image):
    embedder = networks_on(None).embedder(DEFAULT_EMBEDDING, Progress())
    tokens = embedder.embed_with_tokens([np.asarray(image.convert("RGB"))])[0][1]
    return (tokens / np.linalg.norm(tokens, axis=1, keepdims=True)).astype(np.float16)


def as_labels(mask):
    cells = cv2.resize(mask.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA).ravel()
    return np.select([cells > SURELY_ANIMAL, cells < SURELY_GROUND], [1, 0], UNLABELLED)


def some_scenery(random):
    photos = scenery.photographs()
    drawn = random.random() < 0.35
    image = scenery.drawn(random) if drawn else scenery.window(photos[random.integers(len(photos))], random)
    return scenery.with_info_bar(image, random) if random.random() < 0.3 else image


def sometimes_grey(image, random):
    """Night cameras have no colour."""
    return image.convert("L") if random.random() < 0.2 else image


def examples_of(crop, is_face, random):
    """(tokens, labels) of the crop, of it in a scene, and sometimes of a close-up of it."""
    tokens = tokens_of(crop)
    mask = middle_against_corners(tokens.astype(np.float32))
    if is_face:
        mask = np.where(np.hypot(*(np.indices((GRID, GRID)) - 7.5)) < 6.5, 1, 0.5)
    yield tokens, as_labels(mask)

    scene, (left, top, width, height) = scenery.pasted(some_scenery(random), crop, random.uniform(150, 520), random)
    placed = np.zeros(scene.size[::-1], np.float32)
    placed[top : top + height, left : left + width] = cv2.resize(mask.astype(np.float32), (width, height))
    cells = cv2.resize(placed, (GRID, GRID), interpolation=cv2.INTER_AREA).ravel()
    yield tokens_of(sometimes_grey(scene, random)), np.select([cells > 0.6, cells < 0.03], [1, 0], UNLABELLED)

    if not is_face and random.random() < 0.6:
        cells = int(random.integers(4, 8))
        cover = cv2.boxFilter(
            mask.astype(np.float32), -1, (cells, cells), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT
        )
        row, column = np.unravel_index(cover.argmax(), cover.shape)
        part = crop.crop(tuple(np.array([column, row, column + cells, row + cells]) * np.tile(crop.size, 2) / GRID))
        part, inside = (
            part.rotate(90 * (turn := int(random.integers(4))), expand=True),
            mask[row:, column:][:cells, :cells],
        )
        labels = as_labels(np.rot90(inside, turn))
        yield tokens_of(sometimes_grey(part, random)), np.where(labels == 1, 1, UNLABELLED)


def bare_ground(crop, random):
    """A corner of the crop with no animal in it, as a picture of its own. With nothing else to look at, DINOv2 makes
    an object of any stone or wave.
    """
    mask = middle_against_corners(tokens_of(crop).astype(np.float32))
    windows = [
        (column, row, column + across, row + down)
        for across, down in ((4, 4), (6, 3), (3, 6), (5, 5), (8, 4), (12, 3))
        for column in (0, GRID - across)
        for row in (0, GRID - down)
        if mask[row : row + down, column : column + across].max() < BARE
    ]
    for place in random.permutation(len(windows))[:2]:
        part = crop.crop(tuple(np.array(windows[place]) * np.tile(crop.size, 2) / GRID))
        yield tokens_of(sometimes_grey(part, random)), np.zeros(GRID * GRID, int)


def hard_negatives(found):
    """Adds bare ground, and small parts of scenery, which are as blurred as a close look at a hint."""
    random = np.random.default_rng(1)
    for name in (each for each in SPECIES_SETS if each not in FACES):
        rows = table_of(name, "database")
        for place in random.permutation(len(rows))[:CROPS_PER_SET]:
            found[name] += bare_ground(Image.open(folder_of(name) / rows[place]["path"]).convert("RGB"), random)
    for _ in range(EMPTY_PICTURES):
        corner, size = random.uniform(0, (600, 450)), random.uniform(50, (420, 300))
        part = some_scenery(random).crop((*corner, *(corner + size)))
        found[""].append((tokens_of(sometimes_grey(part, random)), np.zeros(GRID * GRID, int)))
    return found


def labelled_tokens():
    """By photo set; under "", what belongs to none."""
    random, found = np.random.default_rng(0), {}
    for name in SPECIES_SETS:
        rows = table_of(name, "database")
        crops = [Image.open(folder_of(name) / rows[n]["path"]) for n in random.permutation(len(rows))[:CROPS_PER_SET]]
        found[name] = [each for crop in crops for each in examples_of(crop.convert("RGB"), name in FACES, random)]
    found[""] = [each for coat in range(100, 106) for each in examples_of(draw_cow(coat, 0), False, random)]
    for _ in range(EMPTY_PICTURES):
        found[""].append((tokens_of(sometimes_grey(some_scenery(random), random)), np.zeros(GRID * GRID, int)))
    return hard_negatives(found)


def fit(labelled, without=()):
    """The coefficients, with the intercept last."""
    examples = [each for name, own in labelled.items() if name not in without for each in own]
    tokens, labels = (np.concatenate(part) for part in zip(*examples, strict=True))
    # Ground far outnumbers animal, and a third of it says as much.
    used = (labels == 1) | ((labels == 0) & (np.random.default_rng(0).random(len(labels)) < 1 / 3))
    tokens, labels = tokens[used].astype(np.float32), labels[used]
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300).fit(tokens, labels)
    # Two-means sometimes takes the water for the whale. A second fit leaves out what the first finds plainly wrong.
    credible = np.abs(model.predict_proba(tokens)[:, 1] - labels) < 0.8
    model.fit(tokens[credible], labels[credible])
    return np.append(model.coef_[0], model.intercept_)
