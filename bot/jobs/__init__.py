"""The worker, and the relay between it and the ledger."""
