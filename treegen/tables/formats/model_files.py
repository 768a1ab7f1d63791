"""Telling another library's model file from a table, by its first bytes."""

import json
import re
from pathlib import Path
from typing import IO, NamedTuple

from treegen.files import FilePath


class ModelFormat(NamedTuple):
    description: str
    signature: str
    # What to do instead, if treegen cannot import it.
    advice: str = ""


_SAVE_AGAIN = "Load it with XGBoost, and call save_model('model.json')."
_USE_THE_ORIGINAL = (
    "treegen cannot import that format. Give it the LightGBM, XGBoost, CatBoost or "
    "scikit-learn model that the file was made from."
)
LIGHTGBM = ModelFormat("a LightGBM model", r"tree *[\r\n]+version=")
XGBOOST_JSON = ModelFormat(
    "an XGBoost model",
    r'\s*{\s*("version"\s*:\s*\[[\d,\s]*\]\s*,\s*)?"learner"\s*:\s*{\s*'
    r'"(attributes|feature_|gradient_booster|learner_model_param|objective)',
)
XGBOOST_UBJSON = ModelFormat("an XGBoost model", r"{L\x00{7}\x07learner")
CATBOOST = ModelFormat("a CatBoost model", r'\s*{\s*"(features_info|ctr_data)"\s*:\s*{')
_PICKLE = ModelFormat(
    "a pickle",
    r"\x80[\x02-\x05]",
    "A pickle can run any code, so treegen never loads one. If you trust it, load it "
    "in Python and pass the model to treegen.import_model.",
)
_FORMATS = (
    LIGHTGBM,
    XGBOOST_JSON,
    XGBOOST_UBJSON,
    CATBOOST,
    _PICKLE,
    ModelFormat(
        "a model in CatBoost's binary format",
        r"CBM1[^\n]{0,3}\x00",
        "Save it with save_model('model.json', format='json', pool=training_pool).",
    ),
    ModelFormat(
        "a model in XGBoost's old binary format", r"binf[^\n]{0,7}\x00", _SAVE_AGAIN
    ),
    ModelFormat("a checkpoint of XGBoost", r"{L\x00{7}\x06Config", _SAVE_AGAIN),
    ModelFormat(
        "a model from LightGBM's dump_model",
        r'\s*{\s*"name":\s*"tree",\s*"version":',
        "That changes some thresholds. Call save_model('model.txt').",
    ),
    # A protocol buffer that starts with `ir_version`, and then another of its fields.
    ModelFormat(
        "an ONNX model", r"\x08[\x01-\x1f][\x12\x1a\x22(2:B]", _USE_THE_ORIGINAL
    ),
    ModelFormat(
        "a PMML model", r"(?s)\s*(?><[?!].*?[?-]>\s*)*<(\w+:)?PMML\b", _USE_THE_ORIGINAL
    ),
)
# joblib may compress its pickle, which hides the signature.
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
_HEAD_BYTES = 1 << 13


def model_format(path: FilePath) -> ModelFormat | None:
    """None for a table, a model of treegen's own, or a file that cannot be read."""
    try:
        if not Path(path).is_file():
            return None
        with Path(path).open("rb") as stream:
            found = format_of_stream(stream)
    except OSError:
        return None
    return found or (_PICKLE if Path(path).suffix.lower() in _PICKLE_SUFFIXES else None)


def format_of_stream(stream: IO[bytes]) -> ModelFormat | None:
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    # As bytes for the binary formats, and as text, which may be in UTF-16.
    texts = head.decode("latin-1"), head.decode(json.detect_encoding(head), "replace")
    found = (f for f in _FORMATS for text in texts if re.match(f.signature, text))
    return next(found, None)
