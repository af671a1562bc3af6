"""How long a segmenter's tables of cases and its masks are kept."""

import numpy as np
import pytest

from tests.support.fake_segmenter import evaluate_cases, score_epoch
from towerwatch.formats.volumes import encode_mask

pytestmark = pytest.mark.heavy


def test_masks_go_with_their_checkpoints_and_tables_stay(server, api, submit, worker, truths):
    def masks_of(epoch):
        return [np.roll(truth, epoch, axis=0) for truth in truths]

    def stored():
        server.clean()
        files = server.stored_files()
        masks = [n for n in range(6) if b"".join(map(encode_mask, masks_of(n))) in files]
        return masks, sum(b"scored cases" in file for file in files)

    def weight():
        return sum(map(len, server.stored_files()))

    run = submit()
    server.clean()
    before, attempt = weight(), worker.claim().start()
    for epoch, dice in enumerate((0.2, 0.9, 0.3, 0.4), 1):
        score_epoch(attempt, masks_of(epoch), [[dice, dice]] * 3)
    attempt.end()
    api.write(f"{run}/checkpoints/best/evaluations", {})
    evaluate_cases(worker.claim(), masks_of(5), [[0.1, 0.1]] * 3).end()
    assert stored() == ([2, 3, 4, 5], 5)
    in_the_database = api.read(run)["size_bytes"] - (weight() - before)
    assert 0 <= in_the_database < 1500

    fork = api.write(f"{run}/fork", {"checkpoint": "best"})["id"]
    api.write(f"{run}?purge=true", method="DELETE")
    assert stored() == ([2], 2)
    api.write(f"/runs/{fork}?purge=true", method="DELETE")
    assert stored() == ([], 0)
