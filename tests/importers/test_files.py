"""Model files that another program saved again, and files that cannot be imported."""

import json
from functools import partial

import pytest

import treegen
from tests.importers.libraries import example
from tests.support import DATA, run


def test_json_with_its_keys_in_another_order(tmp_path):
    path = tmp_path / "model.json"
    example("xgboost")[0].save_model(path)
    expected = treegen.generate(treegen.import_model(path))
    backwards = json.loads(path.read_text(), object_pairs_hook=lambda p: dict(p[::-1]))
    path.write_text(json.dumps(backwards, indent=2))
    assert treegen.generate(treegen.import_model(path)) == expected


def test_text_with_spaces_and_carriage_returns_at_its_line_ends(tmp_path):
    path, model = tmp_path / "model.txt", example("binary")[0]
    getattr(model, "booster_", model).save_model(path)
    expected = treegen.generate(treegen.import_model(path))
    path.write_bytes(path.read_bytes().replace(b"\n", b" \r\n"))
    assert treegen.generate(treegen.import_model(path)) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_model_that_powershell_wrote(encoding, tmp_path):
    path = tmp_path / "model.json"
    tree = treegen.train(DATA / "tennis.csv", algorithm="id3")
    for save in (
        partial(treegen.save, tree),
        example("binary")[0].save_model,
        example("xgboost")[0].save_model,
    ):
        save(path)
        expected = run("compile", path).stdout
        path.write_text(path.read_text(), encoding)
        assert run("compile", path).stdout == expected != ""


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"\x08\x08\x12\x08skl2onnx\x1a\x041.17\nx,y\n1,2\n", "an ONNX model"),
        (
            b'<?xml version="1.0"?>\n<!-- a, b -->\n<PMML version="4.4">\n',
            "a PMML model",
        ),
        ("<pmml:PMML>\n<a/>\n".encode("utf-16"), "a PMML model"),
    ],
)
def test_other_model_formats_are_named_and_never_learned_from(data, words, tmp_path):
    (path := tmp_path / "model").write_bytes(data)
    for command in ("compile", "train", "rank", "import"):
        result = run(command, path)
        assert (result.exit_code, words in result.stderr) == (2, True)
    with pytest.raises(treegen.TreegenError, match=f"{words}, not a table"):
        treegen.train(path)


def test_a_claim_of_very_many_columns_is_refused(tmp_path):
    document = json.loads(example("xgboost")[0].save_raw("json"))
    document["learner"]["learner_model_param"]["num_feature"] = "2000000000"
    (path := tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(treegen.TreegenError, match=r"^The model has 2,000,000,000 col"):
        treegen.import_model(path)
