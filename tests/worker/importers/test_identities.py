"""The index says what each example holds and whose it is, whatever the example is called."""

import pytest

from tests.support.scan_files import nifti
from tests.worker.importers.uploads import encoded, noise, zip_of
from tests.worker.importers.volumes.scans import decathlon, image, mask

pytestmark = pytest.mark.heavy


def test_pictures_with_equal_pixels_have_equal_contents_and_a_subject_is_shared(imported):
    names = [f"{'cat' if p < 2 else 'dog'}/p{p}_{n}.png" for p in range(4) for n in range(2)]
    files = {name: encoded(noise(name)) for name in names}
    files["dog/p3_copy.bmp"] = encoded(noise(names[0]), "BMP")
    rows = imported(zip_of(files), group_pattern=r"^(p\d)_").rows
    assert rows["dog/p3_copy.bmp"].content == rows[names[0]].content
    assert len({row.content for row in rows.values()} - {0}) == len(names)
    owners = {(name[4:6], row.subject) for name, row in rows.items()}
    assert len(owners) == len({subject for _, subject in owners} - {0}) == 4


def test_a_cases_content_is_its_scan_and_its_mask_but_not_their_preparation(imported):
    changes = {"labelsTr/c_0.nii.gz": nifti(mask(9)), "imagesTr/c_1.nii.gz": nifti(image(9))}
    options = {"spacing": [2, 2, 2], "group_pattern": r"_(\d)", "group_size": 3}
    first, second = (
        [row for _, row in sorted(result.rows.items())]
        for result in (
            imported(zip_of(decathlon())),
            imported(zip_of(decathlon() | changes), **options),
        )
    )
    same = [one.content == other.content for one, other in zip(first, second, strict=True)]
    assert same == [False, False, True, True]
    assert len({row.subject for row in first}) == 4
    assert second[0].subject != second[1].subject == second[2].subject == second[3].subject


def test_a_masks_content_goes_by_its_classes_names_and_not_their_numbers(imported):
    def contents(values, classes):
        rows = imported(zip_of(decathlon(2, values)), classes=classes).rows
        return {row.content for row in rows.values()}

    first = contents((0, 1, 2), ["bright", "dark"])
    assert contents((0, 2, 1), ["dark", "bright"]) == first
    assert contents((0, 1, 2), ["dark", "bright"]).isdisjoint(first)
