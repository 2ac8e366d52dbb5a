import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if "GRNOPT_DATA" not in os.environ:
        pytest.skip("set GRNOPT_DATA to the folder of public data sets")
    return Path(os.environ["GRNOPT_DATA"])
