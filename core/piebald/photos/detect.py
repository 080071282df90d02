"""Find the animals in a whole scene, with any Hugging Face object detector."""

from collections.abc import Callable, Sequence
from typing import Any

from PIL import Image

from piebald.errors import WeightsUnavailable
from piebald.photos.box import Box

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
COCO_ANIMALS = frozenset({"bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"})
_NOT_ANIMALS = frozenset({"person", "human", "vehicle", "car", "empty", "background"})
_SURE = 0.7
_LAST_RESORT = 0.3


class Detector:
    def __init__(self, name: str, runner_for: Callable[[Any], Any]) -> None:
        """`runner_for` puts the network on a device, as a `features.runner.Runner`."""
        from transformers import AutoImageProcessor, AutoModelForObjectDetection, logging

        logging.set_verbosity_error()
        try:
            self._processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
            model, loaded = AutoModelForObjectDetection.from_pretrained(
                name, trust_remote_code=False, weights_only=True, output_loading_info=True
            )
        except Exception as error:  # Hubs, HTTP clients and loaders share no base class.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise WeightsUnavailable(f"The detector {name} could not be loaded ({reason}).") from error
        if loaded["missing_keys"]:
            raise WeightsUnavailable(f"{name} is not a trained object detector: some of its weights are missing.")
        self._runner = runner_for(model)
        labels = {number: label.lower() for number, label in model.config.id2label.items()}
        is_general = set(labels.values()) >= COCO_ANIMALS
        self._animals = {
            n for n, label in labels.items() if (label in COCO_ANIMALS if is_general else label not in _NOT_ANIMALS)
        }

    def __call__(self, image: Image.Image) -> list[Box]:
        """Left to right. Any animal class will do: to a detector that knows no tigers, one is a cat or a zebra."""
        (rows,) = self._runner.run(self._detect, [image])
        kept: list[Box] = []
        for score, label, (left, top, right, bottom) in sorted(rows, reverse=True):
            box = Box(left, top, right - left, bottom - top, relative=True)
            is_visible = min(box.width * image.width, box.height * image.height) >= 16
            if (
                label in self._animals
                and is_visible
                and (score >= _SURE or not kept)
                and all(box.overlap(each) < 0.6 for each in kept)
            ):
                kept.append(box)
        return sorted(kept, key=lambda box: box.x)

    def _detect(self, images: Sequence[Image.Image]) -> list[list[tuple[float, int, list[float]]]]:
        output = self._runner.module(**self._processor(list(images), return_tensors="pt").to(self._runner.device))
        return [
            list(zip(each["scores"].tolist(), each["labels"].tolist(), each["boxes"].clamp(0, 1).tolist(), strict=True))
            for each in self._processor.post_process_object_detection(output, _LAST_RESORT)
        ]
