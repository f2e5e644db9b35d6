"""Detection sets in the layouts of YOLO, COCO and Pascal VOC: read by photo, or with each box as a photo."""

import logging
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np

from eigenphrase.collection.columns import columns_of, fill_in, take
from eigenphrase.collection.finding import find_photos, natural_key
from eigenphrase.collection.folder_names import are_splits, split_in
from eigenphrase.collection.listing import Listing, Skipped
from eigenphrase.collection.parts import box_id
from eigenphrase.collection.text import parse_json
from eigenphrase.collection.tree import Tree, nearest, stem
from eigenphrase.errors import InputError

YAML = (".yaml", ".yml")
_YOLO_SPLITS = ("train", "val", "valid", "test")
_YOLO_NAME_LISTS = ("classes.txt", ".names")
_VOC_SPLITS = ("trainval", "train", "val", "test")  # a later one is the more exact

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Annotation:
    label: str
    xywh: tuple[float, ...]
    in_percent: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Annotated:
    """What a layout says of each photo, by its name in the tree."""

    boxes: dict[str, list[Annotation]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)

    def by_photo(self, tree: Tree, names: Sequence[str]) -> Listing:
        records = []
        for name in names:
            boxes = self.boxes.get(name, [])
            split = {"split": self.splits.get(name)} if self.splits else {}
            records.append(split | {"boxes": len(boxes), "classes": sorted({box.label for box in boxes})})
        return Listing([tree.id(name) for name in names], columns_of(records), tuple(self.skipped))

    def by_box(self, names: Sequence[str], photos: Listing) -> Listing:
        """`photos` has a row for each of `names`. Each box inherits its photo's columns."""
        ids, rows, records = [], [], []
        for row, name in enumerate(names):
            seen: Counter[str] = Counter()
            for box in self.boxes.get(name, ()):
                seen[id := box_id(photos.ids[row], box.xywh, box.in_percent)] += 1
                ids.append(id if seen[id] == 1 else f"{id}&n={seen[id]}")
                rows.append(row)
                records.append({"label": box.label, "photo": photos.ids[row], **box.extra})
        inherited = {n: column for n, column in photos.columns.items() if n not in ("boxes", "classes")}
        return Listing(
            ids, fill_in(columns_of(records), take(inherited, np.array(rows, int))), photos.skipped
        )


def find_annotations(tree: Tree, photos: Sequence[str], thorough: bool) -> Annotated | None:
    """Those that lie among the photos. Unless `thorough`, only VOC's own layout is looked for."""
    xml = tree.ending_in(".xml")
    is_voc = any(os.path.basename(os.path.dirname(name)) == "Annotations" for name in xml)
    if (thorough or is_voc) and (found := read_voc(tree, photos, xml)).boxes:
        return found
    if not thorough:
        return None
    found = Annotated()
    for name in tree.ending_in(".json"):
        # Keypoint and panoptic files name the same photos again, and caption files have no categories.
        if stem(name).startswith(("person_keypoints", "panoptic")) or b'"categories"' not in tree.read(name):
            continue
        if is_coco(content := parse_json(tree.text(name), tree.id(name))):
            read_coco(tree, name, content, found)
    if not any(found.boxes.values()):
        found = Annotated(_yolo_boxes(tree, photos, _yolo_settings_in(tree)))
    return found if any(found.boxes.values()) else None


def read_yolo(path: str) -> Annotated:
    """The set that an Ultralytics `data.yaml` describes. Its `download` entry is never run."""
    disk, found = Tree(), Annotated()
    settings = _yolo_settings(disk, path)
    if not any(settings.get(split) for split in _YOLO_SPLITS):
        raise InputError(f"{path} is no YOLO data.yaml: it has no 'train', 'val' or 'test' entry")
    shared = []
    for split in _YOLO_SPLITS:
        entries = settings.get(split) or []
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            if place := next(filter(os.path.exists, _yolo_places(path, settings.get("path"), entry)), None):
                for photo in find_photos(place):
                    if found.splits.setdefault(os.path.normpath(photo), split) != split:
                        shared.append(photo)
            else:
                found.skipped.append(Skipped(entry, f"{path} names it, but there is no such file or folder"))
    if not found.splits:
        raise InputError(f"{path} names {found.skipped[0].path}, which is not beside it: correct its 'path'")
    if shared:
        log.warning(
            "%s has %d photos in two splits, such as %s: the first counts", path, len(shared), shared[0]
        )
    found.boxes = _yolo_boxes(disk, sorted(found.splits, key=natural_key), settings)
    return found


def _yolo_places(path: str, root: object, entry: str) -> Iterator[str]:
    """Where a split may lie. `path` often names the author's own disk, and Roboflow writes ../train."""
    beside, entry = os.path.dirname(path), entry.replace("\\", "/")
    root = os.path.expanduser(str(root or ""))
    for base in (os.path.join(beside, root), beside, os.path.join(beside, "datasets", root), root):
        if base == beside:
            yield os.path.normpath(os.path.join(base, entry.removeprefix("../")))
        yield os.path.normpath(os.path.join(base, entry))


def _yolo_settings(tree: Tree, name: str) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(tree.text(name))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{tree.id(name)} is not YAML: {' '.join(str(error).split())}") from error
    return settings if isinstance(settings, dict) else {}


def _yolo_settings_in(tree: Tree) -> dict[str, Any]:
    for name in sorted(tree.ending_in(*YAML), key=lambda name: stem(name) != "data"):
        if "names" in (settings := _yolo_settings(tree, name)):
            return settings
    lists = tree.ending_in(*_YOLO_NAME_LISTS)
    return {"names": [line.strip() for line in tree.text(lists[0]).splitlines()]} if lists else {}


def _yolo_boxes(
    tree: Tree, photos: Sequence[str], settings: Mapping[str, Any]
) -> dict[str, list[Annotation]]:
    listed = settings.get("names")
    numbered = (
        listed.items() if isinstance(listed, dict) else enumerate(listed if isinstance(listed, list) else ())
    )
    names = {str(number): str(name) for number, name in numbered if name is not None}
    boxes: dict[str, list[Annotation]] = {}
    for photo in photos:
        beside = f"{os.path.splitext(photo)[0]}.txt"
        apart = re.sub(r"^(.*[/\\]|)images(?=[/\\])", r"\1labels", beside)
        file = tree.find(apart) or tree.find(beside)
        boxes[photo] = []
        for number, line in enumerate(tree.text(file).splitlines() if file else (), 1):
            if cells := line.split():
                with _laid_out(f"{tree.id(file or '')}, line {number},", "a class and a box, as YOLO's are"):
                    kind, xywh = str(int(float(cells[0]))), _yolo_box(cells[1:], "kpt_shape" in settings)
                boxes[photo].append(Annotation(names.get(kind, kind), xywh, in_percent=True))
    return boxes


def _yolo_box(cells: Sequence[str], has_keypoints: bool) -> tuple[float, ...]:
    """From a centre and a size, which a confidence or keypoints may follow, or from a polygon's corners."""
    numbers = [100 * number for number in _finite(cells)]
    if has_keypoints or len(numbers) < 6:
        x, y, width, height = numbers[:4]
        return x - width / 2, y - height / 2, width, height
    xs, ys = numbers[0:-1:2], numbers[1::2]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def is_coco(content: object) -> bool:
    images = content.get("images") if isinstance(content, dict) else None
    return isinstance(images, list) and bool(images) and isinstance(images[0], dict) and "id" in images[0]


def read_coco(tree: Tree, name: str, content: Mapping[str, Any], found: Annotated) -> Annotated:
    """Add the photos of one COCO file to `found`, but for those that it has already."""
    with _laid_out(tree.id(name), "laid out as COCO's annotations are"):
        files = {image["id"]: str(image["file_name"]) for image in content["images"]}
        root = _coco_root(tree, name, list(files.values()))
        paths = {id: os.path.join(root, file) for id, file in files.items()}
        photos = {id: tree.find(path) or os.path.normpath(path) for id, path in paths.items()}
        categories = {category["id"]: str(category["name"]) for category in content.get("categories", ())}
        boxes: dict[str, list[Annotation]] = {photo: [] for photo in photos.values()}
        for one in content.get("annotations", ()):
            if one.get("bbox") and one["image_id"] in photos:
                x, y, width, height = _finite(one["bbox"])
                label = categories.get(one["category_id"], str(one["category_id"]))
                extra = {"crowd": bool(one.get("iscrowd"))}
                boxes[photos[one["image_id"]]].append(Annotation(label, (x, y, width, height), extra=extra))
    folder = os.path.basename(os.path.dirname(name))
    split = split_in(name) or (folder if are_splits([folder]) else None)
    for photo in [photo for photo in boxes if photo not in found.boxes]:
        found.boxes[photo] = boxes[photo]
        found.splits |= {photo: split} if split else {}
    return found


def _coco_root(tree: Tree, name: str, files: Sequence[str]) -> str:
    """The folder of the photos, which COCO's format leaves unsaid: the usual one that holds most of them."""
    beside = os.path.dirname(name)
    own = (stem(name).partition("_")[2], stem(name).rpartition("_")[2], stem(name), split_in(name) or "")
    folders = [os.path.join(above, folder) for folder in filter(None, own) for above in ("", "images")]
    folders += ["", "images", "data", "JPEGImages"]
    roots = [os.path.join(beside, up, folder) for folder in folders for up in ("", os.pardir)]
    sample = files[:: max(1, len(files) // 20)]
    return max(roots, key=lambda root: sum(bool(tree.find(os.path.join(root, file))) for file in sample))


def read_voc(tree: Tree, photos: Sequence[str], xml: Sequence[str]) -> Annotated:
    found, by_stem = Annotated(), defaultdict(list)
    for photo in photos:
        by_stem[stem(photo)].append(photo)
    for name in xml:
        if b"<annotation" not in (content := tree.read(name)):
            continue
        with _laid_out(tree.id(name), "laid out as Pascal VOC's annotations are"):
            root = ElementTree.fromstring(content.lstrip())
            # The file's own name comes first, because renaming leaves the one inside it stale.
            if candidates := by_stem.get(stem(name)) or by_stem.get(stem(root.findtext("filename", ""))):
                objects = [one for one in root.findall("object") if one.find("bndbox") is not None]
                found.boxes[nearest(name, candidates)] = list(map(_voc_box, objects))
    lists = [n for n in tree.ending_in(".txt") if stem(n) in _VOC_SPLITS and "ImageSets" in n]
    main = [name for name in lists if os.path.basename(os.path.dirname(name)) == "Main"]
    for name in sorted(main or lists, key=lambda name: _VOC_SPLITS.index(stem(name))):
        listed = [line.split()[0] for line in tree.text(name).splitlines() if line.strip()]
        found.splits |= {nearest(name, by_stem[key]): stem(name) for key in listed if key in by_stem}
    return found


def _voc_box(element: ElementTree.Element) -> Annotation:
    """VOC counts pixels from 1, and a box includes its last row and column."""
    edges = (element.findtext(f"bndbox/{edge}", "") for edge in ("xmin", "ymin", "xmax", "ymax"))
    left, top, right, bottom = _finite(list(edges))
    extra = {flag: element.findtext(flag, "").strip() == "1" for flag in ("difficult", "truncated")}
    xywh = left - 1, top - 1, right - left + 1, bottom - top + 1
    return Annotation(element.findtext("name", "").strip(), xywh, extra=extra)


def _finite(cells: Sequence[Any]) -> list[float]:
    if not all(map(math.isfinite, numbers := list(map(float, cells)))):
        raise ValueError(cells)
    return numbers


@contextmanager
def _laid_out(place: str, expected: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        ElementTree.ParseError,
    ) as error:
        raise InputError(f"{place} is not {expected} ({type(error).__name__}: {error})") from error
