"""The batch services of OpenAI, Anthropic and Google: half the price, within a day."""
