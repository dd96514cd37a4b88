"""One module for each figure: records in, a `Drawing` out."""
