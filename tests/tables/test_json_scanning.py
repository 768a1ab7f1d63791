"""The scans of JSON Lines agree with Python's parser."""

import json
import random

import pytest

from treegen.tables.formats.json_scanning import has_only_keys, value_texts

KEYS = ["a", 'q"', "b\\", "{x}", "c:d,", "é", ""]
TEXTS = ['"a": 1.0', "\\", '\\"', "},{", "null", ""]
NUMBERS = ["1.50", "-0.0", "1E+3", "7", "null"]


def some_lines(rng, numeric):
    def member(key):
        value = rng.choice(NUMBERS) if key in numeric else json.dumps(rng.choice(TEXTS))
        gaps = [rng.choice(["", " ", "\t "]) for _ in range(3)]
        spelled = json.dumps(key, ensure_ascii=rng.random() < 0.5)
        return f"{gaps[0]}{spelled}{gaps[1]}:{gaps[2]}{value}{gaps[0]}"

    rows = (rng.sample(KEYS, rng.randrange(5)) for _ in range(rng.randrange(1, 6)))
    return ["{" + ",".join(map(member, keys)) + "}" for keys in rows]


@pytest.mark.parametrize("line_end", ["\n", "\r\n\n"])
def test_keys_and_spellings_are_those_that_the_parser_finds(line_end):
    for seed in range(150):
        rng = random.Random(seed)
        numeric, known = rng.sample(KEYS, 3), rng.sample(KEYS, 6)
        lines = some_lines(rng, numeric)
        rows = [json.loads(line, parse_float=str, parse_int=str) for line in lines]
        data = line_end.join(lines).encode()
        assert has_only_keys(data, known) == all(set(row) <= set(known) for row in rows)
        if any(rows):
            found = {k: v.to_pylist() for k, v in value_texts(data, numeric).items()}
            assert found == {key: [row.get(key) for row in rows] for key in numeric}


def test_a_nested_value_leaves_the_keys_in_doubt():
    assert not has_only_keys(b'{"a": {"a": 1}}\n', ["a"])
