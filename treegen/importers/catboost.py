"""CatBoost's JSON."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegen.columns.cells import spell
from treegen.errors import TreegenError
from treegen.importers.building import (
    Document,
    Feature,
    assemble,
    check_one_number,
    check_size,
    leaf,
    thresholds_for_32_bits,
)
from treegen.importers.options import ImportOptions
from treegen.tree.decisions import decide
from treegen.tree.draft import Draft
from treegen.tree.ensemble import Cutoff, Ensemble
from treegen.tree.links import Link
from treegen.tree.model import Origin

_CLASSIFIERS = {
    "Logloss": Link.SIGMOID,
    "CrossEntropy": Link.SIGMOID,
    "MultiClass": Link.SOFTMAX,
    "MultiClassOneVsAll": Link.SIGMOID,
}
_PLAIN = """
RMSE MAE MAPE Quantile Huber Expectile Lq LogCosh LogLinQuantile MultiRMSE MultiQuantile
RMSEWithUncertainty YetiRank YetiRankPairwise PairLogit PairLogitPairwise QueryRMSE
"""
_REGRESSORS = dict.fromkeys(_PLAIN.split(), Link.IDENTITY) | {
    "Poisson": Link.EXP,
    "Tweedie": Link.EXP,
}
_HASHES = 2**32


def from_object(model: Any, options: ImportOptions) -> Ensemble:
    if not model.is_fitted():
        raise TreegenError("The model is not fitted yet. Call its fit first.")
    with tempfile.TemporaryDirectory(prefix="treegen-") as folder:
        path = Path(folder) / "model.json"
        model.save_model(str(path), format="json", pool=_pool(model, options))
        document = json.loads(path.read_bytes())
    return from_document(document, replace(options, categories={}))


def _pool(model: Any, options: ImportOptions) -> Any:
    """Rows that hold the given categories. CatBoost takes their names from these."""
    if not options.categories:
        return None
    from catboost import Pool

    recorded, coded = model.feature_names_, model.get_cat_feature_indices()
    quiet = replace(options, on_note=lambda note: None)
    numbered = recorded == list(map(str, range(len(recorded))))
    names = quiet.column_names([] if numbered else recorded, len(recorded))
    texts = [
        spell(text) for own in options.given_categories(names).values() for text in own
    ]
    rows = [[text if at in coded else 0 for at in range(len(names))] for text in texts]
    return Pool(rows, cat_features=coded, feature_names=recorded)


def from_document(document: Document, options: ImportOptions) -> Ensemble:
    options.refuse("CatBoost", "missing_number")
    info = document["model_info"]
    objective = info["params"]["loss_function"]["type"]
    link = (_CLASSIFIERS | _REGRESSORS).get(objective)
    if link is None:
        raise TreegenError(
            f"treegen does not know CatBoost's loss function {objective!r}. Train with "
            "another, such as RMSE."
        )
    scale, bias = document["scale_and_bias"]
    offset = tuple(map(float, bias if isinstance(bias, list) else [bias]))
    if objective not in _CLASSIFIERS:
        check_one_number(len(offset))
    n_classes = max(len(offset), 2) * (objective in _CLASSIFIERS)

    splits = _Splits(document["features_info"], options)
    if "oblivious_trees" in document:
        trees = document["oblivious_trees"]
        check_size(sum(2 ** len(tree["splits"] or ()) for tree in trees))
        roots = [_symmetric(tree, splits) for tree in trees]
    else:
        roots = [_nested(tree, splits) for tree in document["trees"]]
        check_size(splits.count)
    is_binary = bool(n_classes) and len(offset) == 1
    ensemble = assemble(
        [(root, 0) for root in roots],
        [feature.column for feature in splits.features],
        label=options.label,
        classes=options.labels(n_classes, _class_names(info)),
        start=(0.0,) * len(offset),
        scale=float(scale),
        offset=offset,
        link=link,
        cutoff=Cutoff(0, 0.0) if is_binary else None,
        origin=Origin("CatBoost"),
    )
    share = float(info.get("binclass_probability_threshold", 0.5))
    if not is_binary or share == 0.5:
        return ensemble
    return decide(ensemble, {ensemble.classes[1]: share})


def _class_names(info: Document) -> list[Any] | None:
    stored = info.get("class_params", {})
    if not (names := stored.get("class_names")):
        return None
    # A class that training lacked has a name, but no score.
    return [names[int(at)] for at in stored["class_to_label"]]


class _Splits:
    """The features of a model, and the splits on them."""

    def __init__(self, info: Document, options: ImportOptions) -> None:
        for kind, advice in (
            (
                "ctrs",
                "target statistics of categories. Train with one_hot_max_size=255",
            ),
            ("text_features", "text features. Train without them"),
            ("embedding_features", "embedding features. Train without them"),
        ):
            if info.get(kind):
                raise TreegenError(f"treegen cannot compute CatBoost's {advice}.")
        self.numbers = info.get("float_features") or []
        self.categories = info.get("categorical_features") or []
        self.count = 0
        entries = sorted(
            (*self.numbers, *self.categories), key=lambda e: e["flat_feature_index"]
        )
        recorded = [entry.get("feature_id", "") for entry in entries]
        numbered = recorded == list(map(str, range(len(recorded))))
        names = options.column_names(
            recorded if all(recorded) and not numbered else [], len(entries)
        )
        self.features = [Feature(name) for name in names]
        texts = {
            entry["hash"] % _HASHES: entry["value"]
            for entry in info.get("cat_features_hash") or ()
        }
        for entry in self.categories:
            at = entry["flat_feature_index"]
            hashes = {value % _HASHES for value in entry.get("values", ())}
            if not hashes <= texts.keys() or options.categories:
                raise TreegenError(
                    f"CatBoost records the categories of {names[at]!r} as hashes. Save "
                    "it with save_model(path, format='json', pool=training_pool), or "
                    "give import_model the model itself and its categories."
                )
            # The file does not say which column a name is from. One that no split
            # tests goes the way of an unseen one.
            self.features[at] = Feature(names[at], sorted(texts[h] for h in hashes))
            self.features[at].codes = sorted(hashes, key=texts.__getitem__)
        borders = [border for e in self.numbers for border in e["borders"] or ()]
        found = thresholds_for_32_bits(borders, strict=False).tolist()
        self.thresholds = dict(zip(borders, found, strict=True))

    def fill(self, draft: Draft, split: Document) -> None:
        """Give `draft` the test. A row that passes it takes the second child."""
        self.count += 1
        if split["split_type"] == "FloatFeature":
            entry = self.numbers[split["float_feature_index"]]
            draft.column = entry["flat_feature_index"]
            draft.missing = int(entry["nan_value_treatment"] == "AsTrue")
            draft.threshold = self.thresholds[split["border"]]
        elif split["split_type"] == "OneHotFeature":
            draft.column = self.categories[split["cat_feature_index"]][
                "flat_feature_index"
            ]
            self.features[draft.column].divide(draft, {split["value"] % _HASHES}, 1, 0)
        else:
            raise TreegenError(
                f"treegen cannot compute CatBoost's {split['split_type']} splits. "
                "Train with one_hot_max_size=255, and no text or embedding features."
            )


def _symmetric(tree: Document, splits: _Splits) -> Draft:
    """Split `d` sets bit `d` of the leaf's number."""
    tests, values = tree["splits"] or [], tree["leaf_values"]
    width, extra = divmod(len(values), 2 ** len(tests))
    if extra:
        raise ValueError("a tree has the wrong number of leaves")
    rows = tree.get("leaf_weights") or [0] * 2 ** len(tests)
    level = [
        leaf(values[at * width : (at + 1) * width], rows[at])
        for at in range(2 ** len(tests))
    ]
    for test in tests:
        pattern = Draft()
        splits.fill(pattern, test)
        pairs = zip(level[::2], level[1::2], strict=True)
        level = [replace(pattern, children=list(pair)) for pair in pairs]
    return level[0]


def _nested(tree: Document, splits: _Splits) -> Draft:
    holder = Draft()
    pending = [(holder, tree)]
    while pending:
        parent, node = pending.pop()
        if "split" in node:
            draft = Draft()
            splits.fill(draft, node["split"])
            pending += (draft, node["right"]), (draft, node["left"])
        else:
            value = node["value"]
            draft = leaf(value if isinstance(value, list) else [value], node["weight"])
        parent.children.append(draft)
    return holder.children[0]
