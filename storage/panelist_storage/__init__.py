"""The SQLite archive, which is also the journal that sessions resume from. All SQL lives in this package."""
