import pytest

from ansible_collections.nodename.kube.plugins.module_utils._core.wait import every, retry, wait_until


def test_a_wait_ends_when_it_is_done_or_out_of_pauses():
    assert wait_until(iter(range(9)).__next__, lambda number: number == 2, [0] * 5) == 2
    assert wait_until(iter(range(9)).__next__, lambda number: False, [0] * 5) == 5
    assert list(every(1, 0)) == []


def test_only_a_passing_error_is_tried_again():
    def call():
        raise errors.pop(0)

    errors = [OSError(), OSError(), KeyError(), OSError()]
    with pytest.raises(KeyError):
        retry(call, lambda error: isinstance(error, OSError), [0] * 5)
    with pytest.raises(OSError, match=r"^$"):
        retry(call, lambda error: True, [])
