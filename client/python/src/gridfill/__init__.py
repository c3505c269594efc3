"""A client for a gridfill server.

with gridfill.Client("127.0.0.1:50051") as client:
    client.blur("photo.jpg", sigma=5, output="out.jpg")
"""

from gridfill._calls import GridfillError
from gridfill._clients import AsyncClient, Client
from gridfill._messages import BlurOptions, BlurResult, MatMulOptions, MatMulResult

__all__ = [
    "AsyncClient",
    "BlurOptions",
    "BlurResult",
    "Client",
    "GridfillError",
    "MatMulOptions",
    "MatMulResult",
]
