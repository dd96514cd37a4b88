"""The words that explain a result to a reader who has not seen the manual."""

import math

from gyges.results.result import Entry

_TELLING_BAYES_FACTOR = 3


def favours_carry_over(entry: Entry) -> bool:
    """Otherwise the fitted belief and its decay are mostly the prior."""
    return (entry.log10_bayes_factor or 0) > math.log10(_TELLING_BAYES_FACTOR)
