"""Draws the recipes' inputs, and runs the commands of recipes.md on them.

It needs Pillow, build/bin/gridfill and a running server.
"""

import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

HERE = Path(__file__).resolve().parent
SIZE = (480, 280)
HEAD, BODY = (85, 75, 175, 180), (50, 180, 210, 380)


def draw_scene() -> Image.Image:
    scene = Image.new("RGB", SIZE, "lightskyblue")
    pen = ImageDraw.Draw(scene)
    pen.rectangle((0, 200, 480, 280), "darkseagreen")
    for x in range(0, 480, 24):
        pen.rectangle((x, 140, x + 12, 200), "white")
    pen.ellipse((350, 40, 420, 110), "gold")
    pen.rounded_rectangle((260, 160, 478, 262), 18, "steelblue")
    pen.rectangle((290, 200, 450, 232), "white", "black")
    pen.text((370, 216), "GF 0042 X", "black", anchor="mm", font_size=26)
    pen.ellipse(BODY, "crimson")
    pen.ellipse(HEAD, "burlywood")
    for x in 108, 142:
        pen.ellipse((x, 112, x + 11, 124), "black")
    pen.arc((108, 125, 153, 162), 20, 160, "black", 3)
    return scene


def draw_mask() -> Image.Image:
    mask = Image.new("L", SIZE, 255)
    for part in HEAD, BODY:
        ImageDraw.Draw(mask).ellipse(part, 0)
    return mask.filter(ImageFilter.GaussianBlur(0.7))


def draw_logo() -> Image.Image:
    logo = Image.new("RGBA", (200, 64))
    pen = ImageDraw.Draw(logo)
    pen.rounded_rectangle((0, 0, 199, 63), 20, "midnightblue")
    pen.text((100, 32), "gridfill", "white", anchor="mm", font_size=44)
    return logo


def draw_prints() -> Image.Image:
    """The portrait at three sizes, as faces in a group are."""
    wall = Image.new("RGB", (340, 280), "gainsboro")
    portrait = Image.open(HERE / "photos/astronaut.jpg")
    for side, corner in (84, (8, 8)), (140, (8, 132)):
        wall.paste(portrait.resize((side, side)), corner)
    wall.paste(portrait.crop((90, 10, 178, 142)).resize((176, 264)), (156, 8))
    return wall


def main() -> None:
    recipes = (HERE.parent / "recipes.md").read_text()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(HERE / "photos", folder / "photos")
        draw_scene().save(folder / "scene.png")
        draw_mask().save(folder / "mask.png")
        draw_logo().save(folder / "logo.png")
        draw_prints().save(folder / "photos/prints.jpg", quality=88)
        (boxes,) = re.findall(r"```csv\n(.*?)```", recipes, re.DOTALL)
        (folder / "faces.csv").write_text(boxes)
        for arguments in re.findall(r"^gridfill (.*)", recipes.replace("\\\n", ""), re.MULTILINE):
            program = str(HERE.parents[1] / "build/bin/gridfill")
            subprocess.run([program, *shlex.split(arguments)], cwd=folder, check=True)
        for picture in re.findall(r"\]\(images/(.*?)\)", recipes):
            (HERE / picture).parent.mkdir(exist_ok=True)
            shutil.copyfile(folder / picture, HERE / picture)


if __name__ == "__main__":
    main()
