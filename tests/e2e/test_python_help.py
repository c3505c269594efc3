"""What help() and an editor show of the Python client, and the choices that it takes."""

import inspect
import re

import cv2
import numpy as np
import pytest

from gridfill import AsyncClient, Client, Regions, Steps
from harness import noise


def methods(kind):
    return [method for name, method in vars(kind).items() if name[0] != "_" and callable(method)]


@pytest.mark.parametrize(
    "function",
    [Client.__init__, Regions, *methods(Client), *methods(AsyncClient), *methods(Steps)],
    ids=lambda function: function.__qualname__,
)
def test_help_describes_every_argument(function):
    parameters = inspect.signature(function).parameters
    text = inspect.getdoc(function)
    if function in methods(Steps):
        text += inspect.getdoc(Steps)
    assert "options" not in parameters
    assert all(re.search(rf"\b{name}\b", text) for name in parameters.keys() - {"self"})


def test_both_clients_take_the_same_arguments():
    for method in methods(Client):
        twin = getattr(AsyncClient, method.__name__)
        assert inspect.signature(method).parameters == inspect.signature(twin).parameters


@pytest.mark.parametrize("border", ["reflect-101", "REFLECT_101", "Reflect101", " reflect 101"])
def test_choices_take_the_commands_spellings(client, rng, border):
    image = noise(rng, 9, 9)
    want = cv2.GaussianBlur(image, (0, 0), 2)
    np.testing.assert_array_equal(client.blur(image, sigma=2, border=border).array, want)
    (result,) = client.process(image, Steps().step("Gaussian", sigma=2, border=border))
    np.testing.assert_array_equal(result.array, want)


def test_colours_formats_and_lists_take_the_commands_spellings(client):
    for fill, want in ("WHITE", [255] * 3), ("1, 2,3", [1, 2, 3]), (" #0A0b0C", [10, 11, 12]):
        assert client.blur(np.zeros((1, 1, 3), "u1"), fill=fill).array.tolist() == [[want]]
    typed = Steps().output(format="JPG", subsampling="YUV-444", keep="Capture, location")
    assert typed == Steps().output(
        format="jpeg", subsampling="yuv444", keep=["capture", "location"]
    )


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("border", "reflect_101, reflect, replicate, wrap, constant"),
        ("alpha", "weighted, independent"),
        ("coordinates", "upright, stored"),
        ("format", "raw, jpeg, png, webp, gif, avif"),
    ],
)
@pytest.mark.parametrize("wrong", ["mirror", 4])
def test_a_wrong_choice_lists_the_right_ones(client, name, choices, wrong):
    with pytest.raises(ValueError, match=f"{name} must be one of {choices}, not {wrong!r}"):
        client.blur(b"", sigma=1, **{name: wrong})
