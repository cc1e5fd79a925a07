"""Every table of boxes here describes the one from (4, 20) to (14, 50), and every table of points (1, 2) and (3, 4)."""

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

pytestmark = pytest.mark.filterwarnings("error:.*not understood")


@pytest.fixture
def read(tmp_path):
    def truth(key, text):
        (tmp_path / key).mkdir(exist_ok=True)
        (tmp_path / key / "a.csv").write_text(text)
        Image.new("L", (64, 64)).save(tmp_path / "a.png")
        return vt.datasets.folder(tmp_path, truth={key: tmp_path / key})[0].truth[key]

    return truth


@pytest.mark.parametrize(
    "text",
    [
        "4 20 14 50",
        "x1,y1,x2,y2\n4,20,14,50",
        "x1,y1,x0,y0\n14,50,4,20",
        "X Min;X Max;Y Min;Y Max\n4;14;20;50",
        "top,left,bottom,right\n20,4,50,14",
        "min_row,min_col,max_row,max_col\n20,4,50,14",
        "x,y,w,h,score\n4,20,10,30,0.9",
        "left (px),top (px),width (px),height (px)\n4,20,10,30",
        "x_center,y_center,width,height\n9,35,10,30",
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,64,64,cat,4,20,14,50",
        "# x y w h\n4 20 10 30",
        "# x,y,w,h\n4,20,10,30",
        "# was x y w h before\n4 20 14 50",
    ],
)
def test_the_header_says_what_a_boxs_numbers_are(read, text):
    assert read("boxes", text).tolist() == [[4, 20, 14, 50]]


@pytest.mark.parametrize(
    "text", ["y,x\n2,1\n4,3", "X;Y;note\n1;2;tip\n3;4;", "row,col\n2,1\n4,3", "# y x\n2 1\n4 3", ",x,y\n0,1,2\n1,3,4"]
)
def test_the_header_says_what_a_points_numbers_are(read, text):
    assert read("points", text).tolist() == [[1, 2], [3, 4]]


def test_a_header_that_is_not_understood_is_told(read):
    with pytest.warns(UserWarning, match=r"a\.csv, line 1: the headings 'a', 'b', 'c', 'd'.* taken as x0 y0 x1 y1"):
        assert read("boxes", "a,b,c,d\n4,20,14,50").tolist() == [[4, 20, 14, 50]]


@pytest.mark.parametrize("text", ["", "\n", "# nothing here\n", "x,y,w,h\n"])
def test_an_image_may_have_no_boxes_but_needs_points(read, text):
    assert read("boxes", text).shape == (0, 4)
    with pytest.raises(vt.InputError, match=r"a\.csv"):
        read("points", text)


def test_an_image_without_boxes_counts_false_alarms(tmp_path):
    for name, level, text in (("a", 200, "4,20,14,50"), ("b", 100, "")):
        Image.new("L", (64, 64), level).save(tmp_path / f"{name}.png")
        (tmp_path / f"{name}.txt").write_text(text)
    dataset = vt.datasets.folder(tmp_path, truth={"boxes": tmp_path})
    options = {"metrics": ["box_precision", "box_recall"], "strengths": {"shift": [0]}}
    result = vt.evaluate.sweep(lambda image: np.array([[4, 20, 14, 50]]), dataset, **options)
    assert (result.score("box_precision"), result.score("box_recall")) == (0.5, 1)


@pytest.mark.parametrize("header", ["", "x,y\n", "u,v\n"])
@pytest.mark.parametrize("cell", ["n/a", "", "about 1", "#N/A", '"1,200"'])
def test_a_slip_in_the_first_row_is_not_taken_for_a_title(read, header, cell):
    with pytest.raises(vt.InputError, match=f"a.csv, line {1 + bool(header)}"):
        read("points", f"{header}{cell},2\n3,4\n5,6\n")


@pytest.mark.parametrize(("text", "message"), [("cat dog", "no row of numbers"), ("0 4 20 14 50", "has 5 columns")])
def test_a_table_of_something_else_is_refused(read, text, message):
    with pytest.raises(vt.InputError, match=message):
        read("boxes", text)
