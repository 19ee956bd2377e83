"""Checks our requests against the vendors' types, and the scripted replies against their parsers."""

import collections.abc
import email
import json
import subprocess
import types
from collections import Counter
from typing import Any, Literal, NotRequired, Required, Union, get_args, get_origin

import anthropic
import openai
from anthropic.types import message_create_params
from anthropic.types.messages import batch_create_params as message_batch_params
from openai.types import BatchCreateParams, EmbeddingCreateParams
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from rig import PROGRAMS, Provider, run_reviews, scripted_provider
from typing_extensions import get_type_hints, is_typeddict

TYPES_BY_TARGET = {
    "/v1/chat/completions": completion_create_params.CompletionCreateParams,
    "/v1/responses": response_create_params.ResponseCreateParams,
    "/v1/embeddings": EmbeddingCreateParams,
    "/v1/batches": BatchCreateParams,
    "/v1/messages": message_create_params.MessageCreateParams,
    "/v1/messages/batches": message_batch_params.BatchCreateParams,
}


def is_required(field: Any) -> bool:
    return getattr(field, "__origin__", None) is Required


def fits(value: Any, kind: Any) -> bool:
    """Stricter than the SDKs, which check nothing: an unknown field does not fit."""
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin in (Required, NotRequired) or hasattr(kind, "__metadata__"):
        return fits(value, arguments[0])
    if origin in (Union, types.UnionType):
        return any(fits(value, choice) for choice in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(kind):
        fields = get_type_hints(kind, include_extras=True)
        required = {name for name, field in fields.items() if is_required(field)}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= fields.keys()
            and all(fits(value[name], fields[name]) for name in value)
        )
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict) and all(fits(entry, arguments[1]) for entry in value.values())
    if origin is not None:
        return isinstance(value, list) and all(fits(entry, arguments[0]) for entry in value)
    return isinstance(value, (int, float) if kind is float else kind)


def posted_bodies(request: dict[str, str]) -> list[tuple[str, Any]]:
    if request["target"] != "/v1/files":
        return [(request["target"], json.loads(request["body"]))]
    form = email.message_from_string(f"Content-Type: {request['content_type']}\r\n\r\n{request['body']}")
    parts = {part.get_param("name", header="content-disposition"): part.get_payload() for part in form.walk()}
    assert parts["purpose"] == "batch"
    return [(line["url"], line["body"]) for line in map(json.loads, str(parts["file"]).splitlines())]


def check_requests() -> None:
    samples = subprocess.run(
        [PROGRAMS / "sample_requests"], check=True, capture_output=True, text=True
    ).stdout
    requests = [json.loads(line) for line in samples.splitlines()]
    with scripted_provider() as provider:
        for api in ("openai", "anthropic", "responses"):
            for batch in ("true", "false"):
                run_reviews(provider, 2, f"batch={batch}", "reviews.methods='ccp-g'", api=api)
        run_reviews(provider, 2, "reviews.metrics='cosine'", "reviews.embedding_model=lab/model")
        requests += [request for request in provider.log()["requests"] if request["method"] == "POST"]

    checked: Counter[str] = Counter()
    for target, body in (posted for request in requests for posted in posted_bodies(request)):
        # Anthropic's SDK has dropped these fields, which only its older models take and are sent.
        for dropped in ("temperature", "top_p"):
            if target == "/v1/messages" and body.pop(dropped, None) is not None:
                assert "-4" in body["model"], body
        assert fits(body, TYPES_BY_TARGET[target]), body
        assert not fits(body | {"unknown": 1}, TYPES_BY_TARGET[target])
        checked[target] += 1
    assert checked.keys() == TYPES_BY_TARGET.keys()
    print(f"Requests that fit the vendors' types: {dict(checked)}")


def check_openai_replies(provider: Provider) -> None:
    transport = openai.DefaultHttpxClient(verify=provider.trust(), trust_env=False)
    client = openai.OpenAI(
        base_url=provider.base_url,
        api_key=provider.key,
        http_client=transport,
        _strict_response_validation=True,
    )
    body: Any = {"model": "model", "messages": [{"role": "user", "content": "Say something."}]}
    whole = client.chat.completions.create(**body)
    with client.chat.completions.stream(**body, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    assert (streamed.choices[0].message.content, streamed.usage) == (
        whole.choices[0].message.content,
        whole.usage,
    )
    assert len(client.embeddings.create(model="model", input=["a", "b"], encoding_format="float").data) == 2

    response = client.responses.create(model="model", input=body["messages"])
    delta, last = client.responses.create(model="model", input=body["messages"], stream=True)
    assert delta.delta == last.response.output_text == response.output_text != ""

    line = {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": body}
    file = client.files.create(file=("input.jsonl", json.dumps(line).encode()), purpose="batch")
    batch = client.batches.create(
        input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
    )
    assert [listed.id for listed in client.batches.list()] == [batch.id]
    result = json.loads(client.files.content(client.batches.retrieve(batch.id).output_file_id or "").text)
    assert type(whole).model_validate(result["response"]["body"]).choices == whole.choices


def check_anthropic_replies(provider: Provider) -> None:
    transport = anthropic.DefaultHttpxClient(verify=provider.trust(), trust_env=False)
    client = anthropic.Anthropic(
        base_url=provider.base_url.removesuffix("/v1"),
        api_key=provider.key,
        http_client=transport,
        _strict_response_validation=True,
    )
    body: Any = {
        "model": "model",
        "max_tokens": 100,
        "messages": [{"role": "user", "content": "Say something."}],
    }
    whole = client.messages.create(**body)
    with client.messages.stream(**body) as stream:
        assert (stream.get_final_text(), stream.get_final_message().usage) == (
            whole.content[0].text,
            whole.usage,
        )

    batch = client.messages.batches.create(requests=[{"custom_id": "a", "params": body}])
    assert [listed.id for listed in client.messages.batches.list()] == [batch.id]
    (line,) = client.messages.batches.results(batch.id)
    assert line.result.type == "succeeded" and line.result.message.content == whole.content


def main() -> None:
    check_requests()
    with scripted_provider() as provider:
        check_openai_replies(provider)
        check_anthropic_replies(provider)
    print(f"openai {openai.__version__} and anthropic {anthropic.__version__} parse the scripted replies.")


if __name__ == "__main__":
    main()
