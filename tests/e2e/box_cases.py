"""Box files as people save them, and what the command and the Python client must make of each."""

import json
import math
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
    "two corners of four": csv("file,xmin,ymin,width,height\n", "it lacks 'x', 'y'"),
    "corners": csv("file,xmin,ymin,xmax,ymax\na.jpg,10,20,40,25\nb.png,1.5,2.25,4.5,6.25"),
    "corners beside the image's size": csv(
        "filename,width,height,class,X Min,Y Min,X Max,Y Max\na.jpg,100,50,face,10,20,40,25", A
    ),
    "corners beside a centre": csv(
        "xmin,ymin,xmax,ymax," + HEADER + "10,20,40,25,a.jpg,25,22.5,30,5", A
    ),
    "landmarks are no corners": csv("x1,y1,x2,y2," + HEADER + "11,21,12,22,a.jpg,10,20,30,5", A),
    "corners the wrong way round": csv("file,xmin,xmax,ymin,ymax\na.jpg,9,3,1,2", "no area"),
    "a bad corner": csv("file,xmin,ymin,xmax,ymax\na.jpg,1,2,?,4", "'?' for xmax"),
    "corners in fractions": csv("file,XMin,XMax,YMin,YMax\na.jpg,.1,.4,.4,.5", "like fractions"),
    "fractions past the edge": csv(HEADER + "a.jpg,0.1,0,0.3,1.02", "like fractions"),
    "a unit of pixels": csv("unit," + HEADER + "PX,a.jpg,10,20,30,5", A),
    "another unit": csv("units," + HEADER + "%,a.jpg,10,20,30,5", "line 2 has the unit '%'"),
    "no rotation": csv("rotation," + HEADER + "0.0,a.jpg,10,20,30,5", A),
    "a rotation": csv("angle," + HEADER + "30,a.jpg,10,20,30,5", "line 2 has a turned box"),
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


# As Ultralytics writes them. Its ids are not those of TABLES.
PREDICTIONS = [
    FACE | {"image_id": "b", "file_name": "a.jpg"},
    CAR | {"image_id": 7, "file_name": "b.png"},
]


def predicted(want, class_ids, **options):
    names = zip(class_ids, ["face", "car", "dog"], strict=False)
    tables = TABLES | {"categories": [{"id": id, "name": name} for id, name in names]}
    files = {"predictions.json": json.dumps(PREDICTIONS), "i.json": json.dumps(tables)}
    return Case(files, want, options={"coco_images": "i.json", **options})


COCO = {
    "clean": coco(COCO_FILE),
    "from Windows": coco("\ufeff" + COCO_FILE.replace("\n", "\r\n")),
    "class by name": coco(COCO_FILE, A, classes=["face"]),
    "class by number": coco(COCO_FILE, B, classes=["2"]),
    "a class with no boxes": coco(COCO_FILE, {}, classes=["dog"]),
    "an unlisted class stays": coco(COCO_FILE.replace('y_id": 2', 'y_id": 8'), classes=["face"]),
    "results": results(A, coco_images="i.json", min_score=0.5),
    "results alone": results("results[0] has no file_name. If this is a COCO results list"),
    "no results and no table": coco("[]", "names no image"),
    "results that name their files": coco(json.dumps(PREDICTIONS)),
    "a result's name wins over its id": predicted(BOTH, [1, 2]),
    "classes from 1 on both sides": predicted(A, [1, 2], classes=["face"]),
    "classes from 1 and a table from 0": predicted("counts from 1", [0, 1], classes=["face"]),
    "a shift that stays in the table": predicted("counts from 1", [0, 1, 2], classes=["face"]),
    "shifted classes by number": predicted(A, [0, 1], classes=["1"]),
    "an image that is not listed": Case(
        {"b.json": COCO_FILE}, '"images" do not list it', (*Case.images, "in/c.jpg")
    ),
    "a listed name that fits two images": Case(
        {"b.json": COCO_FILE}, "do not list it", (*Case.images, "in/x/gone.jpg", "in/y/gone.jpg")
    ),
    "a listed image with no boxes": Case(
        {"b.json": COCO_FILE}, BOTH, (*Case.images, "in/gone.jpg")
    ),
    "no rotation": annotated(A, attributes={"rotation": 0.0, "occluded": False}, angle=0),
    "a quarter turn": annotated(
        {"in/a.jpg": [[(27.5, 7.5), (27.5, 37.5), (22.5, 37.5), (22.5, 7.5)]]},
        attributes={"rotation": 90},
    ),
    "turned clockwise": annotated(
        {"in/a.jpg": [[(14.5, 11.5), (38.5, 29.5), (35.5, 33.5), (11.5, 15.5)]]},
        attributes={"rotation": math.degrees(math.atan2(3, 4))},
    ),
    "turned with no area": annotated("no area", bbox=[9, 9, 0, 5], attributes={"rotation": 9}),
    "a bad rotation": annotated("attributes.rotation is not a", attributes={"rotation": "left"}),
    "another tool's angle": annotated("annotations[0].angle is not read", angle=0.5),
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
    "a polygon": yolo("0 .1 .1 .5 .1 .3 .5", {"in/a.jpg": [TRIANGLE]}, yolo="polygons"),
    "a box among polygons": yolo(LINE, yolo="polygons"),
    **{
        f"{tail} after a box, with {shapes}": yolo(f"{LINE} {tail}", want, **options)
        for tail in ["0.88 1", "0.88 7", ".2 .4 .3 .4", ".2 .4 2 .3 .4 2", ".2 .4 .9 .3 .4 .9 .1"]
        for shapes, want, options in [
            ("nothing said", "line 1 has more than a box and a score", {}),
            ("boxes", A, {"yolo": "boxes", "min_score": 0.95}),
        ]
    },
    "a track id after a box": yolo(f"{LINE} 17", yolo="boxes"),
    "track 0 is no low score": yolo(f"{LINE} 0", min_score=0.5),
    "a score, with boxes": yolo(f"{LINE} 0.8\n{OTHER} 0.3", yolo="boxes", min_score=0.5),
    "a track id after a polygon": yolo("0 .1 .1 .5 .1 .3 .5 .9 7", "not in 0..1", yolo="polygons"),
    "polygons with scores": yolo(
        "0 .1 .1 .5 .1 .3 .5 .9\n0 0 0 1 0 1 1 .2",
        {"in/a.jpg": [TRIANGLE]},
        min_score=0.5,
        yolo="polygons",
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

VOC = "<annotation><filename>a.jpg</filename><object><bndbox><xmin>1</xmin></bndbox></object>"
LABEL_STUDIO = {"original_width": 100, "value": {"x": 10, "y": 40, "width": 30, "height": 10}}
LABELME = json.dumps({"shapes": [], "imagePath": "a.jpg"})
OTHER_FORMATS = {
    f"{name} in {file}": Case({file: text if isinstance(text, str) else json.dumps(text)}, name)
    for name, file, text in [
        ("Pascal VOC", "a.xml", VOC),
        ("Pascal VOC", "labels/a.xml", VOC),
        ("CVAT's XML", "a.xml", "<annotations>\n<version>1.1</version>"),
        ("Label Studio", "a.json", [{"id": 1, "annotations": [{"result": [LABEL_STUDIO]}]}]),
        ("Label Studio", "task.json", {"annotations": [{"completed_by": 1, "result": []}]}),
        ("Label Studio", "a.csv", "original_width," + HEADER + "100,a.jpg,10,40,30,10"),
        ("Label Studio", "cells.csv", 'image,label\na.jpg,"[{""original_width"": 100}]"'),
        ("LabelMe", "a.json", LABELME),
        ("LabelMe", "labels/a.json", LABELME),
        ("VGG", "a.json", {"a.jpg": {"regions": [{"shape_attributes": {}}]}}),
        ("Rekognition", "a.json", {"FaceDetails": [{"BoundingBox": {"Left": 0.1}}]}),
        ("Cloud Vision", "a.json", {"responses": [{"faceAnnotations": [{"boundingPoly": {}}]}]}),
        ("Azure", "a.json", [{"faceRectangle": {"top": 1}}]),
        ("Roboflow", "a.json", {"predictions": [{"x": 25, "detection_id": "f"}]}),
        ("Roboflow", "a.csv", "class_id,detection_id," + HEADER + "0,f,a.jpg,25,22,30,5"),
        ("to_json", "a.json", [{"name": "face", "box": {"x1": 1}}]),
    ]
}

GROUPS = {
    "other formats": OTHER_FORMATS,
    "csv": CSV,
    "filters": FILTERS,
    "matching": MATCHING,
    "coco": COCO,
    "yolo": YOLO,
}
CASES = {
    f"{group}: {name}": case for group, cases in GROUPS.items() for name, case in cases.items()
}
