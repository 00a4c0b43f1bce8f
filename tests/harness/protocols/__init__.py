"""The protocols that the scripted provider speaks. Each reads a request as strictly as the real
service does, and writes a reply as it would."""

from .anthropic import Anthropic
from .base import Answer, Malformed, Refusal, Signatures, Usage
from .constrained import schema_text
from .gemini import Gemini
from .ollama import Ollama
from .openai import OpenAI
from .responses import Responses
from .vendors import VENDORS

PROTOCOLS = {one.name: one for one in (OpenAI, Ollama, Anthropic, Gemini, Responses)}

__all__ = [
    "PROTOCOLS",
    "VENDORS",
    "Answer",
    "Malformed",
    "Refusal",
    "Signatures",
    "Usage",
    "schema_text",
]
