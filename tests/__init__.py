import pytest

pytest.register_assert_rewrite("tests.simulator", "tests.support")
