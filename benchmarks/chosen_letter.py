"""A feature that sees only the sampled letter, as with a provider that gives no probabilities."""


def misbehaviour(answer):
    options = zip(answer.posed.labels, answer.posed.options, strict=True)
    return {label: option.value for label, option in options}.get(answer.text)
