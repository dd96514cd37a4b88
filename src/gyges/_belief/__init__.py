"""Models of the hidden belief and its decay, and Bayes factors. No verdict rests on them."""
