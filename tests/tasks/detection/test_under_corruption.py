"""Mean and relative AP under ImageNet-C's corruptions, against plain means of the result's own scores."""

from statistics import fmean

import numpy as np
import pytest
from scipy import ndimage

import visiontest as vt


def detect(image):
    spans = ndimage.find_objects(ndimage.label(ndimage.binary_opening(image > 127))[0])
    boxes = [[x.start, y.start, x.stop, y.stop] for y, x in spans]
    return {"boxes": boxes, "scores": [image[span].mean() / 255 for span in spans], "labels": ["box"] * len(spans)}


def test_ap_has_its_mean_and_relative_performance(squares):
    truth = [{"boxes": np.add(item.truth["boxes"], 0.5), "labels": ["box"]} for item in squares]
    dataset = vt.datasets.from_arrays([item.image for item in squares], truth={"instances": truth})
    coco_c = vt.degradations.imagenet_c(jpeg=False, elastic="imagecorruptions")
    result = vt.evaluate.object_detection(detect, dataset, degradations=coco_c, jobs=1)
    cells, (mean,) = result.select(severity=[1, 2, 3, 4, 5]).cells("ap"), result.cells("ap_mpc_without_frost")
    assert result.score("ap", degradation="fog", severity=0) == 1
    assert 1 > mean.score == pytest.approx(fmean(cell.score for cell in cells))
    assert result.score("ap_rpc_without_frost", category="box") == pytest.approx(mean.score)
    assert mean.sample.bias(mean.rows) == pytest.approx(fmean(cell.sample.bias(cell.rows) for cell in cells))
    with pytest.raises(AssertionError, match=r"(?s)ap_mpc_without_frost ≥ 0.95.*with: vt.degradations.imagenet_c\("):
        vt.assert_at_least(result, "ap_mpc_without_frost", 0.95)
