"""The tree, its meaning and its file format. Learners and backends meet here."""
