import pytest

from kenward.common.errors import Refusal
from kenward.common.kafka.offsets import Standing
from kenward.detector.streams import Progress


class CommittedAt:
    def __init__(self, offset):
        self._offset = offset

    async def standings(self):
        return {0: Standing(self._offset, 100)}


async def test_progress_passes_over_only_what_the_group_has_committed():
    progress = Progress(CommittedAt(7))
    assert await progress.after([(0, 7), (0, 8), (1, 0)]) == {0: 9, 1: 1}
    for skipping in ([(0, 8)], [(0, 7), (0, 9)]):
        with pytest.raises(Refusal, match="skipped"):
            await progress.after(skipping)
    assert progress.next_offsets == {}
