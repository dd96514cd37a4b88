"""What to run next: the best design with its power and cost, and the search for cues."""
