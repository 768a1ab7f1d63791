import pytest

import treegen
from tests.support import DATA, run
from treegen import TreegenError


def test_a_path_that_looks_like_an_option_is_given_as_it_is():
    with pytest.raises(TreegenError, match=r"no/--old-data\.csv"):
        treegen.read_table("no/--old-data.csv")


def test_only_the_command_line_names_flags():
    path = DATA / "tennis.csv"
    assert "--max-leaves takes" in run("train", path, "--max-leaves", 0).stderr
    with pytest.raises(TreegenError, match=r"^`max_leaves=` takes"):
        treegen.train(path, max_leaves=0)
