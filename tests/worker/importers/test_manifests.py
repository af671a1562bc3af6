"""Pictures whose labels are in a CSV file."""

import pytest
from pydantic import ValidationError

from tests.worker.importers.uploads import inside, pictures, tar_of, zip_of
from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.child.context import JobError

PHOTOS = pictures("photos", each=6)
ROWS = [
    ("photos/0.png", "01", "train"),
    ("photos/1.png", "01", "validation"),
    ("photos/2.png", "Möwe", "train"),
    ("photos/3.png", "Möwe", "validation"),
    ("photos/4.png", "Möwe", "test"),
    ("photos/5.png", "01", "train"),
]
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = "path,label,split\n" + BODY
PETS = pictures("cat", "dog")
PET_ROWS = "".join(f"{name},{name[:3]}\n" for name in PETS)


def upload(table, files=PHOTOS, **more):
    tables = {"labels": table, **more}
    return zip_of(files | {f"{name}.csv": text for name, text in tables.items()})


def read(result):
    return [
        (source, result.label(source), row.split) for source, row in sorted(result.rows.items())
    ]


def each_row(header, form):
    return header + "\n" + "".join(form.format(*row, n=n) + "\n" for n, row in enumerate(ROWS))


SAVED = {
    "clean": CLEAN,
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "spaces": BODY.replace(",", " "),
    "titles": "Birds, by label\nExported,2024,by Ann\n,,\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "padding": CLEAN.replace(",", " , ").replace("\n", "\xa0,,\n"),
    "quotes": each_row('"path","label","split"', '"{}", "{}", "{}"'),
    "excel text": CLEAN.replace(",01,", ',="01",'),
    "backslashes": CLEAN.replace("photos/", ".\\photos\\"),
    "another machine": CLEAN.replace("photos/", "C:\\Users\\Ann\\Bilder\\"),
    "a bucket": CLEAN.replace("photos/", "gs://bucket/birds/photos/"),
    "an address": CLEAN.replace("photos/", "file:///home/ann/ph%6Ftos/"),
    "ids": CLEAN.replace("photos/", "").replace(".png", ""),
    "upper case": CLEAN.replace(".png", ".PNG").replace("validation", "VAL"),
    "decomposed": CLEAN.replace("ö", "o\u0308"),
    "headings": "File Name,Class_Name,Subset\n" + BODY,
    "german": "Datei,Art,Teil\n" + BODY,
    "no header": BODY,
    "two files joined": CLEAN.replace("photos/3", "path,label,split\nphotos/3"),
    "pandas": each_row(",split,species,file", "{n},{2},{1},{0}"),
    "more columns": each_row("id,path,note,label,split", '{n},{},"a,\nb",{},{}'),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_manifest_reads_the_same_however_it_was_saved(imported, way):
    result = imported(upload(SAVED[way]))
    assert (read(result), result.problems, result.facts.layout) == (ROWS, [], "manifest")


def test_wrapping_order_and_spelling_leave_the_automatic_split_alone(imported):
    files = pictures("photos", each=40)
    rows = [f"{name},{'ab'[n % 2]}\n" for n, name in enumerate(files)]
    clean = imported(upload("path,label\n" + "".join(rows), files))
    table = "".join(reversed(rows)).replace("photos/", "D:\\old\\").encode()
    other = imported(tar_of(inside("export/v2/", {"a.CSV": table} | files)))
    assert clean.facts.splits["validation"] > 2
    assert other.facts.fingerprint == clean.facts.fingerprint


def test_an_encoding_that_had_to_be_guessed_is_listed(imported):
    result = imported(upload(CLEAN.encode("cp1252")))
    assert (read(result), result.listed) == (ROWS, {("labels.csv", "guessed_encoding")})


def test_rows_that_give_no_example_are_listed_by_number(imported):
    files = PHOTOS | pictures("a/x", "b/x", each=1) | pictures("more", each=5) | {"bad.png": b"?"}
    rows = [
        "gone.png,01,train",
        "x/0.png,01,train",
        "more/0.png,,train",
        "more/1.png,01,",
        "more/2.png,01,train,oops",
        "photos/0.png,01,train",
        "more/3.png,01,train",
        "more/3.png,Möwe,train",
        "bad.png,01,train",
        "old/more/5.png,01,train",  # is not photos/5.png
    ]
    result = imported(upload(CLEAN + "\n" + "\n".join(rows), files), layout="manifest")
    assert read(result) == ROWS
    kinds = {9: "missing_file", 10: "ambiguous_file", 11: "bad_row", 12: "bad_row", 13: "bad_row"}
    kinds |= {14: "repeated_row", 16: "conflicting_rows", 18: "missing_file"}
    unlisted = ["a/x/0.png", "b/x/0.png", *(f"more/{n}.png" for n in (0, 1, 2, 4))]
    assert result.listed == {
        *((f"labels.csv, row {number}", kind) for number, kind in kinds.items()),
        *((name, "unlabelled") for name in unlisted),
        ("bad.png", "not_a_picture"),
    }


def test_labels_that_may_be_slips_stay_apart_and_are_listed(imported):
    labels = ["01", "1", "Cat", "cat", "NA", "dog"]
    rows = "".join(f"{n}.png,{label},{'val' * (n == 5)}\n" for n, label in enumerate(labels))
    result = imported(upload("file,label,split\n" + rows))
    assert result.facts.classes == sorted(labels)
    assert {file for file, kind in result.listed if kind == "doubtful_label"} == {"1", "cat", "NA"}


def test_a_manifest_for_each_split_finds_its_own_folder(imported):
    rows = "id,breed\n0,pug\n1,lab\n"
    tables = {"train.csv": rows, "val.csv": rows, "test.csv": "id\n0\n1\n"}
    tables["sample_submission.csv"] = "id,label\n0,pug\n1,pug\n"
    result = imported(zip_of(pictures("train", "val", "test") | tables))
    assert read(result) == [
        ("train/0.png", "pug", "train"),
        ("train/1.png", "lab", "train"),
        ("val/0.png", "pug", "validation"),
        ("val/1.png", "lab", "validation"),
    ]
    assert {("test.csv", "unused_table"), ("sample_submission.csv", "unused_table")} < result.listed


def test_without_a_split_column_the_split_folders_count(imported):
    files = pictures("train", "test", "val")
    result = imported(upload("".join(f"{name},c{name[-5]}\n" for name in files), files))
    assert result.sources("test") == {"test/0.png", "test/1.png"}
    assert result.sources("validation") == {"val/0.png", "val/1.png"}


def test_a_class_name_is_preferred_to_its_number(imported):
    table = "path,label,class_name,split\n" + BODY.replace(",01", ",0,01").replace(",M", ",1,M")
    assert read(imported(upload(table))) == ROWS


@pytest.mark.parametrize(
    ("table", "message", "remedy"),
    [
        (each_row("path,art,ort,split", "{},{},x,{}"), "one of 'art'", {"label_column": "Art"}),
        (each_row("", "{},{},x,{}"), "one of column 2, column 3", {"label_column": "2"}),
        (each_row("path,label,class,set", "{},{},x,{}"), "labels in", {"label_column": "label"}),
        (each_row("a,label,b,set", "{0},{1},{0},{2}"), "Set path_column", {"path_column": "b"}),
    ],
)
def test_a_doubt_about_columns_is_named_and_an_option_settles_it(imported, table, message, remedy):
    with pytest.raises(JobError, match=message):
        imported(upload(table))
    assert read(imported(upload(table), **remedy)) == ROWS


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN.replace("test", "tset"), {}, "row 6, the split is 'tset'"),
        (CLEAN.replace("2.png,", '2.png,"'), {}, "row 4, a path or label runs over"),
        (CLEAN.replace(".png", ".raw"), {}, "labels.csv: It has no column that names any"),
        (CLEAN, {"label_column": "kind"}, "no single column 'kind' .* 'label'"),
        (CLEAN, {"manifest": "other.csv"}, "tables here: labels.csv"),
    ],
)
def test_a_manifest_that_cannot_be_read_says_where(imported, table, options, message):
    with pytest.raises(JobError, match=message):
        imported(upload(table), **options)


def test_of_two_manifests_one_must_be_chosen(imported):
    both = upload(CLEAN.replace("01", "02"), mended=CLEAN)
    with pytest.raises(JobError, match=r"labels\.csv, mended\.csv. Set manifest"):
        imported(both)
    assert read(imported(both, manifest="mended.csv")) == ROWS
    assert read(imported(zip_of(PHOTOS | {"list.txt": BODY}), manifest="list.txt")) == ROWS


@pytest.mark.parametrize(
    "table", ["month,rain\nMay,3\n", "file,photographer\ncat/0.png,Ann\ndog/0.png,Bob\n", ""]
)
def test_an_unrelated_table_beside_class_folders_is_listed_and_not_used(imported, table):
    result = imported(upload(table, PETS))
    assert result.facts == imported(zip_of(PETS)).facts
    assert result.listed == {("labels.csv", "unused_table")}


@pytest.mark.parametrize("table", ["id,label\n0,cat\n1,dog\n", "epoch,step\n0,1\n1,2\n"])
def test_a_short_table_s_numbers_are_not_taken_for_file_names(imported, table):
    result = imported(upload(table, pictures("cat", "dog", each=4)))
    assert (result.facts.layout, result.listed) == ("folders", {("labels.csv", "unused_table")})


def test_the_kind_of_space_in_a_label_makes_no_class(imported):
    table = CLEAN.replace("Möwe", "a\xa0b", 1).replace("Möwe", "a  b", 1).replace("Möwe", "a b")
    assert imported(upload(table)).facts.classes == ["01", "a b"]


def test_a_manifest_that_agrees_with_the_folders_gives_their_data_set(imported):
    result = imported(upload("path,label\n" + PET_ROWS, PETS))
    assert result.facts.layout == "manifest"
    assert result.facts.fingerprint == imported(zip_of(PETS)).facts.fingerprint


def test_a_manifest_that_contradicts_the_folders_needs_a_choice(imported):
    both = upload("path,label\n" + PET_ROWS.replace(",dog", ",wolf"), PETS)
    with pytest.raises(JobError, match=r"dog/0\.png is in 'dog', and labelled 'wolf'. Set layout"):
        imported(both)
    assert imported(both, layout="folders").facts.classes == ["cat", "dog"]
    assert imported(both, layout="manifest").facts.classes == ["cat", "wolf"]
    with pytest.raises(JobError, match="cover 1 of 4 pictures"):
        imported(upload("path,label\ncat/0.png,cat\n", PETS))


def test_options_of_two_layouts_are_refused():
    with pytest.raises(ValidationError, match="cannot go with label_column"):
        ImportOptions(layout="folders", label_column="kind")


@pytest.mark.parametrize("heading", ["is_valid", "Is Valid", "isValid"])
def test_a_flag_marks_the_validation_rows_however_its_heading_is_spelt(imported, heading):
    files = pictures("photos", each=3)
    rows = f"path,label,{heading}\n0.png,cat,False\n1.png,dog,0\n2.png,dog,True\n"
    result = imported(zip_of(files | {"labels.csv": rows.encode()}))
    assert result.sources("validation") == {"photos/2.png"}
