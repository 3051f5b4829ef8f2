import pytest

from tests.simulator import simulate


@pytest.mark.parametrize("seed", range(60))
def test_random_history_on_sqlite(seed):
    simulate(seed, steps=30 if seed % 10 else 90)


@pytest.mark.parametrize("seed", range(100, 108))
def test_random_history_on_postgres(seed, postgres):
    simulate(seed, steps=30, postgres=postgres.url)
