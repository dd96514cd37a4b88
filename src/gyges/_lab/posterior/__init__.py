"""The amortised posterior, trained on simulated organisms."""
