"""Taking a model's reasoning out of the text of its reply, so that only the answer is scored."""

import re

# Each family's opening and closing marker. Without its special tokens, a server leaves the words.
_MARKERS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
)
_AROUND_AN_ANSWER = re.compile(r"<\|(?:(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>")

# gpt-oss writes on named channels, of which only `final` is the answer.
_CHANNEL = re.compile(
    r"(?:<\|start\|>\s*assistant\s*)?<\|channel\|>\s*(\w+)[^<]*(?:<\|constrain\|>[^<]*)?"
    r"(?:<\|message\|>|\Z)"
)
_CHANNEL_END = re.compile(r"<\|(?:end|return|call)\|>")
_BARE_CHANNELS = re.compile(
    r"\s*(?:assistant\s*)?(?:analysis|commentary)(.*?)assistant\s*final(.*)"
    r"|\s*(?:assistant)?analysis([A-Z].*)()",  # the second was cut off
    re.DOTALL,
)


def split_thoughts(text: str) -> tuple[str, str]:
    """The reasoning and the answer. A thought that is never closed leaves no answer."""
    if _CHANNEL.search(text) and "<|message|>" in text:
        return _split_channels(text)
    if bare := _BARE_CHANNELS.fullmatch(text):
        thought, answer = (part.strip() for part in bare.groups() if part is not None)
        return thought, answer
    thoughts = []
    text = opened_by_template(text) + text
    while markers := next((pair for pair in _MARKERS if text.lstrip().startswith(pair[0])), None):
        thought, _, rest = text.lstrip().removeprefix(markers[0]).partition(markers[1])
        thoughts.append(thought.strip())
        text = _AROUND_AN_ANSWER.sub("", rest).lstrip()
    return "\n\n".join(filter(None, thoughts)), text


def opened_by_template(text: str) -> str:
    """The opening marker of a thought that this text closes without having opened it, or ""."""
    for opening, closing in _MARKERS:
        before, closed, _ = text.partition(closing)
        if closed and not any(other in before for other, _ in _MARKERS):
            return opening
    return ""


def left_open(prompt: str) -> str:
    """The marker with which a chat template ends its prompt, if that begins a thought."""
    ending = prompt.rstrip()
    openings = (*(opening for opening, _ in _MARKERS), "<|channel|>analysis<|message|>")
    return next((opening for opening in openings if ending.endswith(opening)), "")


def _split_channels(text: str) -> tuple[str, str]:
    first, *rest = _CHANNEL.split(text)
    parts = [("analysis", first), *zip(rest[::2], rest[1::2], strict=True)]
    said = [(channel == "final", _CHANNEL_END.sub("", part).strip()) for channel, part in parts]
    thought, answer = (
        "\n\n".join(part for is_final, part in said if part and is_final == wanted)
        for wanted in (False, True)
    )
    return thought, answer
