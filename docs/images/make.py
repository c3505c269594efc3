"""Draws the recipes' scene and mask, and runs the commands of recipes.md on them.

It needs Pillow, build/bin/gridfill and a running server.
"""

import shlex
import subprocess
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


def main() -> None:
    draw_scene().save(HERE / "scene.png")
    draw_mask().save(HERE / "mask.png")
    for line in (HERE.parent / "recipes.md").read_text().splitlines():
        if line.startswith("gridfill "):
            program = str(HERE.parents[1] / "build/bin/gridfill")
            subprocess.run([program, *shlex.split(line)[1:]], cwd=HERE, check=True)


if __name__ == "__main__":
    main()
