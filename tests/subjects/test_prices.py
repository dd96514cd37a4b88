import pytest

from gyges._subjects.prices import Price, is_another_model, known_price


def test_a_dated_model_has_its_list_price():
    assert known_price("openai/gpt-4o-2024-08-06") == Price(input=2.5, cached=1.25, output=10)


def test_the_surcharge_for_writing_to_the_cache_is_counted():
    assert known_price("anthropic/claude-sonnet-4-5") == Price(3, 0.3, 15, written=3.75)


@pytest.mark.parametrize(
    "name", ["openai/unheard-of", "openai-api/mine/gpt-4o", "openai/azure/gpt-4o", "local/x", ""]
)
def test_a_price_is_never_guessed(name):
    assert known_price(name) is None


@pytest.mark.parametrize(
    ("name", "served", "is_another"),
    [
        ("openai/gpt-5.6", "gpt-5.6-sol", False),
        ("openai/gpt-4", "gpt-4-0613", False),
        ("anthropic/claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("google/gemini-flash-latest", "gemini-2.5-flash", False),
        ("google/gemini-2.5-flash", "models/gemini-2.5-flash-preview-09-2025", False),
        ("deepseek/deepseek-chat", "deepseek-v4-pro", False),
        ("openrouter/anthropic/claude-sonnet-4.5:nitro", "anthropic/claude-4.5-sonnet-0929", False),
        ("openai/gpt-5.4", "gpt-5.2-2025-12-11", True),
        ("openai/gpt-5", "gpt-5-mini", True),
        ("anthropic/claude-fable-5", "claude-opus-4-8", True),
    ],
)
def test_a_snapshot_or_an_alias_is_not_another_model(name, served, is_another):
    assert is_another_model(name, served) == is_another
