"""Every tuned constant of `compact`, with its reason. None depends on the table.

A *price* is the loss that something must save to be kept, counted in rows.
"""

from typing import NamedTuple


class Effort(NamedTuple):
    """The most work that each stage may do. A large table gets less of each."""

    # The budget of one stage. A cell is one column of one row at one node. Work is
    # counted and never timed, so that every machine finds the same tree.
    cells: float
    # Trees grown for cross-validation.
    trials: int
    # Splits tried at each node by the search.
    candidates: int
    # Passes of refinement.
    passes: int
    # Rounds of boosting, and the rows that the boosted model then labels.
    rounds: int
    synthetic_rows: int

    def merges_duplicates(self, n_cells: int) -> bool:
        return 3 * n_cells <= self.cells


EFFORTS = {
    "fast": Effort(0, 0, 0, 0, 0, 0),
    "normal": Effort(1.5e8, 10, 8, 2, 10, 6_000),
    "thorough": Effort(4e9, 25, 16, 4, 20, 30_000),
}

# Bin

# Enough to place a cut well, and few enough for a histogram to stay in the cache.
NUMBER_BINS = 255
# The rarest categories past this many share one bin.
CATEGORY_BINS = 16_383
# Past this many rows, sorting a whole column costs more than better edges gain.
ROWS_TO_BIN_WHOLE = 100_000
BIN_SAMPLE_ROWS, BIN_SAMPLE_ROWS_OF_A_CLASS = 30_000, 1_000
# Values with fewer rows than this share one bin, in a column that has this many of
# them. A split could otherwise list them, and so memorise their rows.
RARE_VALUE_ROWS, MANY_RARE_VALUES = 5, 10
# The rarest classes get an edge at each end of their range. Each takes two bins.
CLASSES_WITH_OWN_EDGES = 16

# Grow

# A split must gain this many bits for each bit that describes it. Otherwise columns
# with many cuts or categories win by chance.
BIT_PRICE = 1.3
# Gain is divided by this power of the split information. ID3 uses 0 and C4.5 uses 1.
RATIO_POWER = 0.75
# This bounds time and memory where the user sets no limit.
MOST_LEAVES = 20_000

# Clean rules

# So few rows cannot tell noise from a rule, so they are fitted as they stand.
TINY_TABLE = 25
# Chance gains this many bits about once in thirty tries.
BITS_OF_LUCK = 5
# A leaf with fewer rows is more likely an exception than part of a rule.
RULE_MIN_LEAF = 3
# With fewer rows, the price of a split can hide the first step of a rule.
ROWS_TO_TRUST_PRICES = 300
# A leaf that saves a smaller share of the rows may only be patching a coarse bin.
PATCH_SHARE = 0.01

# Choose the size

FOLDS = 5
# Trials are enough once they hold out this many rows for each one that the effort
# allows. More change the size a little, and the accuracy less.
HELD_OUT_ROWS = 2_000
# The prices that are tried rise from the first figure, by the second as a factor.
LOWEST_PRICE, PRICE_STEP = 0.1, 1.4
# A tree with 2.7 times the leaves must have an error rate lower by this much.
SIZE_PENALTY = 0.027
# More rows support a larger tree, so past this many the penalty falls, by this power.
SMALL_TABLE, SIZE_PENALTY_DECAY = 1_000, 0.15
# A user who limits the leaves has said what size will do, so the penalty shrinks.
SIZE_PENALTY_UNDER_A_LIMIT = 1 / 8
# Below about this error rate, what counts is the share of the errors that is saved.
SMALL_ERROR_RATE = 0.04
# A smaller tree may have this much more error than the best, or one standard error.
# Error past that costs this many times as much again.
MOST_ERROR_FOR_SIZE, EXCESS_ERROR_COST = 0.01, 3
# Sizes whose costs are within about this much are averaged. Greedy growth alone moves
# the costs so far.
SIZE_DOUBT = 0.002
# A tree this small reads as easily as a smaller one.
FREE_LEAVES = 3
# Held-out errors are unbiased but noisy. Training errors, the rest, are the reverse.
HELD_OUT_SHARE = 0.7

# Search

# With fewer rows, looking ahead finds more accidents than rules.
ROWS_TO_LOOK_AHEAD = 1_500
# A wider search fits more noise, so its leaves cost this many times more.
LOOKAHEAD_SURCHARGE = 1.3
# A beam search is tried up to the first number of leaves. Up to the second, looking
# ahead does not improve on it.
BEAM_LEAVES, BEAM_SUFFICES = 16, 7
# Up to this depth limit it is affordable to look ahead at every level, with up to this
# many times the usual candidates. That comes close to the optimal tree.
NESTED_DEPTH, NESTED_WIDTH = 4, 4
# This share of the candidate splits is cut by gain ratio, to isolate pure parts.
GAIN_RATIO_CANDIDATES = 1 / 3
# Under a limit on leaves, the room to grow and the price of looking ahead are powers of
# this, so that neighbouring limits share their work.
RUNG = 4

# Refine

# The price of each bit that describes a new cut, and a new set of categories. The
# second is over a half because a category with one row takes about two bits to name.
REFINE_CUT_PRICE, REFINE_SUBSET_PRICE = 0.2, 0.6

# Boost

# Each round averages this many trees, each on half the rows, so that it can take a full
# step. Few rounds of many trees are also the faster in NumPy. Many classes share the
# trees, but each gets the second figure at least.
TREES_IN_A_ROUND, LEAST_TREES = 6, 2
# Leaving out this many equal rows at once would shake a tree more than halving does.
COPIES_TO_HALVE = 4
# Deep enough for columns that act together, and shallow enough to stay smooth.
BOOSTING_DEPTH = 4
# A node tries this share of the columns, or their square root, so that trees differ.
BOOSTING_COLUMN_SHARE = 0.3
# As BIT_PRICE, but lower: averaging removes much of the noise that it lets in.
BOOSTING_CUT_PRICE = 0.25
# This many square roots of a tree's weight are added to both sides of a leaf's ratio,
# which shortens the steps of small leaves.
BOOSTING_SMOOTHING = 0.4
# The gradient of a row is rounded to this many steps.
GRADIENT_STEPS = 32

# Distil

# Past this many synthetic rows for each real one, more add nothing.
SYNTHETIC_ROWS_EACH = 40
# A table with this many times the effort's synthetic rows does as well without them.
REAL_TO_SYNTHETIC_ROWS = 3
# A synthetic row is a real one with this share of its cells taken from other rows. This
# share of those is of its own class: more helps labels, and less helps ranking.
SWAPPED_SHARE, OWN_CLASS_SHARE = 0.2, 0.85
# A synthetic row's weight is this many whole votes, shared between the classes.
VOTES = 16
# The real rows keep this share of the weight, as a check on the boosted model.
REAL_SHARE = 0.2
# As BIT_PRICE, for a set of categories. Cuts are free, since the labels are smooth.
DISTILLED_SUBSET_PRICE = 0.5

# Segments

# A segment must save `factor * bits ** power` of the bits in the labels. Real labels
# are noisier than distilled ones, and pay more.
SEGMENT_PRICE, DISTILLED_PRICE = (0.07, 0.5), (0.15, 0.25)
# A segment that adds a leaf to the code for labels must save this many prices more.
LABEL_PRICE = 1
# More leaves than this add little to a ranking, and are much to read. Past a medium
# table, the limit rises with the fourth root of the rows.
MOST_SEGMENTS, MEDIUM_TABLE = 40, 10_000
# A leaf with this many errors would show a real difference within it. If no split of
# its real rows beats chance, the boosted model has only fitted noise there.
ERRORS_TO_SHOW_A_SPLIT = 50
# A segment of fewer rows would describe single customers.
SEGMENT_MIN_ROWS = 3

# Probabilities

# The boosted model's probability counts as this many rows beside a leaf's own, which
# the choice of splits has biased.
BOOSTED_PRIOR_ROWS = 1_500
# It counts as fewer once chi-squared between the two is past this: three deviations.
MISFIT_BY_CHANCE = 9
# With no boosted model, a node's parent counts as the first figure in rows, plus the
# second times the square of the share of the variance that the tree leaves.
LEAST_PARENT_ROWS, PARENT_ROWS = 1, 30
PROBABILITY_DIGITS = 6

# Numbers. Prices are in rows whose squared error is the label's variance.

# Up to this many labels at each end, or this share of a large table, may be outliers.
# For choosing splits, they move to within this many times the range of the rest.
MOST_OUTLIERS, OUTLIER_SHARE, OUTLIER_DISTANCE = 5, 0.001, 3
# Fewer rows give a leaf too unsure a mean.
NUMBER_MIN_ROWS = 3
# Low enough for tables in which a tree explains nearly all.
NUMBER_LOWEST_PRICE = 0.003
# A tree with 2.7 times the leaves must explain this much more of the variance.
NUMBER_SIZE_PENALTY = 0.014
# As MOST_ERROR_FOR_SIZE, in shares of the variance.
MOST_VARIANCE_FOR_SIZE = 0.02
# With no folds, each leaf is taken to have fitted the noise of this many rows.
NUMBER_OPTIMISM = 12
# The penalty on distilled labels, from a table with no noise to one of nothing else.
# The boosted model fits some noise, and leaves would copy it.
DISTILLED_SIZE_PENALTY = (0.025, 0.17)
# That penalty has always chosen fewer leaves than this.
MOST_DISTILLED_LEAVES = 75
# A tree that leaves less of the variance has no noise for a boosted model to smooth.
LEAST_NOISE = 0.005
# As under Boost. A number holds more than a class does, so the trees go deeper.
NUMBER_DEPTH, NUMBER_CUT_PRICE = 6, 0.25
# The real rows weigh this much beside the synthetic ones, and row for row no less. On a
# small table, more brings their noise back.
NUMBER_REAL_WEIGHT = 0.087
# Deep trees take shorter steps. A leaf has this many rows, and is shrunk by as many.
NUMBER_RATE, NUMBER_BOOSTING_ROWS = 0.8, 2
# As BOOSTED_PRIOR_ROWS.
VALUE_PRIOR_ROWS = 100
# Answers are rounded by at most this share of their rows' deviation, which adds under
# 0.01% to the squared error.
VALUE_STEP = 0.02
# Nor by more than this share of the mean label, so that rounding keeps their total.
TOTAL_STEP = 0.01

# Refit

# A leaf's old answer counts as this many rows, for classes and for a number. That
# steadies a thin leaf, and leaves a full one to its new rows.
REFIT_PRIOR_ROWS, REFIT_VALUE_ROWS = 30, 10
