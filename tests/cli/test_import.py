"""The commands on another library's model file, and files that are damaged."""

import io
import json
import pickle
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treegen
from tests.importers.libraries import classes_of, example, table
from tests.support import DATA, run
from treegen import TreegenError, import_model
from treegen.importers import building, loading
from treegen.tree.storage import dumps, loads

LABELS = np.array(["stays", "leaves"])
NAMED = ("--classes", "stays,leaves")


@pytest.fixture
def files(tmp_path):
    model, frame = example("binary")
    model.save_model(tmp_path / "model.txt")
    churn = LABELS[classes_of(table()[1], 2)]
    frame.assign(churn=churn).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "model.txt", tmp_path / "rows.csv", model.predict(frame), churn


def test_import_then_predict_gives_the_library_s_answers(files, tmp_path):
    model, rows, shares, _ = files
    saved = tmp_path / "saved.json"
    assert run("import", model, *NAMED, "-o", saved).exit_code == 0
    result = run("predict", saved, rows, "--proba", "--threshold", "leaves=0.45")
    found = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(found.proba_leaves, shares, rtol=1e-12)
    assert found.prediction.tolist() == LABELS[(shares >= 0.45) * 1].tolist()
    run("predict", model, rows, "--threshold", "0=0.55", "-o", tmp_path / "out.parquet")
    assert (
        pd.read_parquet(tmp_path / "out.parquet").prediction == (shares > 0.45)
    ).all()


def test_evaluate_gives_scikit_learn_s_figures(files):
    model, rows, shares, churn = files
    arguments = ("evaluate", model, rows, *NAMED, "--label", "churn")
    found, truth = json.loads(run(*arguments, "--json").stdout), churn == "leaves"
    assert found["accuracy"] == pytest.approx(np.mean(truth == (shares > 0.5)))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(truth, shares))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(truth, shares))
    assert "A saved ensemble" in run(*arguments).stdout
    (model, frame), target = example("poisson"), table()[1]
    result = treegen.evaluate(import_model(model), frame.assign(label=target))
    assert result.r2 == pytest.approx(metrics.r2_score(target, model.predict(frame)))


def test_verify_passes_fresh_code_and_sees_a_changed_leaf(files, tmp_path):
    model, rows, *_ = files
    options = ("--proba", "--column-names", "upper", "--rename", "age=years")
    assert run("verify", model, rows, "--target", "sql", *options).exit_code == 0
    code = tmp_path / "model.py"
    run("compile", model, *options, "-o", code)
    assert run("verify", model, rows, "--code", code, *options).exit_code == 0
    (value,) = import_model(model).members[0].values[0]
    code.write_text(code.read_text().replace(repr(value), repr(value + 1e-15)))
    assert run("verify", model, rows, "--code", code, *options).exit_code == 1


def test_show_gives_a_summary_or_one_member(files):
    model, rows, *_ = files
    assert "4 trees and 24 leaves" in (summary := run("show", model).stdout)
    booster = example("binary")[0]
    first = booster.feature_name()[booster.feature_importance("gain").argmax()]
    assert summary.split("Importance\n")[1].startswith(first)
    assert "age" in run("show", model, "--member", 1).stdout
    for arguments, words in (
        (("show", model, "--member", 5), "from 1 to 4"),
        (("show", model, "--format", "svg"), "--member N"),
        (("compile", model, "--classes", "a,b,c"), "2 different labels"),
        (("compile", DATA / "tennis.csv", *NAMED), "is for a LightGBM"),
        (("compile", model, "--target", "excel"), "single tree"),
        (("compile", model, "-o", rows.with_suffix(".xlsx")), "then a table"),
        (("compile", model, rows, "-o", rows.with_suffix(".xlsx")), "single tree"),
        (("diff", model, model), "single tree"),
        (("drift", model, rows), "single tree"),
        (("train", model), "not a table"),
        (("import", rows), "no model that treegen knows"),
    ):
        result = run(*arguments)
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


def test_a_pickle_is_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    for name, protocol in (("model.bin", 4), ("model.pkl", 0)):
        (tmp_path / name).write_bytes(pickle.dumps(Marker(), protocol))
        assert "is a pickle" in run("compile", tmp_path / name).stderr
    assert not (tmp_path / "loaded").exists()


def test_a_huge_model_is_refused(files, monkeypatch):
    monkeypatch.setattr(building, "MOST_LEAVES", 20)
    assert "has 24 leaves" in run("show", files[0]).stderr
    with files[0].open("ab") as stream:
        stream.truncate(loading._MOST_BYTES + 1)
    assert "up to 256 MB" in run("show", files[0]).stderr


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("binary", "txt"),
        ("xgboost", "json"),
        ("xgboost", "ubj"),
        ("catboost", "json"),
        ("forest", "saved"),
    ],
)
def test_a_damaged_file_is_refused_or_still_answers(name, suffix, tmp_path):
    (model, frame), path = example(name), tmp_path / f"model.{suffix}"
    if suffix == "saved":
        treegen.save(import_model(model), path)
    else:
        model.save_model(path, **({"format": "json"} if name == "catboost" else {}))
    data, chance = path.read_bytes(), random.Random(0)
    for share in (0.1, 0.5, 0.9):
        path.write_bytes(data[: int(share * len(data))])
        with pytest.raises(TreegenError, match="damaged"):
            loading.open_model(path)
    digits = [at for at, byte in enumerate(data) if chr(byte).isdigit() or byte < 9]
    refused = 0
    for at in chance.sample(digits, 80):
        path.write_bytes(
            data[:at] + chance.choice([b"0", b"7", b"-1", b"9e99"]) + data[at + 1 :]
        )
        try:
            assert np.isfinite(loading.open_model(path).predict_raw(frame[:5])).all()
        except TreegenError:
            refused += 1
    assert refused


@pytest.mark.parametrize("name", ["binary", "xgboost", "forest", "catboost"])
def test_a_saved_ensemble_comes_back_whole(name):
    ensemble = import_model(example(name)[0])
    assert loads(dumps(ensemble)) == ensemble
    with pytest.raises(TreegenError, match="scores do not suit"):
        loads(dumps(replace(ensemble, offset=())))


def test_a_refusal_of_a_sound_model_gives_only_its_reason(files):
    message = run("compile", files[0], "--classes", "a").stderr
    assert message.endswith(
        "Error: --classes needs 2 different labels, in the model's order.\n"
    )


@pytest.mark.parametrize("kind", ["labels", "shares", "numbers"])
def test_verify_against_the_library_s_answers(kind, tmp_path):
    model, frame = example("poisson" if kind == "numbers" else "binary")
    model.save_model(path := tmp_path / "model.txt")
    right = model.predict(frame)
    wrong, named = right * np.where(frame.index == 7, 0.999, 1), ()
    if kind == "labels":
        is_second, named = right > 0.5, NAMED
        right, wrong = (
            LABELS[is_second * 1],
            LABELS[(is_second ^ (frame.index == 7)) * 1],
        )
    rows = tmp_path / "rows.csv"
    frame.assign(right=right, wrong=wrong).to_csv(
        rows, index=False, float_format="%.6g"
    )
    result = run("verify", path, rows, *named, "--against", "right")
    assert (result.exit_code, "400 rows against 'right': 0" in result.stdout) == (
        0,
        True,
    )
    result = run("verify", path, rows, *named, "--against", "wrong")
    assert result.exit_code == 1
    assert "against 'wrong': 1 differ.\n  Row 8:" in result.stdout
    assert run("verify", path, rows, "--against", "absent").exit_code == 2
    assert run("verify", path, "--against", "right").exit_code == 2
