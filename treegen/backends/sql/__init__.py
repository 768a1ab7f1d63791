"""The SQL target: an expression, a condition or a query, in one dialect."""

from treegen.backends.sql.emit import emit as emit
