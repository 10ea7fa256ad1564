import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    return Path(os.environ.get("GRAMLINE_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
