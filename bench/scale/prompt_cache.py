"""Compares the input cost of a concept test in two builds: prompt_cache.py EARLIER_PROGRAMS [PEOPLE].

EARLIER_PROGRAMS is the folder of another build's understudy and understudyd. The provider is scripted, and
bills as cache_billing.py says. It needs the packages in requirements.txt.
"""

import json
import math
import sys
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from cache_billing import MODELS, READ_PRICE, CacheRules, PromptCache, Usage, messages_of, schema_of
from concept_test import CONCEPTS, PERSONAS, QUESTIONNAIRES, Survey, make_person
from testbed import PROGRAMS, PythonProvider, python_provider, testbed

LATENCY_S = 0.05
OPEN_ANSWER = (
    "It would suit my mornings, since I usually leave in a hurry and my coffee is cold by the time I get "
    "to it. I am less sure about cleaning it, and I already own something that does most of this."
)
# Lines that give the form of the reply, and no part of a question.
INSTRUCTIONS = ("Reply with", "Reply in", "Write it as JSON")

# What a call tells the model: the person's columns, and each line of the questions and the earlier answers.
Content = tuple[str, ...]


def texts_of(request: Any) -> list[tuple[str, str]]:
    return [(role, "".join(block["text"] for block in blocks)) for role, blocks in messages_of(request)]


def content_of(request: Any) -> Content:
    return tuple(
        f"{role}: {line}"
        for role, text in texts_of(request)
        for line in text.splitlines()
        if (line.startswith("- ") if role == "system" else line and not line.startswith(INSTRUCTIONS))
    )


def example_of(schema: Any, draw: int) -> Any:
    if schema["type"] == "object":
        return {name: example_of(member, draw) for name, member in schema["properties"].items()}
    if schema["type"] == "array":
        return schema["items"]["enum"][:4]
    return schema["enum"][draw % len(schema["enum"])] if "enum" in schema else 20


def reply_to(request: Any, replies: dict[Content, str]) -> str:
    """Repeats the reply that this content has had, so that a build which sends no schema gets the same."""
    content, schema = content_of(request), schema_of(request)
    draw = zlib.crc32(repr(content).encode())
    return replies.setdefault(content, json.dumps(example_of(schema, draw)) if schema else OPEN_ANSWER)


def reply_body(rules: CacheRules, text: str, usage: Usage) -> Any:
    if rules.api == "anthropic":
        counts = {
            "input_tokens": usage.plain,
            "cache_read_input_tokens": usage.read,
            "cache_creation_input_tokens": usage.written,
            "output_tokens": 5,
        }
        return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": counts}
    return {
        "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
        "usage": {
            "prompt_tokens": usage.tokens,
            "prompt_tokens_details": {"cached_tokens": usage.read, "cache_write_tokens": usage.written},
            "completion_tokens": 5,
        },
    }


def caching_provider(
    rules: CacheRules, calls: list[tuple[Content, Usage]], replies: dict[Content, str]
) -> type[PythonProvider]:
    cache = PromptCache(rules)

    class CachingProvider(PythonProvider):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            usage = cache.serve(request, LATENCY_S)
            calls.append((content_of(request), usage))
            self.send_json(reply_body(rules, reply_to(request, replies), usage))

    return CachingProvider


def config_for(rules: CacheRules, base_url: str) -> str:
    """Plain input costs $1 a million tokens, and output nothing."""
    return (
        f"[providers.lab]\napi = '{rules.api}'\nbase_url = '{base_url}'\napi_key_env = 'LAB_KEY'\n"
        f"[prices.'lab/model']\ninput = 1\ncached_input = {READ_PRICE}\ncache_write = {rules.write_price}\n"
        f"output = 0\n[models.'lab/model']\ncache_marks = '{rules.marks}'\n"
    )


def run(
    survey: Survey, rules: CacheRules, programs: Path, replies: dict[Content, str]
) -> tuple[list[Usage], Counter[Content]]:
    """What the calls used, and what they told the model."""
    calls: list[tuple[Content, Usage]] = []
    handler = caching_provider(rules, calls, replies)
    with python_provider(handler) as provider, testbed(provider, 256, programs) as bed:
        (bed.home / "config.toml").write_text(config_for(rules, provider.base_url))
        survey.write(bed.home, has_show=True)
        try:
            estimate = bed.ask("estimate", "experiment.toml")["cost_usd"]
        except RuntimeError:
            # An earlier build may not have the setting.
            survey.write(bed.home, has_show=False)
            estimate = bed.ask("estimate", "experiment.toml")["cost_usd"]
        spent_usd = bed.ask("run", "experiment.toml", "--out", "out")["spent_usd"]
    cost = sum(usage.cost(rules) for _, usage in calls)
    assert len(calls) == len(survey.people) * len(CONCEPTS) * len(survey.questions)
    assert math.isclose(spent_usd, cost / 1e6, rel_tol=1e-3), "The daemon's account differs from the bill."
    assert programs != PROGRAMS or estimate["low"] <= spent_usd <= estimate["high"], (estimate, spent_usd)
    return [usage for _, usage in calls], Counter(content for content, _ in calls)


def compare(survey: Survey, rules: CacheRules, earlier_programs: Path) -> str:
    replies: dict[Content, str] = {}
    used_before, asked_before = run(survey, rules, earlier_programs, replies)
    used, asked = run(survey, rules, PROGRAMS, replies)
    assert asked == asked_before, "The builds differ in a question, an option or an earlier answer."
    before = sum(usage.cost(rules) for usage in used_before)
    cost = sum(usage.cost(rules) for usage in used)
    too_short = sum(usage.tokens for usage in used if usage.tokens < rules.tokens_min)
    return f"{before / len(survey.people):,.0f}: {cost / before:.2f} ({too_short / before:.2f})"


def main() -> None:
    earlier_programs = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 2
    print("A person's earlier cost in plain tokens: today's share of it (that of calls too short to cache).")
    print(f"| Survey | Persona | {' | '.join(rules.name for rules in MODELS)} |")
    for name, questions in QUESTIONNAIRES.items():
        for persona, answers in PERSONAS.items():
            survey = Survey(questions, [make_person(number, answers) for number in range(count)])
            cells = [compare(survey, rules, earlier_programs) for rules in MODELS]
            print(f"| {name} | {persona} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
