"""Every target, on every engine, gives the interpreter's answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.backends.strategies import cases, seeded


def check_random_trees(runner, examples):
    @seeded(examples)
    @given(cases(runner.spec.dialect), st.booleans())
    def check(case, proba):
        runner.assert_agrees(*case, proba=proba)

    check()


def test_random_trees(runner):
    check_random_trees(runner, runner.spec.examples or 15)


@pytest.mark.slow
def test_many_random_trees(runner):
    if runner.spec.examples:
        check_random_trees(runner, 5 * runner.spec.examples)
