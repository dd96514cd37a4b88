"""Playing blocks: forks and the order of launch, and each call's budget and retries."""
