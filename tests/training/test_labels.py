"""Reading people's own label files."""

import pytest

from training.data import DataError, images_in, read_boxes, read_points


def test_labels_as_windows_saves_them_read_the_same(tmp_path):
    points = (
        "version: 1\nn_points: 68\n{\n" + "".join(f"{n}.5 {2 * n}\n" for n in range(68)) + "}\n"
    )
    (tmp_path / "a.pts").write_text(points, "utf-8-sig", newline="\r\n")
    (tmp_path / "a.txt").write_text("1\t2\t3\t4\n5, 6, 7, 8\n\n", "utf-8-sig", newline="\r\n")
    assert read_points(tmp_path / "a.pts")[3] == 2.5 + 5j
    assert read_boxes(tmp_path / "a.txt").tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_an_empty_box_file_is_a_scene_with_no_face(tmp_path):
    (tmp_path / "a.txt").write_text("\n")
    assert read_boxes(tmp_path / "a.txt").shape == (0, 4)


@pytest.mark.parametrize(
    "line", ["1,2,3", "1,2,3,4,5", "1,2,3,4,5,6,7,8", "1,2,nan,4", "1,2,3,inf", "x,y,width,height"]
)
def test_a_line_that_is_not_four_finite_numbers_is_refused_with_its_place(tmp_path, line):
    # Four such lines hold a multiple of four values, so only the lines themselves tell.
    (tmp_path / "party.txt").write_text("1,2,3,4\n\n" + 4 * f"{line}\n")
    with pytest.raises(DataError, match=rf"party\.txt, line 3: .*four finite numbers.*'{line}'"):
        read_boxes(tmp_path / "party.txt")


def test_other_bad_data_is_named(tmp_path):
    with pytest.raises(DataError, match="holds no images"):
        images_in([tmp_path])
    with pytest.raises(DataError, match=r"absent\.txt must hold lines"):
        read_boxes(tmp_path / "absent.txt")
    (tmp_path / "short.pts").write_text("{ 1 2 }")
    with pytest.raises(DataError, match=r"short\.pts must hold 68 points"):
        read_points(tmp_path / "short.pts")
