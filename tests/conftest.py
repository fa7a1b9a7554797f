import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def needs():
    """Skip, with the reason, when something optional is missing. In CI it must be there."""

    def skip_or_fail(present, reason):
        if not present:
            (pytest.fail if os.environ.get("LESSONLIB_REQUIRE_ALL") else pytest.skip)(reason)

    return skip_or_fail
