"""All that needs torch to learn: trained organisms and the amortised posterior."""
