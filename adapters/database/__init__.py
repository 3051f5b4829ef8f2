"""SQLite and PostgreSQL: connections, transactions, locks, tables and migrations. It knows no rating rule."""
