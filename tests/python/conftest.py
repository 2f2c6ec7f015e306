import pytest
import support


@pytest.fixture
def mass():
    return support.mass()
