"""Results for people: the terminal summary, figures and HTML."""
