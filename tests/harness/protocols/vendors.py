"""How each vendor departs from the protocol that it claims to speak."""

import re

from .base import Refusal, as_text, event
from .gemini import FOREIGN_CALL, Gemini
from .openai import OpenAI
from .responses import Responses


class Vendor(OpenAI):
    def conversation(self, body, model):
        conversation = super().conversation(body, model)
        self.check(body, model)
        return conversation

    def check(self, body, model):
        """Raises a Refusal."""

    def refuse(self, message, status=400, **more):
        raise Refusal(status, self.error(status, message, **more))

    def usage_with_finish(self, request, finish, **usage):
        return [self.chunk(request, self.choice({}, finish), **usage)]


class RealOpenAI(Vendor):
    def check(self, body, model):
        if "max_tokens" in body:
            self.refuse(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                param="max_tokens",
                code="unsupported_parameter",
            )
        effort = body.get("reasoning_effort")
        reasons = re.match(r"o\d|gpt-5(-|$|\.[56])", model) and effort != "none"
        if reasons and body.get("temperature", 1) != 1:
            self.refuse(
                f"Unsupported value: 'temperature' does not support {body['temperature']} with "
                "this model. Only the default (1) value is supported.",
                param="temperature",
                code="unsupported_value",
            )
        allowed = {"gpt-5.4": (None, "none"), "gpt-5.5": (None, "none"), "gpt-5.6": ("none",)}
        efforts = () if model.startswith("gpt-6") else allowed.get(model[:7], (effort,))
        if "tools" in body and effort not in efforts:
            self.refuse(
                f"Function tools with reasoning_effort are not supported for {model} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'.",
                param="reasoning_effort",
            )

    def stream(self, request, answer):
        answer.reasoning = None  # it is charged for, and never shown
        return super().stream(request, answer)


class Azure(RealOpenAI):
    base = "/openai/v1"

    def key(self, headers):
        return headers.get("api-key")

    def stream(self, request, answer):
        content, end = super().stream(request, answer)
        filters = [{"prompt_index": 0, "content_filter_results": {}}]
        first = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
        return [event({**first, "prompt_filter_results": filters}), *content], end


class AzureResponses(Responses):
    base, key = Azure.base, Azure.key


class Groq(Vendor):
    base = "/openai/v1"
    reasoning_member = "reasoning"
    retired = ("llama-3.3-70b-versatile", "llama-3.1-8b-instant", "llama3-70b-8192")

    def check(self, body, model):
        if model in self.retired:
            message = f"The model `{model}` does not exist or you do not have access to it."
            self.refuse(message, 404, code="model_not_found")
        for position, message in enumerate(body["messages"]):
            if "reasoning_content" in message:
                self.refuse(f"'messages.{position}' : property 'reasoning_content' is unsupported")

    def ending(self, request, finish, counts):
        return self.usage_with_finish(request, finish, x_groq={"id": "req_1", "usage": counts})


class DeepSeek(Vendor):
    base = ""

    def check(self, body, model):
        thinks = body.get("thinking", {}).get("type") != "disabled"
        replies = [message for message in body["messages"] if message["role"] == "assistant"]
        if thinks and "tools" in body and not all("reasoning_content" in one for one in replies):
            self.refuse(
                "The `reasoning_content` in the thinking mode must be passed back to the API."
            )

    def counts(self, usage):
        hits = {"prompt_cache_hit_tokens": usage.cached}
        misses = {"prompt_cache_miss_tokens": usage.input - usage.cached}
        return super().counts(usage) | hits | misses

    def stream(self, request, answer):
        content, end = super().stream(request, answer)
        return ["\n\n", *content], end


class Mistral(Vendor):
    members = (
        "model messages temperature top_p max_tokens stream stop random_seed metadata n tools "
        "response_format tool_choice presence_penalty frequency_penalty parallel_tool_calls "
        "reasoning_effort prompt_mode prompt_cache_key safe_prompt"
    )
    message_members = "role content name prefix tool_calls tool_call_id"

    def error(self, status, message):
        kind = "invalid_request_error"
        return {"object": "error", "message": message, "type": kind, "param": None, "code": None}

    def late_error(self, message):
        return event({"choices": self.choice({}, "error")})

    def check(self, body, model):
        extra = [["body", name] for name in body if name not in self.members.split()]
        for position, message in enumerate(body["messages"]):
            names = sorted(set(message) - set(self.message_members.split()))
            extra += [["body", "messages", position, message["role"], name] for name in names]
        if extra:
            fault = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
            self.refuse({"detail": [{**fault, "loc": place} for place in extra]}, 422)

        previous = None
        for message in body["messages"]:
            if (previous, message["role"]) == ("tool", "user"):
                self.refuse("Unexpected role 'user' after role 'tool'")
            previous = message["role"]
            for one in message.get("tool_calls", []):
                if not re.fullmatch(r"[A-Za-z0-9]{9}", one["id"]):
                    self.refuse(
                        f"Tool call id was {one['id']} but must be a-z, A-Z, 0-9, with a length "
                        "of 9."
                    )

    def call_id(self, request, index):
        return f"m{request.turn:04}{index:04}"

    def reasoning_delta(self, piece):
        return {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]}]}

    def call_deltas(self, request, answer):
        for index, (call_id, name, arguments) in enumerate(answer.calls):
            function = {"name": name, "arguments": arguments}
            yield {"index": index, "id": call_id, "function": function}

    def ending(self, request, finish, counts):
        return self.usage_with_finish(request, finish, usage=counts)


class XAI(Vendor):
    def error(self, status, message):
        return {"code": "Client specified an invalid argument", "error": message}

    def counts(self, usage):
        return super().counts(usage) | {"completion_tokens": usage.output - usage.reasoning}


class GeminiCompatible(Vendor):
    base = "/v1beta/openai"

    def error(self, status, message):
        return [Gemini(self.signatures).error(status, message)]

    def check(self, body, model):
        for message in body["messages"]:
            for one in message.get("tool_calls", [])[:1]:
                signature = one.get("extra_content", {}).get("google", {}).get("thought_signature")
                if not signature:
                    self.refuse("Function call is missing a thought_signature.")
                if signature != FOREIGN_CALL:
                    self.signatures.open(self.name, model, signature)

    def call_deltas(self, request, answer):
        for index, (call_id, name, arguments) in enumerate(answer.calls):
            function = {"name": name, "arguments": as_text(arguments)}
            delta = {"id": call_id, "type": "function", "function": function}
            if index == 0:
                signature = self.signatures.sign(request, answer.reasoning)
                delta["extra_content"] = {"google": {"thought_signature": signature}}
            yield delta

    def ending(self, request, finish, counts):
        return super().ending(request, "stop" if finish == "tool_calls" else finish, counts)


class Perplexity(Responses):
    """Its calls come whole, and its counts have names of their own."""

    def items(self, request, answer):
        for opening, whole, between in super().items(request, answer):
            yield opening, whole, [one for one in between if one[0].startswith("output_text")]

    def counts(self, usage):
        details = {
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.cache_write,
        }
        return super().counts(usage) | {"input_tokens_details": details}


VENDORS = {
    "openai": [RealOpenAI],
    "azure": [Azure, AzureResponses],
    "groq": [Groq],
    "deepseek": [DeepSeek],
    "mistral": [Mistral],
    "xai": [XAI],
    "google": [GeminiCompatible],
    "perplexity": [Perplexity],
}
