"""A client for a gridfill server. Start with help(gridfill.Client) and help(gridfill.Steps).

with gridfill.Client("127.0.0.1:50051") as client:
    client.process("photo.jpg", gridfill.Steps().resize(width=800).output("small.webp"))
    client.blur("photo.jpg", sigma=5, output="out.jpg")
"""

from gridfill._async_client import AsyncClient
from gridfill._boxes import read_boxes
from gridfill._boxes.box_file import BoxFileError
from gridfill._calls import GridfillError
from gridfill._client import Client
from gridfill._regions import Regions
from gridfill._results import BlurResult, ImageResult, MapItem, MatMulResult, ProcessResult
from gridfill._sign import sign
from gridfill._steps import Output, Steps

__version__ = "0.3.0"

__all__ = [
    "AsyncClient",
    "BlurResult",
    "BoxFileError",
    "Client",
    "GridfillError",
    "ImageResult",
    "MapItem",
    "MatMulResult",
    "Output",
    "ProcessResult",
    "Regions",
    "Steps",
    "read_boxes",
    "sign",
]
