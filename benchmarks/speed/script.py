"""What people write today: pandas, scikit-learn and m2cgen. `script.py TABLE.csv`"""

import sys

import m2cgen
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

sys.setrecursionlimit(100_000)
frame = pd.read_csv(sys.argv[1])
labels = frame.pop("class").astype("category").cat.codes
model = DecisionTreeClassifier(random_state=0).fit(pd.get_dummies(frame), labels)
print(m2cgen.export_to_python(model))
