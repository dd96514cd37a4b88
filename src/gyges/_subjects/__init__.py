"""Who answers: one small protocol, and the providers behind it."""
