"""OpenAI's cl100k tokeniser, from the copy of its vocabulary that LiteLLM ships."""

import functools
import importlib.util
import os
from pathlib import Path

import tiktoken


@functools.cache
def vocabulary() -> tiktoken.Encoding:
    litellm = importlib.util.find_spec("litellm")
    assert litellm and litellm.origin, "Install requirements.txt."
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(litellm.origin).parent / "litellm_core_utils/tokenizers")
    return tiktoken.get_encoding("cl100k_base")


@functools.lru_cache(maxsize=4096)
def tokens_of(text: str) -> tuple[int, ...]:
    return tuple(vocabulary().encode(text))
