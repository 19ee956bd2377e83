"""Talks to a served character with the official openai SDK. The model behind it is scripted."""

import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import openai
from rig import PROGRAMS, scripted_provider


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def stream_reply(client: openai.OpenAI, messages: list[Any], stop: str | None = None) -> list[str]:
    chunks = client.chat.completions.create(model="Odile", messages=messages, stop=stop, stream=True)
    return [choice.delta.content for chunk in chunks for choice in chunk.choices if choice.delta.content]


def refusal(client: openai.OpenAI) -> openai.APIStatusError:
    for turn in range(50):
        try:
            stream_reply(client, [{"role": "user", "content": f"And wave {turn}?"}])
        except openai.APIStatusError as error:
            return error
    raise AssertionError("Nothing was refused.")


class Profile(openai.BaseModel):  # type: ignore[misc, unused-ignore]
    """What the scripted model writes when it is given a schema."""

    likes: list[str]
    dislikes: list[str]
    features: list[str]


def check_fields(client: openai.OpenAI) -> None:
    hello: list[Any] = [{"role": "user", "content": "Good morning."}]

    def reply(**fields: Any) -> str:
        answer = client.chat.completions.create(**{"model": "Odile", "messages": hello} | fields)
        return str(answer.choices[0].message.content)

    whole = reply(seed=1)
    assert reply(seed=1) == whole
    for stream in (False, True):
        chunks = stream_reply(client, hello, stop=" ") if stream else [reply(stop=[" "])]
        assert " " in whole and len("".join(chunks).split()) == 1
    assert reply(top_p=0.9, frequency_penalty=0.5, presence_penalty=0.5, tools=[], stop=None, user="sam")
    assert reply(messages=[*hello, {"role": "assistant", "content": "Morning, and"}])
    print("stop, seed, top_p, penalties and a last message by the assistant were taken.")

    tool = {"type": "function", "function": {"name": "tide"}}
    unsupported: dict[str, Any] = {"tools": [tool], "logprobs": True, "n": 2}
    for name, value in unsupported.items():
        try:
            reply(**{name: value})
        except openai.BadRequestError as error:
            assert error.param == name
        else:
            raise AssertionError(f"{name} was not refused.")
    print("tools, logprobs and n were refused by name.")

    parsed = client.chat.completions.parse(model="Odile", messages=hello, response_format=Profile)
    assert isinstance(parsed.choices[0].message.parsed, Profile)
    print("A reply was parsed into a Pydantic model.")


def check(base_url: str, token: str) -> None:
    client = openai.OpenAI(base_url=base_url, api_key=token)
    assert [model.id for model in client.models.list()] == ["Odile"]
    messages: list[Any] = []
    for line in ("Good morning.", "How is the sea?", "And the lamp?"):
        messages.append({"role": "user", "content": line})
        pieces = stream_reply(client, messages)
        assert pieces
        messages.append({"role": "assistant", "content": "".join(pieces)})
    print("Three turns were streamed.")
    check_fields(client)

    for asking, status in ((client.with_options(api_key="wrong"), 401), (client, 402)):
        error = refusal(asking)
        assert error.status_code == status
        print(error.message)


def main(home: Path) -> None:
    with scripted_provider(answers_in_form=True) as provider:
        environment = os.environ | {"UNDERSTUDY_HOME": str(home), "LAB_KEY": provider.key}

        def ask(*words: str) -> Any:
            command = [str(PROGRAMS / "understudy"), *words, "--json"]
            return json.loads(subprocess.check_output(command, cwd=home, env=environment))

        (home / "config.toml").write_text(
            f"[providers.lab]\nbase_url = '{provider.base_url}'\nca_file = '{provider.ca_file}'\n"
            "api_key_env = 'LAB_KEY'\n[prices.'lab/model']\ninput = 10\noutput = 40\n"
        )
        try:
            ask("init", "character", ".")
            changes = ("model=lab/model", "budget_usd=5", "character.arms=rules")
            run = ask("run", "experiment.toml", *(f"--set={change}" for change in changes))["id"]
            service = ask("serve", run, "--budget", "0.1", "--port", str(free_port()))
            check(service["url"], service["token"])
        finally:
            ask("daemon", "stop")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
