"""From a reply to a number: rules, choices, judges and probes."""
