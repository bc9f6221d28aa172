import pytest

from tests.compatibility.released import RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda it: it.commit)
def release(request):
    return request.param
