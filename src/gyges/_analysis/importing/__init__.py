"""Other people's tables and logs, made into the table that the analysis takes."""
