"""Every tuned constant of the scorecard learner, with its reason.

Gains and prices are in units of log likelihood.
"""

# Bin

# Finer cuts gain nothing on new rows, and leave less room to choose round ones.
BINS = 64
# A long tail needs cuts of its own, at these shares of the rows from either end.
TAIL_SHARES = (0.002, 0.006)
# More rows than this change the points by less than they are rounded.
SEARCH_ROWS = 60_000

# Teach

# With more rows, the labels do as well without a boosted teacher.
MOST_ROWS_TO_TEACH = 18_000
# Synthetic rows fill the table to this many.
TAUGHT_ROWS = 6_000
# The share of a real row's target that is its own label, at each of two table sizes.
# The teacher has fitted some of that label already.
OWN_LABEL_SHARES, OWN_LABEL_ROWS = (0.05, 0.25), (500, 5_000)
# As for the tree, but lower: a card must also rank the rows between the classes.
OWN_CLASS_SHARE = 0.5

# Prices

# What a test must gain so as not to be chance: on the labels themselves, and on a
# teacher's smooth targets for two classes and for a number.
UNTAUGHT_PRICE, CLASS_PRICE, NUMBER_PRICE = 4.0, 0.07, 0.25
# Beyond that, a card with 2.7 times the tests must remove this share of the loss of a
# constant answer: for two classes, and for a number.
CLASS_SIZE_PRICE, NUMBER_SIZE_PRICE = 0.005, 0.004
# A card this small reads as easily as a smaller one.
FREE_TESTS = 10
# Past this many tests, a taught number's price against chance grows with them. Many
# small steps would otherwise follow the noise that the teacher has fitted.
MANY_TESTS = 45
# A test of an interaction is harder to read, and is one of many more to choose from.
INTERACTION_COST = 2.0
# Points that rise and fall by turns are hard to defend, and mostly follow noise. Each
# turn adds this to the cost of the test that makes it.
TURN_COST = 6.0
# A card keeps its interactions if together they remove this share of the loss of a
# constant answer. A teacher finds smaller ones in any table, by fitting its noise.
INTERACTIONS_GAIN = 0.01
# Each category of a column, past the first two, adds this to the cost of its tests.
CATEGORY_COST = 0.1

# Search

# This bounds time where the user sets no limit.
MOST_TESTS, MOST_ROUNDS = 250, 60
# Tests are added at the first share of their price, and dropped meanwhile at the
# second. Growing too far, to this many times a limit, gives the last pruning a choice.
PRICE_TO_ADD, PRICE_TO_STAY, ROOM = 0.6, 0.3, 1.4
# A round adds up to this share of the tests that the card has, if they gain this share
# of the round's best. They come from the best of the candidates, by their gain alone.
ROUND_SHARE, SHARE_OF_BEST, CANDIDATES = 0.3, 0.15, 40
# The most tests on a path of an interaction, and the cuts under which a round seeks
# new ones.
DEPTH, SEEDS = 3, 12
# Fewer real rows give a bin too unsure a value.
MIN_ROWS = 5
# Each bin's points are pulled to 0 by this many rows. For classes that also keeps the
# points of a pure bin finite.
CLASS_RIDGE, NUMBER_RIDGE = 2.0, 0.02
# In a refit, they are pulled to their old points instead, by this many.
CLASS_REFIT_ROWS, NUMBER_REFIT_ROWS = 30, 10
# Under `--link log`, a label's variance is taken to grow with this power of its mean.
# It takes zeros, and weighs a small price's error nearly as a large one's.
TWEEDIE_POWER = 1.7

# Round

# Points are rounded to a power of ten below this share of what one row leaves unknown.
POINT_STEP = 0.03
# Whole points may all move by one of these before they are rounded. Earlier is better.
SHIFTS = sorted((step / 40 for step in range(-10, 11)), key=abs)

# Count

# A band of scores holds at most 2% of a class, so `--recall` overshoots by no more.
BANDS = 100
