"""A scripted task with noisy marks, and a scripted model and teacher for it. No language model takes part.

A parcel goes to one of four bays by its colour, and a prompt is a list of rules such as "Send amber to 3."
"""

import json
import random
import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from workshop import Row

COLOURS = [
    "amber",
    "black",
    "coral",
    "denim",
    "ebony",
    "flax",
    "green",
    "hazel",
    "ivory",
    "jade",
    "khaki",
    "lilac",
]
BAYS = "1234"
START = "Sort the parcels."
# The share of rows whose answer is drawn at random, and of replies that ignore their rule.
WRONG_MARKS = 0.1
SLIPS = 0.1
RULES_LEARNT_MAX = 3
# Each rewrite draws one of these as its chance of losing each old rule.
TEACHERS = {"uneven": (0.0, 0.0, 0.1, 0.5), "careful": (0.0,)}

RULE = re.compile(r"Send (\w+) to (\d)\.")
QUESTION = re.compile(r"parcel \d+ in (\w+) go\?")
# In our teacher's request and in gepa's alike, a question is followed by the reply and then the right answer.
EXAMPLE = re.compile(r"parcel \d+ in (\w+) go\?.*?Answer: (\d).*?[Rr]ight answer(?::| is) (\d)", re.DOTALL)


def rows_for(seed: int, count: int) -> list[Row]:
    draw = random.Random(seed)
    bays = {colour: draw.choice(BAYS) for colour in COLOURS}
    return [
        {
            "question": f"Where does parcel {number} in {colour} go?",
            "answer": draw.choice(BAYS) if draw.random() < WRONG_MARKS else bays[colour],
        }
        for number, colour in enumerate(draw.choices(COLOURS, k=count))
    ]


def reply_to(prompt: str, question: str) -> str:
    """Follows the colour's rule, or guesses if there is none or it slips. Each prompt has its own luck."""
    rules = dict(RULE.findall(prompt))
    asked = QUESTION.search(question)
    assert asked
    luck = random.Random(zlib.crc32(f"{sorted(rules.items())}{asked[0]}".encode()))
    follows = asked[1] in rules and luck.random() >= SLIPS
    return f"Answer: {rules[asked[1]] if follows else luck.choice(BAYS)}"


def score_of(prompt: str, row: Row) -> float:
    return float(reply_to(prompt, row["question"]).endswith(row["answer"]))


def rewrite(request: str, draw: int, teacher: str) -> str:
    """Mends the colours with the most mistakes. It reads only the rules and the examples, in any order."""
    luck = random.Random(draw)
    carelessness = luck.choice(TEACHERS[teacher])
    rules = {
        colour: bay for colour, bay in sorted(set(RULE.findall(request))) if luck.random() >= carelessness
    }
    examples = sorted(EXAMPLE.findall(request))
    assert examples
    luck.shuffle(examples)
    mistakes = Counter(colour for colour, reply, truth in examples if reply != truth)
    for colour, _ in mistakes.most_common(RULES_LEARNT_MAX):
        rules[colour] = Counter(truth for shown, _, truth in examples if shown == colour).most_common(1)[0][0]
    return "\n".join([START, *(f"Send {colour} to {bay}." for colour, bay in sorted(rules.items()))])


@contextmanager
def serve(teacher: str) -> Iterator[str]:
    """Serves both on loopback as an OpenAI-compatible provider, and gives its base URL."""
    repeats: Counter[str] = Counter()

    def teach(request: str) -> str:
        repeats[request] += 1
        return rewrite(request, zlib.crc32(request.encode()) + repeats[request], teacher)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = [message["content"] for message in request["messages"]]
            text = reply_to(*texts) if len(texts) == 2 else teach(texts[0])
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            usage = {"prompt_tokens": sum(map(len, texts)) // 4, "completion_tokens": len(text) // 4}
            body = json.dumps({"choices": [choice], "usage": usage}).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()
