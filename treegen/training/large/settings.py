"""The tuned constants of learning past the memory budget, each with its reason."""

# The first sample

# Half of the budget stays free, for rows on their way in and for copies.
SAMPLE_SHARE_OF_BUDGET = 0.5
# However rare the classes are, they may fill this much of a sample between them.
SHARE_FOR_RARE_CLASSES = 0.25
# A class of which this many rows are expected will not be missed by chance.
FEWEST_OF_A_CLASS = 25
# A class that was sampled at a high rate gets a low weight to make up for it, but
# keeps the weight of this many rows, or the learner would take its rules for chance.
LEAST_WEIGHT_OF_A_CLASS = 200
# A limit on leaves makes the learner grow further. The exact counts then prune.
LEAVES_FROM_A_SAMPLE = 4_000

# Grafts

# By `--effort`. Each round takes two passes: one for rows and one for counts.
ROUNDS = {"fast": 1, "normal": 3, "thorough": 6}
# A sample shows a split if it saves this many standard errors. Otherwise the leaf
# needs a sample of its own.
STANDARD_ERRORS_TO_SHOW = 3
# These bound the size of the tree, and so of the SQL that counts it.
MOST_GRAFTS, LEAVES_IN_A_GRAFT = 128, 32
# As multiples of the first sample. The learner takes one leaf at a time, so more fit.
ROWS_IN_ALL_GRAFTS, ROWS_IN_ONE_GRAFT = 1.4, 0.5
