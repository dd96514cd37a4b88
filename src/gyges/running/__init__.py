"""Making the calls: scheduling, budgets, retries and the store."""
