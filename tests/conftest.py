import pytest
from hypothesis import settings

from tests.synthetic import load_real

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
settings.load_profile("seeded")


@pytest.fixture
def real():
    """Return a loader of real predictions that skips the test without their folder."""
    return lambda name: (
        load_real(name) or pytest.skip("SKLEARN_CALIB_TEST_DATA is not set")
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Make small inputs span many blocks, on two threads."""
    from sklearn_calib._arrays import blocks

    monkeypatch.setattr(blocks, "_HOST_BLOCK_VALUES", 64)
    monkeypatch.setattr(blocks, "_DEVICE_BLOCK_VALUES", 512)
    monkeypatch.setattr(blocks, "_allowed_threads", lambda: 2)
