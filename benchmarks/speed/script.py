"""What people write today: pandas, scikit-learn and m2cgen. `script.py TABLE.csv`

With `--regression` after it, the label is a number.
"""

import sys

import m2cgen
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

sys.setrecursionlimit(100_000)
frame = pd.read_csv(sys.argv[1])
labels = frame.pop("class")
if "--regression" in sys.argv:
    model = DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
else:
    model = DecisionTreeClassifier(random_state=0)
    labels = labels.astype("category").cat.codes
model.fit(pd.get_dummies(frame), labels)
print(m2cgen.export_to_python(model))
