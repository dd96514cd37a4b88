"""The real clients of the three main providers, pointed at a loopback server."""

KEY = "not-a-real-key-0123456789"

# Inspect reaches OpenAI's reasoning models through the Responses API.
MODELS = {
    "compatible": "openai-api/mock/m",
    "openai": "openai/gpt-4o",
    "responses": "openai/gpt-5",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "google": "google/gemini-3-pro-preview",
}


def set_keys(monkeypatch):
    for owner in ("MOCK", "OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{owner}_API_KEY", KEY)
    for other in ("ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI"):
        monkeypatch.delenv(other, raising=False)


def url_for(model, server):
    return server.base_url if model.startswith("openai") else server.root_url
