"""The rating-ledger command."""
