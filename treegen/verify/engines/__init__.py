"""Putting rows in front of a SQL engine, without writing to a user's database."""
