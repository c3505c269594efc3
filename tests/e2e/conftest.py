import numpy as np
import pytest

from harness import Server


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def batching_server():
    """Waits for company, so that concurrent calls do share batches."""
    with Server("--batch_wait_us=10000") as running:
        yield running


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture
def rng():
    return np.random.default_rng(11)
