"""Box files as people save them, and what the command and the Python client must make of each."""

import json
from dataclasses import dataclass, field

SIZE = (100, 50)


@dataclass
class Case:
    """`files` are written, and the first one, or its folder, is read for `images` of SIZE.

    `want` is the shapes of each image that has any, or else words of the error. A shape is
    (x, y, width, height) in whole pixels, or a list of points.
    """

    files: dict
    want: dict | str
    images: tuple = ("in/a.jpg", "in/b.png")
    options: dict = field(default_factory=dict)


HEADER = "file,x,y,width,height\n"
ROWS = "a.jpg,10,20,30,5\nb.png,1.5,2.25,3,4\n"
CLEAN = HEADER + ROWS
A, B = {"in/a.jpg": [(10, 20, 30, 5)]}, {"in/b.png": [(1, 2, 4, 5)]}
BOTH = A | B
SCORED = "file,x,y,width,height,class,score\na.jpg,10,20,30,5,face,0.9\nb.png,1.5,2.25,3,4,car,0.4"
SEMICOLONS = HEADER.replace(",", ";")


def csv(text, want=BOTH, **options):
    return Case({"boxes.csv": text}, want, options=options)


CSV = {
    "clean": csv(CLEAN),
    "byte-order mark": csv("\ufeff" + CLEAN),
    "CRLF": csv(CLEAN.replace("\n", "\r\n")),
    "CR": csv(CLEAN.replace("\n", "\r")),
    "semicolons": csv(CLEAN.replace(",", ";")),
    "tabs": csv(CLEAN.replace(",", "\t")),
    "decimal commas": csv(
        "sep=;\n" + CLEAN.replace(",", ";").replace(".5", ",5").replace(".2", ",2")
    ),
    "spaces and quotes": csv(HEADER + '"a.jpg", "10" ,20 , 30,5\n b.png,"1,5",2.25,3e0,4.0'),
    "titles": csv('Faces, 5" prints\nExported:,2026-01-02\n\n,box,,,\n' + CLEAN),
    "empty rows and columns": csv(CLEAN.replace("\n", ",,\n\n  \n,,,,\n")),
    "other names and order": csv(',H,W,Top,Left,File Name ,note\n0,5,30,20,10,a.jpg,"x, y"', A),
    "the preferred name wins": csv("image," + HEADER + "7,a.jpg,10,20,30,5", A),
    "joined files": csv(HEADER + "a.jpg,10,20,30,5\n" + HEADER.upper() + "b.png,1.5,2.25,3,4"),
    "no rows": csv(HEADER, {}),
    "a file with no box": csv(CLEAN + "gone.jpg,,,,\n"),
    "past the edge": csv(HEADER + "a.jpg,-2.5,-1,5,4", {"in/a.jpg": [(-3, -1, 6, 4)]}),
    "three decimals": csv(HEADER + "a.jpg,10.125,20,29.875,5", A),
    "three decimals after a comma": csv(SEMICOLONS + "a.jpg;10,125;20;29,5;5", A),
    "perhaps thousands": csv(SEMICOLONS + "a.jpg;1.200;2;3;4", "'1.200' for x, which could be"),
    "thousands commas": csv(HEADER + 'a.jpg,"1,200",2,3,4', "'1,200' for x, which could be"),
    "thousands points": csv(SEMICOLONS + "a.jpg;1.200;2,5;3;4", "'1.200' for x, which could be"),
    "unquoted commas": csv(HEADER + "a.jpg,10,5,20,30,5", "line 2 has more cells than the header"),
    "an open quote": csv(HEADER + '"' + ROWS, "line 2 has a quote that is not closed"),
    "sorted": csv(ROWS + HEADER, "line 1 looks like a box, but is above the header"),
    "empty": csv("", "has no CSV header"),
    "corners": csv("file,xmin,ymin,width,height\n", "it lacks 'x', 'y'"),
    "a column twice": csv("x," + CLEAN, "has two columns named 'x'"),
    "no file": csv(HEADER + ",1,2,3,4", "line 2 names no file"),
    "a short row": csv(HEADER + "a.jpg,1,2,3", "line 2 has '' for height, which is not a number"),
    **{
        f"{cell} for a number": csv(f"{HEADER}a.jpg,{cell},2,3,4", f"'{cell}' for x, which is not")
        for cell in ["NaN", "inf", "#REF!", "1e30", "0x10", "1_0", "１２", "5 px"]
    },
    "no area": csv(HEADER + "a.jpg,1,2,0,4", "line 2 has a box of no area"),
    "fractions": csv(HEADER + "a.jpg,0.1,0.2,0.3,0.4", "line 2 looks like fractions of the image"),
    "UTF-16": csv(CLEAN.encode("utf-16"), "is not UTF-8"),
    "UTF-16 with no mark": csv(CLEAN.encode("utf-16-le"), "is not UTF-8"),
    "Windows-1252": csv((HEADER + "é.jpg,1,2,3,4").encode("cp1252"), "is not UTF-8"),
    "two sizes": csv(
        "image_width,image_height," + HEADER + "100,50,a.jpg,1,2,3,4\n9,9,a.jpg,1,2,3,4",
        "two sizes for 'a.jpg'",
    ),
}

FILTERS = {
    "none": csv(SCORED),
    "class": csv(SCORED, A, classes=["FACE"]),
    "two classes": csv(SCORED, classes=["face", "car"]),
    "class as typed": csv(SCORED.replace("face", " Ｆace. "), A, classes=["face"]),
    "class with an accent": csv(SCORED.replace("face", "Te\u0302te"), A, classes=["TÊTE"]),
    "score": csv(SCORED, A, min_score=0.9),
    "unknown class and score": csv(SCORED.replace("car,0.4", ","), classes=["face"], min_score=0.5),
    "misspelt": csv(SCORED, "no class 'faces'. Their classes are 'car', 'face'", classes=["faces"]),
    "no classes": csv(CLEAN, "no class 'face'. Their classes are none", classes=["face"]),
    "a percentage": csv(SCORED, "must be from 0 to 1, but is 50", min_score=50),
    "an unwanted box may lack its image": csv(SCORED.replace("b.png", "c"), A, classes=["face"]),
}


def named(names, images, want):
    """Gives each name a box whose x is the name's place in the list."""
    rows = "".join(f"{name},{x},0,2,2\n" for x, name in enumerate(names))
    if isinstance(want, dict):
        want = {image: [(x, 0, 2, 2) for x in places] for image, places in want.items()}
    return Case({"boxes.csv": HEADER + rows}, want, tuple(images))


NESTED = ["in/a.jpg", "in/sub/a.jpg"]
CAMERAS = ["in/cam1/a.jpg", "in/cam2/a.jpg"]
MATCHING = {
    "subfolders": named(["./sub/a.jpg", "a.jpg"], NESTED, {NESTED[0]: [1], NESTED[1]: [0]}),
    "Windows paths": named(
        [r"C:\new\sub\a.jpg", r"C:\new\a.jpg"], NESTED, {NESTED[0]: [1], NESTED[1]: [0]}
    ),
    "a bare name": named(["b.jpg"], ["in/a.jpg", "in/x/b.jpg"], {"in/x/b.jpg": [0]}),
    "no extension": named(["a.1"], ["a.1.jpg", "a.jpg"], {"a.1.jpg": [0]}),
    "letter case": named(["É.JPG", "é.jpg"], ["e\u0301.jpg"], {"e\u0301.jpg": [0, 1]}),
    "exact case wins": named(["A.jpg"], ["a.jpg", "A.jpg"], {"A.jpg": [0]}),
    "two folders": named(["a.jpg"], CAMERAS, "any of 'in/cam1/a.jpg', 'in/cam2/a.jpg'"),
    "two extensions": named(["a"], ["a.jpg", "a.png"], "any of 'a.jpg', 'a.png'"),
    "another folder": named(["cam3/a.jpg"], CAMERAS, "no image matches the boxes for 'cam3/a.jpg'"),
    "another extension": named(["a.png"], ["a.jpg"], "no image matches the boxes for 'a.png'"),
    "two names": named(CAMERAS, ["a.jpg"], "'in/cam1/a.jpg' and 'in/cam2/a.jpg' both match a.jpg"),
    "no images": named("abcdefg", [], "for 'a', 'b', 'c', 'd', 'e' and 2 more"),
}

TABLES = {
    "images": [
        {"id": 7, "file_name": "a.jpg", "width": 100, "height": 50},
        {"id": "b", "file_name": "b.png", "width": 0, "height": None},
        {"id": 9, "file_name": "gone.jpg"},
    ],
    "categories": [{"id": 1, "name": "Face"}, {"id": 2, "name": "car"}, {"id": 3, "name": "dog"}],
}
FACE = {"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 5], "score": 0.9}
CAR = {"image_id": "b", "category_id": 2, "bbox": [1.5, 2.25, 3, 4], "score": 0.4}
COCO_FILE = json.dumps(TABLES | {"annotations": [FACE, CAR]}, indent=1)
TRIANGLE = [(10, 5), (50, 5), (30, 25)]


def coco(text, want=BOTH, **options):
    return Case({"boxes.JSON": text}, want, options=options)


def annotated(want, **changes):
    return coco(json.dumps(TABLES | {"annotations": [FACE | changes]}), want)


def results(want, **options):
    return Case(
        {"r.json": json.dumps([FACE, CAR]), "i.json": json.dumps(TABLES)}, want, options=options
    )


COCO = {
    "clean": coco(COCO_FILE),
    "from Windows": coco("\ufeff" + COCO_FILE.replace("\n", "\r\n")),
    "class by name": coco(COCO_FILE, A, classes=["face"]),
    "class by number": coco(COCO_FILE, B, classes=["2"]),
    "a class with no boxes": coco(COCO_FILE, {}, classes=["dog"]),
    "an unlisted class stays": coco(COCO_FILE.replace('y_id": 2', 'y_id": 8'), classes=["face"]),
    "results": results(A, coco_images="i.json", min_score=0.5),
    "results alone": results("is a COCO results list"),
    "results with no table": results('has no list of "images"', coco_images="r.json"),
    "numbers as text": annotated(A, image_id="7", bbox=["10", "20", "30", "5.0"]),
    "an id with a point": annotated(A, image_id=7.0),
    "the box wins": annotated(A, segmentation={"counts": "abc"}),
    "a polygon": annotated(
        {"in/a.jpg": [TRIANGLE]}, bbox=[], segmentation=[[10, 5, 50, 5, 30, 25]]
    ),
    "a line": annotated("at least three points", bbox=None, segmentation=[[1, 2, 3, 4]]),
    "run lengths": annotated("[0] has no bbox or polygon", bbox=None, segmentation={"counts": ""}),
    "null in a box": annotated("annotations[0].bbox is not four numbers", bbox=[None, 1, 2, 3, 4]),
    "a bad score": annotated("annotations[0].score is not a number", score="high"),
    "an unknown id": annotated("image_id '8', which is not among", image_id=8),
    "a missing image": annotated("no image matches the boxes for 'gone.jpg'", image_id=9),
    "an id twice": coco(COCO_FILE.replace('"id": 9', '"id": 7'), "two images have the id '7'"),
    "a category twice": coco(COCO_FILE.replace('"id": 3', '"id": 1'), "two categories have"),
    "no file_name": coco(COCO_FILE.replace("file_name", "name"), "images[0] needs an id and a"),
    "another size": coco(
        COCO_FILE.replace("100", "200"), "image of 200x50, but this one is 100x50"
    ),
    "turned": coco(
        COCO_FILE.replace('h": 100', 'h": 50').replace('t": 50', 't": 100'), "stored or in upright"
    ),
    "no annotations": coco(json.dumps(TABLES), 'has no list of "annotations"'),
    "empty": coco("", "is not valid JSON"),
    "cut short": coco(COCO_FILE[:-9], "is not valid JSON"),
    "NaN": coco(COCO_FILE.replace("2.25", "NaN"), "is not valid JSON"),
    "deeply nested": coco("[" * 100_000, "is not valid JSON"),
}

LINE = "0 0.25 0.45 0.3 0.1"
OTHER = "1 0.03 0.09 0.04 0.1"


def yolo(files, want=A, images=Case.images, **options):
    files = files if isinstance(files, dict) else {"a.txt": files}
    return Case({f"labels/{name}": text for name, text in files.items()}, want, images, options)


YOLO = {
    "clean": yolo({"a.txt": LINE + "\n", "b.txt": OTHER}, BOTH),
    "one file": Case({"a.txt": LINE}, A),
    "from Windows": yolo({"A.TXT": f"\ufeff{LINE} \r\n\r\n"}),
    "tabs and decimal commas": yolo(LINE.replace(" ", "\t").replace(".", ",")),
    "from NumPy": yolo(f"0.0e+00 2.5e-01 4.5e-01 3e-01 1e-01\n{OTHER}", classes=["0"]),
    "named with the extension": yolo({"a.jpg.txt": LINE}),
    "subfolders": yolo({"sub/a.txt": LINE}, {NESTED[1]: A["in/a.jpg"]}, NESTED),
    "other files": yolo({"a.txt": LINE, "gone.txt": "", "._a.txt": b"\0\5", "a.jpg": b"\xff"}),
    "scores": yolo(f"{LINE} 0.8\n{OTHER} 0.3", min_score=0.5),
    "a polygon": yolo("0 .1 .1 .5 .1 .3 .5", {"in/a.jpg": [TRIANGLE]}),
    "polygons with scores": yolo(
        "0 .1 .1 .5 .1 .3 .5 .9\n0 0 0 1 0 1 1 .2", {"in/a.jpg": [TRIANGLE]}, min_score=0.5
    ),
    "classes.txt": yolo(
        {"a.txt": f"{LINE}\n{OTHER}", "classes.txt": "face\ncar"}, classes=["face"]
    ),
    "an image called classes": yolo(
        {"classes.txt": LINE}, {"classes.jpg": A["in/a.jpg"]}, ["classes.jpg"]
    ),
    "two lists of classes": yolo(
        {"a.txt": LINE, "classes.txt": "face", "x/classes.txt": "car"}, "another classes.txt"
    ),
    "a name without a list": yolo(LINE, "no class 'face'. Their classes are '0'", classes=["face"]),
    "pixels": yolo("0 25 22 30 5", "a.txt: line 1 is not in 0..1"),
    "no class": yolo(LINE[2:] + " 0.9", "line 1 must be a class and at least four numbers"),
    "commas": yolo(LINE.replace(" ", ","), "with spaces between"),
    "a word": yolo(f"\n{LINE} face", "line 2 has 'face', which is not a number"),
    "a track id": yolo(f"{LINE} 17", "ends in '17', which is no score"),
    "a missing image": yolo({"c.txt": LINE}, "no image matches the boxes for 'c'"),
    "the wrong folder": yolo({"a.jpg": ""}, "holds no YOLO .txt file"),
}

GROUPS = {"csv": CSV, "filters": FILTERS, "matching": MATCHING, "coco": COCO, "yolo": YOLO}
CASES = {
    f"{group}: {name}": case for group, cases in GROUPS.items() for name, case in cases.items()
}
