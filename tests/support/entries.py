"""What must hold of every entry."""


def assert_tests_are_intervals(entry):
    families = (finding for within in entry.families.values() for finding in within.values())
    parts = (*entry.areas.values(), *entry.risks.values())
    for found in (*entry.findings.values(), *families, *parts, *entry.lags):
        low = -float("inf") if found.low is None else found.low
        high = float("inf") if found.high is None else found.high
        assert (found.state == "effect") == (low > 0 or high < 0), found
        assert low <= found.estimate <= high, found
        if (ratio := getattr(found, "ratio", None)) and found.state == "effect":
            assert ratio.low >= 1 or ratio.high <= 1, found
