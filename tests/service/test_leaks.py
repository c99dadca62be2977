import pytest

from benchmarks.load.churn import churn
from tests.service.talk import frame


@pytest.mark.anyio
async def test_connections_leave_nothing_behind_however_they_end():
    figures = await churn([frame(index) for index in range(30)], connections=50)
    assert [str(figure) for figure in figures if not figure.is_met] == []
