"""The model providers that this machine seems ready for. Only names are looked at; nothing is run or contacted."""

import os
import shutil
from dataclasses import dataclass
from importlib.metadata import distributions


@dataclass(frozen=True)
class Offer:
    provider: str  # as in `PROVIDER:MODEL`
    title: str
    key_variable: str | None = None
    missing_extra: str | None = None


# With the package that its client needs, for those that Headway installs only as an extra.
_HOSTED = (
    ("anthropic", "Anthropic", ("ANTHROPIC_API_KEY",), None),
    ("openai", "OpenAI", ("OPENAI_API_KEY",), None),
    ("google", "Google Gemini", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "google-genai"),
    ("openrouter", "OpenRouter", ("OPENROUTER_API_KEY",), None),
    ("deepseek", "DeepSeek", ("DEEPSEEK_API_KEY",), None),
    ("groq", "Groq", ("GROQ_API_KEY",), "groq"),
    ("mistral", "Mistral", ("MISTRAL_API_KEY",), "mistralai"),
)


def find_offers() -> list[Offer]:
    offers = []
    for provider, title, variables, package in _HOSTED:
        if variable := next((name for name in variables if os.environ.get(name)), None):
            lacks_client = package and not any(distributions(name=package))
            offers.append(Offer(provider, title, variable, provider if lacks_client else None))
    if shutil.which("ollama"):
        offers.append(Offer("ollama", "Ollama"))
    return offers
