import pytest

import treadle


@pytest.fixture(scope="session", params=["cpu", "vulkan"])
def device(request):
    """Arrays are used in place on the first, and copied on the second."""
    try:
        return treadle.Device(request.param)
    except treadle.DeviceError as error:
        if request.param == "cpu":
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def cpu():
    return treadle.Device()
