"""The Ledger, a module for each group of use cases."""
