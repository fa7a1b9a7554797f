import pytest

from tests.lab import CHROMIUM
from tests.plugin import needs


@pytest.fixture
def chromium():
    needs(CHROMIUM, "no browser: install Chromium, or set CHROMIUM to its path")
