"""Steps fold into any library's model. The pipeline's own answers are the oracle."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn import preprocessing as steps
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, f_regression
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import DMatrix, XGBRegressor

from tests.importers.libraries import NUMBERS, hard_rows, table, with_text
from treegen import TreegenError, generate, import_model
from treegen.importers import building
from treegen.importers.sklearn import folding
from treegen.tree.nodes import Leaf

pytestmark = pytest.mark.filterwarnings("ignore")

FRAME, TARGET = table()
TEXT = FRAME.astype({"city": object, "plan": float})
MODELS = {
    "xgboost": lambda **more: XGBRegressor(
        n_estimators=8, max_depth=4, n_jobs=1, **more
    ),
    "lightgbm": lambda **more: LGBMRegressor(
        n_estimators=8, num_leaves=9, min_data_per_group=3, n_jobs=1, verbose=-1, **more
    ),
    "catboost": lambda **more: import_module("catboost").CatBoostRegressor(
        20, depth=3, thread_count=1, verbose=0, allow_writing_files=False, **more
    ),
    "forest": lambda: RandomForestRegressor(3, max_depth=6, random_state=0),
    "tree": lambda: DecisionTreeRegressor(max_depth=6, random_state=0),
}


def check(pipeline, frame, blanks=True, keep=None, **options):
    """Its rows, those beside each threshold, and new numbers and categories."""
    model = import_model(pipeline.fit(frame, TARGET), **options)
    random, new = np.random.default_rng(0), frame.copy()
    for name in frame.columns.intersection(NUMBERS):
        new[name] = (
            frame[name].median() + frame[name].std() * random.normal(size=400) * 2
        )
    if "city" in frame and frame.city.dtype == object:
        new["city"] = frame.city.replace("Lima", "Bern")
    rows = hard_rows(model, pd.concat([frame, new]), blanks)
    # docs/ensembles.md states that tiny numbers can differ.
    sizes = rows.select_dtypes(float).abs()
    rows = rows[~((sizes > 0) & (sizes < 1e-30)).any(axis=1)]
    rows = rows if keep is None else rows.query(keep)
    np.testing.assert_array_equal(model.predict(rows), pipeline.predict(rows))
    return model


def by_column(numbers, categories, **options):
    return make_column_transformer(
        (numbers, NUMBERS), (categories, ["city", "plan"]), **options
    )


def one_hot():
    return OneHotEncoder(handle_unknown="ignore")


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("is_sparse", [0, 1])
@pytest.mark.parametrize(
    "numbers",
    [
        "passthrough",
        SimpleImputer(strategy="median"),
        make_pipeline(SimpleImputer(strategy="median"), steps.RobustScaler()),
        steps.MinMaxScaler(),
    ],
    ids=["raw", "imputed", "robust", "min-max"],
)
def test_boosters_after_dense_and_sparse_steps(name, is_sparse, numbers):
    columns = by_column(numbers, one_hot(), sparse_threshold=is_sparse)
    check(make_pipeline(columns, MODELS[name]()), TEXT)
    assert sparse.issparse(columns.transform(TEXT)) == is_sparse


def test_a_sparse_zero_is_a_gap_and_costs_no_leaves():
    pipeline = make_pipeline(
        by_column("passthrough", one_hot(), sparse_threshold=1), MODELS["xgboost"]()
    )
    model = check(pipeline, TEXT)
    assert {c.missing_numbers for c in model.columns if c.name in NUMBERS} == {(0,)}
    nodes = pipeline[-1].get_booster().trees_to_dataframe()
    found = [node.stats.rows for node in model.nodes if isinstance(node, Leaf)]
    assert sorted(found) == sorted(nodes.Cover[nodes.Feature == "Leaf"])


@pytest.mark.parametrize("numbers", ["passthrough", SimpleImputer()])
def test_contributions_are_xgboost_s_own_by_raw_column(numbers):
    columns = by_column(numbers, one_hot(), sparse_threshold=1)
    pipeline = make_pipeline(columns, MODELS["xgboost"]()).fit(TEXT, TARGET)
    matrix, booster = DMatrix(columns.transform(TEXT)), pipeline[-1].get_booster()
    by_feature = booster.predict(matrix, pred_contribs=True, approx_contribs=True)
    names = [name.split("_")[2] for name in columns.get_feature_names_out()]
    expected = pd.DataFrame(by_feature.T).groupby(np.array([*names, "base"])).sum().T
    found = import_model(pipeline).contributions(TEXT)
    np.testing.assert_allclose(found, expected[found.columns], atol=1e-5)


def test_repeated_leaves_share_their_cover_and_have_a_limit(monkeypatch):
    monkeypatch.setattr(folding, "_MOST_WHOLE_LEAVES", 0)
    columns = by_column(SimpleImputer(), one_hot(), sparse_threshold=1)
    pipeline = make_pipeline(columns, MODELS["xgboost"]())
    model = check(pipeline, TEXT)
    assert [tree.training.rows for tree in model.trees] == pytest.approx([400] * 8)
    monkeypatch.setattr(building, "MOST_LEAVES", 8 * 16)
    with pytest.raises(TreegenError, match="sparse_threshold=0"):
        import_model(pipeline)


@pytest.mark.parametrize(
    "model",
    [MODELS["xgboost"](missing=0), MODELS["lightgbm"](zero_as_missing=True)],
    ids=["xgboost", "lightgbm"],
)
def test_the_model_s_own_missing_number(model):
    pipeline = make_pipeline(SimpleImputer(), steps.MaxAbsScaler(), model)
    check(pipeline, TEXT[NUMBERS])


NUMBER_STEPS = {
    "log1p": FunctionTransformer(np.log1p),
    "falling": FunctionTransformer(np.negative),
    "abs": FunctionTransformer(np.abs),
    "clipped": steps.MinMaxScaler(clip=True),
    "quantiles": steps.QuantileTransformer(n_quantiles=50),
    "power": steps.PowerTransformer(),
    "selected": make_pipeline(SimpleImputer(), SelectKBest(f_regression, k=2)),
    "varied": VarianceThreshold(0.6),
    "picked": FunctionTransformer(lambda frame: frame[["debt", "age"]]),
    "union": make_union(SimpleImputer(), MissingIndicator()).set_params(
        transformer_weights={"simpleimputer": -2}
    ),
    "ordinal bins": make_pipeline(
        SimpleImputer(), steps.KBinsDiscretizer(encode="ordinal")
    ),
    "one-hot bins": make_pipeline(
        SimpleImputer(), steps.KBinsDiscretizer(9), SelectKBest(f_regression, k=20)
    ),
    "encoded bins": make_pipeline(
        SimpleImputer(), steps.KBinsDiscretizer(encode="ordinal"), steps.TargetEncoder()
    ),
}


@pytest.mark.parametrize("name", ["xgboost", "forest", "tree"])
@pytest.mark.parametrize("step", NUMBER_STEPS)
def test_steps_on_numbers(name, step):
    frame = TEXT[NUMBERS].replace(-1.0, -1.5)
    keep = "age != -1 and rate != -1 and debt != -1"
    check(make_pipeline(NUMBER_STEPS[step], MODELS[name]()), frame, keep=keep)


def test_narrow_bins_and_a_step_for_positive_numbers():
    frame = TEXT[NUMBERS].fillna(0) / 1e4 + 37.7
    check(make_pipeline(steps.KBinsDiscretizer(), MODELS["forest"]()), frame, False)
    box_cox = steps.PowerTransformer("box-cox")
    check(
        make_pipeline(box_cox, MODELS["lightgbm"]()), TEXT[["age"]], keep="~(age <= 0)"
    )


def test_the_table_shows_a_number_that_a_function_treats_apart():
    frame = TEXT[NUMBERS].fillna(-7777.0)
    blank = FunctionTransformer(lambda rows: rows.replace(-7777.0, np.nan))
    check(make_pipeline(blank, MODELS["xgboost"]()), frame, table=frame)


def test_the_table_shows_that_a_scaler_computes_in_32_bits():
    frame = TEXT[NUMBERS].astype(np.float32)
    pipeline = make_pipeline(steps.StandardScaler(), MODELS["xgboost"]()).fit(
        frame, TARGET
    )
    found = import_model(pipeline, table=frame).predict(frame)
    np.testing.assert_array_equal(found, pipeline.predict(frame))
    with pytest.raises(TreegenError, match="fitted on float32"):
        import_model(pipeline)


def test_the_table_s_rows_join_the_self_check():
    def blank_if_both(rows):
        return rows.assign(
            age=rows.age.mask(rows.rate.between(0.4, 0.7) & (rows.debt == 0))
        )

    pipeline = make_pipeline(FunctionTransformer(blank_if_both), MODELS["tree"]())
    pipeline.fit(frame := TEXT[NUMBERS], TARGET)
    with pytest.raises(TreegenError, match="of 400 probe rows"):
        import_model(pipeline, table=frame)


def test_a_step_of_the_user_s_own_and_one_that_makes_a_matrix_dense():
    class Drop(TransformerMixin, BaseEstimator):
        def fit(self, rows, labels):
            return self

        def transform(self, rows):
            return rows.drop(columns="extra")

    dense = FunctionTransformer(lambda matrix: matrix.toarray())
    columns = by_column("passthrough", one_hot(), sparse_threshold=1)
    frame = TEXT.assign(extra=1.0)
    check(make_pipeline(Drop(), columns, dense, MODELS["forest"]()), frame, table=frame)


@pytest.mark.parametrize("name", MODELS)
def test_a_target_encoder(name):
    check(
        make_pipeline(by_column("passthrough", steps.TargetEncoder()), MODELS[name]()),
        TEXT,
    )


@pytest.mark.parametrize(
    "model",
    [
        MODELS["xgboost"](enable_categorical=True),
        MODELS["lightgbm"](),
        HistGradientBoostingRegressor(max_iter=4),
    ],
    ids=["xgboost", "lightgbm", "histogram"],
)
def test_categories_that_pass_through_to_the_model(model):
    columns = by_column(steps.StandardScaler(), "passthrough").set_output(
        transform="pandas"
    )
    imported = check(make_pipeline(columns, model), FRAME)
    assert "city" in [column.name for column in imported.columns]


def test_codes_that_the_model_takes_as_categories():
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    model = MODELS["lightgbm"](categorical_column=[3, 4])
    check(make_pipeline(by_column("passthrough", encoder), model), TEXT)


def test_catboost_s_statistics_after_an_imputer():
    frame = (
        with_text(FRAME)
        .astype({"city": object})
        .mask(FRAME.isna() & (FRAME.columns == "city"))
    )
    columns = by_column(steps.StandardScaler(), SimpleImputer(strategy="constant"))
    pipeline = make_pipeline(columns, MODELS["catboost"](cat_features=[3, 4]))
    check(pipeline, frame, table=frame)
    with pytest.raises(TreegenError, match="table"):
        import_model(pipeline)


def test_generated_code_answers_as_a_sparse_pipeline():
    numbers = make_pipeline(SimpleImputer(strategy="median"), steps.RobustScaler())
    columns = by_column(numbers, one_hot(), sparse_threshold=1)
    pipeline = make_pipeline(columns, MODELS["xgboost"]()).fit(TEXT, TARGET)
    exec(generate(import_model(pipeline), "python"), module := {})
    found = list(map(module["predict"], TEXT.to_dict("records")))
    assert found == pipeline.predict(TEXT).tolist()


def test_a_step_on_text_is_refused():
    words = make_column_transformer((CountVectorizer(), "city"))
    pipeline = make_pipeline(words, MODELS["tree"]()).fit(with_text(FRAME), TARGET)
    with pytest.raises(TreegenError, match=r"CountVectorizer.*OneHotEncoder"):
        import_model(pipeline)


def test_a_function_before_an_encoder_needs_the_table():
    merge = FunctionTransformer(
        lambda rows: rows.replace("Rome", "Oslo").fillna("none")
    )
    pipeline = make_pipeline(merge, one_hot(), MODELS["forest"]())
    check(pipeline, TEXT[["city"]], table=TEXT[["city"]].query("city != 'Kyiv'"))
    with pytest.raises(TreegenError, match="may change the categories of 'city'"):
        import_model(pipeline)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (PCA(), "PCA: it combines columns"),
        (steps.Normalizer(), "Normalizer: it combines columns"),
        (steps.PolynomialFeatures(), "combines columns"),
        (KNNImputer(), "KNNImputer: it combines columns"),
        (FunctionTransformer(np.sin), "do not follow the order"),
        (FunctionTransformer(lambda rows: rows.rank()), "combines columns|order"),
        (FunctionTransformer(lambda rows: rows == 0.35), "cannot tell which column"),
    ],
)
def test_other_steps_are_refused_with_a_way_out(step, words):
    frame = TEXT[NUMBERS].fillna(0.35)
    with pytest.raises(TreegenError, match=f"({words}).*before the pipeline"):
        import_model(make_pipeline(step, MODELS["forest"]()).fit(frame, TARGET))
