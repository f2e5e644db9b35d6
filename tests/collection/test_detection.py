import json

import pytest

import eigenphrase
from eigenphrase import Collection, InputError
from eigenphrase.gathering import gather, list_sources
from tests.collection.drawn import BLUE, RED, columns, png, shows, street, write

pytestmark = pytest.mark.usefixtures("here")
BOTH = "0 0.2 0.5 0.2 0.6\n1 0.7 0.3 0.4 0.4\n"
PERSON, CAR = ((20, 30), RED), ((40, 20), BLUE)


def yolo(settings, image="images/{}/{}.png", label="labels/{}/{}.txt"):
    files = {image.format("train", "a"): street(0), image.format("val", "b"): street(1)}
    files |= {label.format("train", "a"): BOTH, label.format("val", "b"): "0 0.1 0.2 0.3 0.2 0.3 0.8 0.1 0.8"}
    return files | {image.format("val", "c"): png(2), "data.yaml": settings}


def coco(image, table):
    def annotations(names, boxes):
        images = [{"id": 7 + n, "file_name": f"{name}.png"} for n, name in enumerate(names)]
        listed = [{"image_id": 7, "category_id": kind, "bbox": box, "iscrowd": 0} for kind, box in boxes]
        categories = [{"id": 1, "name": "person"}, {"id": 3, "name": "car"}]
        return json.dumps({"images": images, "annotations": listed, "categories": categories})

    person, car = (1, [10, 10, 20.0, 30]), (3, [50, 5, 40, 20])
    files = {image.format("train", "a"): street(0), image.format("val", "b"): street(1)}
    files |= {
        table.format("train"): annotations("a", [person, car]),
        table.format("val"): annotations("bc", [person]),
    }
    return files | {image.format("val", "c"): png(2)}


def voc():
    def annotation(*objects):
        box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
        head = f"<part><name>head</name>{box.format(1, 1, 2, 2)}</part>"
        listed = (
            f"<object><name>{name}</name>{head}{box.format(*edges)}</object>" for name, *edges in objects
        )
        return f"<annotation>{''.join(listed)}</annotation>"

    person, car = ("person", 11, 11, 30, 40), ("car", 51, 6, 90, 25)
    files = {"JPEGImages/a.png": street(0), "JPEGImages/b.png": street(1), "JPEGImages/c.png": png(2)}
    files |= {"Annotations/a.xml": annotation(person, car), "Annotations/b.xml": annotation(person)}
    lists = {"train": "a", "val": "b\nc\n", "trainval": "a\nb\nc", "car_train": "a 1"}
    return files | {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()}


NAMES = "names:\n  0: person\n  1: car\n"
YOLO = {
    "Ultralytics": yolo(
        f"path: ../datasets/elsewhere\ntrain: images/train\nval: [images/val]\ntest:\n{NAMES}"
    ),
    "Roboflow": yolo(
        "train: ../train/images\nval: ../val/images\nnames: [person, car]",
        "{}/images/{}.png",
        "{}/labels/{}.txt",
    ),
    "lists": yolo(f"train: train.txt\nval: images/val\n{NAMES}") | {"train.txt": "./images/train/a.png\n"},
    "labels beside": yolo(f"path: .\ntrain: train\nval: val\n{NAMES}", "{}/{}.png", "{}/{}.txt"),
}
COCO = {
    "2017": ("{}/{}.png", "annotations/instances_{}.json"),
    "under images": ("images/{}/{}.png", "annotations/instances_{}.json"),
    "Roboflow": ("{}/{}.png", "{}/_annotations.coco.json"),
}
SETS = {f"YOLO, {name}": files for name, files in YOLO.items()}
SETS |= {f"COCO, {name}": coco(*layout) for name, layout in COCO.items()} | {"VOC": voc()}


def assert_has_the_three_boxes(given):
    found = list_sources(Collection(given, boxes=True))
    assert list(map(shows, found)) == [PERSON, CAR, PERSON]
    assert (
        columns(found).items()
        >= {"label": ["person", "car", "person"], "split": ["train", "train", "val"]}.items()
    )


@pytest.mark.parametrize("layout", SETS)
@pytest.mark.parametrize("name", ["set", "set.zip"])
def test_a_detection_set_s_folder_or_archive_gives_its_photos_or_its_boxes(layout, name):
    assert len(list_sources(write(name, SETS[layout]))) == 3
    assert_has_the_three_boxes(name)


@pytest.mark.parametrize("layout", YOLO)
def test_a_data_yaml_gives_its_photos_or_its_boxes(layout):
    write("set", YOLO[layout])
    by_photo = {
        "split": ["train", "val", "val"],
        "boxes": [2, 1, 0],
        "classes": ["car, person", "person", ""],
    }
    assert columns(list_sources("set/data.yaml")) == by_photo
    assert_has_the_three_boxes("set/data.yaml")


@pytest.mark.parametrize("layout", COCO)
def test_a_coco_file_finds_its_photos(layout, encoder):
    write("set", coco(*COCO[layout]))
    table = f"set/{COCO[layout][1].format('val')}"
    assert columns(gather(table, encoder)) == {
        "split": ["val"] * 2,
        "boxes": [1, 0],
        "classes": ["person", ""],
    }
    assert list(map(shows, list_sources(Collection(table, boxes="person")))) == [PERSON]


def test_boxes_of_one_class_are_shown_after_embed_and_cached(encoder):
    people = Collection(write("set.tar", voc()), boxes="Person")
    eigenphrase.embed(people, "e.npz", model=encoder)
    stored, encoded = gather("e.npz"), encoder.encoded
    assert stored.paths[1] == "set.tar#JPEGImages/b.png#xywh=10,10,20,30"
    assert (shows(stored.source(1)), stored.measurements["width"].tolist()) == (PERSON, [20, 20])
    assert (len(gather(people, encoder)), encoder.encoded) == (2, encoded)


def test_a_box_is_clipped_to_its_photo_and_a_repeated_one_has_its_own_id(encoder):
    write("set", {"a.png": street(0), "a.txt": "0 0 0 0.4 0.4\n1 0 0 0.4 0.4 0.9\n0 2 2 0.1 0.1"})
    found = gather(Collection("set", boxes=True), encoder)
    assert len(set(found.paths)) == 2 and shows(found.source(1))[0] == (20, 10)
    assert "holds no pixel" in found.skipped[0].reason


@pytest.mark.parametrize(
    ("files", "boxes", "message"),
    [
        (voc(), "horse", "no label is 'horse': there are 'person', 'car'"),
        ({"a.png": png(0)}, True, "found no boxes"),
        ({"a.png": png(0), "a.txt": "0 0.5 0.5 0.1 0.1\n0 0.5"}, True, r"a\.txt, line 2"),
        (voc() | {"Annotations/a.xml": "<annotation>"}, True, r"a\.xml is not laid out"),
    ],
)
def test_boxes_that_cannot_be_had_name_the_cause(files, boxes, message):
    with pytest.raises(InputError, match=message):
        list_sources(Collection(write("set", files), boxes=boxes))
