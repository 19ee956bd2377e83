"""Bills a request's input by the rules that OpenAI and Anthropic publish for their prompt caches.

Where the rules leave room, it takes the reading that costs more:
- A reply's schema comes before the messages, so a call with another schema reads nothing.
- A prefix can be read only once the call that writes it has been answered.
- OpenAI sends the 16th call in a minute with one key and one opening to another, empty cache.
"""

import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from tokens import tokens_of

READ_PRICE = 0.1
MARKS_MAX = 4
ANTHROPIC_LOOKBACK_BLOCKS = 20
OPENAI_INCREMENT_TOKENS = 128
OPENAI_ROUTED_TOKENS = 256
OPENAI_CALLS_PER_CACHE_MINUTE = 15


@dataclass(frozen=True)
class CacheRules:
    name: str
    # The model rule that Understudy has for such a model.
    marks: Literal["key", "breakpoint", "cache_control"]
    tokens_min: int
    write_price: float
    lifetime_s: float

    @property
    def api(self) -> str:
        return "anthropic" if self.marks == "cache_control" else "openai"


MODELS = [
    CacheRules("Claude Opus 5", "cache_control", 512, 1.25, 300),
    CacheRules("Claude Sonnet 5", "cache_control", 1024, 1.25, 300),
    CacheRules("GPT-6", "breakpoint", 1024, 1.25, 1800),
    CacheRules("GPT-5.4", "key", 1024, 1, 300),
]


@dataclass(frozen=True)
class Usage:
    plain: int
    read: int
    written: int

    @property
    def tokens(self) -> int:
        return self.plain + self.read + self.written

    def cost(self, rules: CacheRules) -> float:
        """In tokens at the plain price."""
        return self.plain + self.read * READ_PRICE + self.written * rules.write_price


def messages_of(request: Any) -> list[tuple[str, list[Any]]]:
    """Each message's role and its blocks of text, in either dialect."""
    system = [{"role": "system", "content": request["system"]}] if "system" in request else []
    return [
        (each["role"], [{"text": each["content"]}] if isinstance(each["content"], str) else each["content"])
        for each in system + request["messages"]
    ]


def schema_of(request: Any) -> Any:
    holder = request.get("response_format", {}).get("json_schema")
    return (holder or request.get("output_config", {}).get("format", {})).get("schema")


class Prompt:
    """A request's tokens. `block_ends` and `marks` are counts of them."""

    def __init__(self, request: Any) -> None:
        schema = schema_of(request)
        self.tokens = tokens_of(json.dumps(schema, separators=(",", ":"))) if schema else ()
        self.block_ends: list[int] = []
        self.marks: list[int] = []
        for role, blocks in messages_of(request):
            self.tokens += (-1, -2, *tokens_of(role), -3)
            for block in blocks:
                assert block["text"].strip(), "A block of white space is refused."
                self.tokens += tokens_of(block["text"])
                self.block_ends.append(len(self.tokens))
                if "cache_control" in block or "prompt_cache_breakpoint" in block:
                    assert role != "assistant" or "cache_control" in block, "OpenAI may refuse this mark."
                    self.marks.append(len(self.tokens))
        assert len(self.marks) <= MARKS_MAX

    def prefix(self, length: int) -> int:
        return hash(self.tokens[:length])


class PromptCache:
    """Safe to use from any thread."""

    def __init__(self, rules: CacheRules) -> None:
        self.rules = rules
        self.lock = threading.Lock()
        self.expiries: dict[tuple[object, int], float] = {}
        self.arrivals: dict[object, list[float]] = defaultdict(list)

    def serve(self, request: Any, latency_s: float) -> Usage:
        """Returns after that time, when what the request wrote can be read."""
        prompt = Prompt(request)
        readable, writable = self.prefix_lengths(request, prompt)
        writable = [length for length in writable if length >= self.rules.tokens_min]
        with self.lock:
            now = time.monotonic()
            server = self.route(request, prompt, now)
            hits = [n for n in readable if self.expiries.get((server, prompt.prefix(n)), 0) > now]
        read = max(hits, default=0)
        time.sleep(latency_s)
        with self.lock:
            for length in [*writable, read] if read else writable:
                self.expiries[server, prompt.prefix(length)] = now + self.rules.lifetime_s
        written = max([read, *writable]) - read if self.rules.write_price > 1 else 0
        return Usage(len(prompt.tokens) - read - written, read, written)

    def prefix_lengths(self, request: Any, prompt: Prompt) -> tuple[list[int], list[int]]:
        """Where the provider looks for a prefix, and where it stores one."""
        if self.rules.marks == "key":
            steps = list(range(self.rules.tokens_min, len(prompt.tokens) + 1, OPENAI_INCREMENT_TOKENS))
            return steps, steps
        if self.rules.marks == "breakpoint":
            is_explicit = request.get("prompt_cache_options", {}).get("mode") == "explicit"
            marks = prompt.marks if is_explicit else [*prompt.marks, len(prompt.tokens)]
            return marks, marks
        before_marks = [[end for end in prompt.block_ends if end <= mark] for mark in prompt.marks]
        return [end for ends in before_marks for end in ends[-ANTHROPIC_LOOKBACK_BLOCKS:]], prompt.marks

    def route(self, request: Any, prompt: Prompt, now: float) -> object:
        if self.rules.api == "anthropic":
            return None
        route = (request.get("prompt_cache_key"), prompt.prefix(OPENAI_ROUTED_TOKENS))
        earlier = [arrival for arrival in self.arrivals[route] if arrival > now - 60]
        self.arrivals[route] = [*earlier, now]
        return route, len(earlier) // OPENAI_CALLS_PER_CACHE_MINUTE
