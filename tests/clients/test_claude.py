import pytest

from handoff_tools.clients.claude.reader import outcome_of


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Command was manually backgrounded by user with ID: b1", "running"),
        ("Command did not complete within its timeout and was moved to the background", "running"),
        ("Command was moved to the background (ID: b1) so that a message can reach you", "running"),
        ("Building\nCommand took too long and was moved to the background (ID: b1)", "running"),
        ("The nightly background job passed", "ok"),
        ("[main 1a2b3c4] Move indexing to the background", "ok"),
        ("     1\t# The export was moved to the background", "ok"),
    ],
)
def test_only_the_clients_own_words_leave_a_call_running(output, outcome):
    assert outcome_of(output, is_error=False) == outcome
