"""The SQL target: a CASE expression, a condition or a query, for the engines of one dialect."""

from treegen.backends.sql.emit import emit as emit
