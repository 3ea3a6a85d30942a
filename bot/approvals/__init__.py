"""The gate: its rules, and the ledger that applies and records them."""
