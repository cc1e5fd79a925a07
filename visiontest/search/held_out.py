"""The images that parameters are tuned on, which should not be those that are scored."""

import warnings

from visiontest.base.errors import counted, listing
from visiontest.core.dataset import Dataset
from visiontest.core.fingerprints import fingerprint_of, without_truth


def overlap_warning(tune_on: Dataset, dataset: Dataset) -> str | None:
    """Warn of items that are in both sets, whatever their ids, and return the words for the report."""
    seen = {without_truth(item.fingerprint) for item in tune_on}
    if not (shared := [item.id for item in dataset if without_truth(item.fingerprint) in seen]):
        return None
    text = (
        f"Parameters were tuned on {counted(len(shared), 'item')} that the scores also cover ({listing(shared, 4)}), "
        "so the scores are too good. Tune on other images, such as BSDS500's split 'val'."
    )
    warnings.warn(text, UserWarning, stacklevel=3)
    return text


def tuning_recipe(tune_on: Dataset, metric: str) -> dict[str, str]:
    """For a baseline to notice other images or another aim."""
    return {"tune_for": metric, "tune_on": fingerprint_of(" ".join(sorted(item.fingerprint for item in tune_on)))}
