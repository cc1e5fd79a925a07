"""Calling a transformers pipeline as a classifier. It is known by its interface, and never imported."""

import copy
from functools import partial
from typing import Any

from PIL import Image

from visiontest.core.algorithm import Factory, named_algorithms
from visiontest.core.arrays import Array
from visiontest.formats.images import to_uint8


def adapting_pipelines(classifiers: Any) -> dict[str, Any]:
    """The classifiers by name. What a factory loads is seen only where it runs."""
    named = named_algorithms(classifiers)
    for name, own in named.items():
        if isinstance(own.fn, Factory) or _is_pipeline(getattr(own.fn, "func", own.fn)):
            named[name] = own.adapt(partial(_adapted, own.batch_size is not None))
    return named


def _is_pipeline(loaded: Any) -> bool:
    return all(hasattr(loaded, name) for name in ("task", "model", "image_processor", "postprocess"))


def _adapted(batched: bool, loaded: Any) -> Any:
    pipeline, bound = (loaded.func, loaded.keywords) if isinstance(loaded, partial) else (loaded, {})
    return _PipelineClassifier(pipeline, bound, batched) if _is_pipeline(pipeline) else loaded


class _PipelineClassifier:
    """Gives `{"label", "score"}` for every class, and its `"index"` where the model has fixed classes."""

    def __init__(self, pipeline: Any, options: dict[str, Any], batched: bool) -> None:
        self._pipeline, self._options, self._batched, self._names = pipeline, options, batched, None
        if pipeline.task == "image-classification":
            # Names may repeat, as "crane" does in ImageNet, so a shallow copy of the pipeline answers with indices.
            self._names = dict(pipeline.model.config.id2label)
            self._pipeline = twin = copy.copy(pipeline)
            twin.model = copy.copy(pipeline.model)
            twin.model.config = copy.copy(pipeline.model.config)
            twin.model.config.id2label = {index: str(index) for index in self._names}
            self._options = {"top_k": len(self._names), **options}

    def __call__(self, images: Any) -> Any:
        if not self._batched:
            return self._named(self._pipeline(_as_pillow(images), **self._options))
        options = {"batch_size": len(images), **self._options}
        return list(map(self._named, self._pipeline(list(map(_as_pillow, images)), **options)))

    def _named(self, entries: Any) -> Any:
        if self._names is None:
            return entries
        return [{**own, "label": self._names[int(own["label"])], "index": int(own["label"])} for own in entries]


def _as_pillow(image: Array) -> Image.Image:
    """Pipelines refuse arrays, or take floats for values up to 255."""
    return Image.fromarray(to_uint8(image[..., 0] if image.shape[2:] == (1,) else image))
