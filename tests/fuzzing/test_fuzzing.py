from itertools import islice

import pytest
from fuzzing.mutation import attempts
from fuzzing.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_changed_files_are_read_soundly_or_refused_with_our_own_error(name):
    tried = list(islice(attempts(TARGETS[name], seed=0), 60))
    for attempt in tried:
        if attempt.error:
            raise attempt.error
    assert any(attempt.was_read for attempt in tried)
