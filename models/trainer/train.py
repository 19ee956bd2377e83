"""Tunes a chat model with LoRA at each learning rate, and merges the adapter that does best in validation.

It runs in a folder that holds job.json, train.jsonl and validation.jsonl, and leaves adapter/, merged/ and,
last of all, trained.json. If it is killed, running it again goes on from the last checkpoint.
"""

import gc
import json
import random
import re
import shutil
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from jinja2 import TemplateError
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig, set_seed
from trl import SFTConfig, SFTTrainer

Chat = list[dict[str, str]]

JOB = json.loads(Path("job.json").read_text())
HAS_GPU = torch.cuda.is_available()
USES_BF16 = HAS_GPU and torch.cuda.is_bf16_supported()
NOT_LEARNT = -100
STEPS_BETWEEN_CHECKPOINTS = 20


def read_chats(name: str) -> list[Chat]:
    with open(name, encoding="utf-8") as lines:
        return [json.loads(line)["messages"] for line in lines]


def write_atomically(path: Path, value: object) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    draft.replace(path)


def render(tokenizer: Any, chat: Chat, *, awaits_reply: bool) -> str:
    try:
        text = tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=awaits_reply)
    except TemplateError:
        # Some templates know no system role, and want the other two to alternate.
        turns: Chat = []
        for message in chat:
            role = "assistant" if message["role"] == "assistant" else "user"
            earlier = turns.pop()["content"] + "\n\n" if turns and turns[-1]["role"] == role else ""
            turns.append({"role": role, "content": earlier + message["content"]})
        text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=awaits_reply)
    return str(text)


def encode(tokenizer: Any, chat: Chat) -> dict[str, list[int]]:
    """Only the speaker's own turns are learnt, each with the token that ends it."""
    text = render(tokenizer, chat, awaits_reply=False)
    encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
    own_spans = []
    end = 0
    for number, message in enumerate(chat):
        if message["role"] == "assistant":
            # Sought after the turn's heading, where that can be told, lest "a" be found in "assistant".
            heading = render(tokenizer, chat[:number], awaits_reply=True)
            start = text.index(message["content"], len(heading) if text.startswith(heading) else end)
            end = start + len(message["content"])
            own_spans.append((start, end))
    labels = [
        token if any(first <= end and last > start for start, end in own_spans) else NOT_LEARNT
        for token, (first, last) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
    ]
    return {"input_ids": encoded["input_ids"], "labels": labels}


def load_base(*, to_train: bool) -> Any:
    if not to_train:
        return AutoModelForCausalLM.from_pretrained(JOB["base"], dtype="auto")
    if not HAS_GPU:
        return AutoModelForCausalLM.from_pretrained(JOB["base"], dtype=torch.float32)
    dtype = torch.bfloat16 if USES_BF16 else torch.float32
    four_bits = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)
    return AutoModelForCausalLM.from_pretrained(
        JOB["base"], dtype=dtype, quantization_config=four_bits, device_map={"": 0}
    )


def similarity(said: str, real: str) -> float:
    """ROUGE-L's F1 on characters, which needs no dictionary for any language."""
    lengths = [0] * (len(real) + 1)
    for letter in said:
        before = lengths.copy()
        for place, other in enumerate(real):
            lengths[place + 1] = (
                before[place] + 1 if letter == other else max(lengths[place], before[place + 1])
            )
    return 2 * lengths[-1] / max(len(said) + len(real), 1)


def spoken(text: str) -> str:
    return re.sub(r"<thinking>.*?(</thinking>|$)", "", text, flags=re.DOTALL).strip()


def validate(model: Any, tokenizer: Any) -> float:
    chats = read_chats("validation.jsonl")
    turns = [
        (chat, place) for chat in chats for place, turn in enumerate(chat) if turn["role"] == "assistant"
    ]
    random.Random(JOB["seed"]).shuffle(turns)
    scores = []
    model.eval()
    for chat, place in turns[: JOB["validation_replies"]]:
        history = [turn | {"content": spoken(turn["content"])} for turn in chat[1:place]]
        prompt = render(tokenizer, [chat[0], *history], awaits_reply=True)
        given = tokenizer(prompt, add_special_tokens=False, return_tensors="pt").to(model.device)
        with torch.no_grad(), torch.autocast(model.device.type, dtype=torch.bfloat16, enabled=USES_BF16):
            tokens = model.generate(
                **given, max_new_tokens=JOB["max_tokens"], do_sample=False, use_cache=True
            )
        said = tokenizer.decode(tokens[0, given["input_ids"].shape[1] :], skip_special_tokens=True)
        scores.append(similarity(spoken(said), spoken(chat[place]["content"])))
    return sum(scores) / len(scores)


def last_whole_checkpoint(folder: Path) -> str | None:
    """A checkpoint's state is written last, so one whose state parses is whole."""
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=lambda path: -int(path.name.split("-")[1])):
        try:
            json.loads((checkpoint / "trainer_state.json").read_text())
        except (OSError, ValueError):
            shutil.rmtree(checkpoint)
        else:
            return str(checkpoint)
    return None


def train(rate: float, folder: Path, tokenizer: Any, examples: Dataset) -> dict[str, float]:
    set_seed(JOB["seed"])
    trainer = SFTTrainer(
        model=load_base(to_train=True),
        processing_class=tokenizer,
        train_dataset=examples,
        peft_config=LoraConfig(
            r=JOB["lora_rank"],
            lora_alpha=JOB["lora_alpha"],
            target_modules="all-linear",
            task_type="CAUSAL_LM",
        ),
        args=SFTConfig(
            output_dir=str(folder),
            learning_rate=rate,
            num_train_epochs=JOB["epochs"],
            per_device_train_batch_size=1,
            max_length=None,
            dataset_kwargs={"skip_prepare_dataset": True},
            gradient_checkpointing=HAS_GPU,
            bf16=USES_BF16,
            use_cpu=not HAS_GPU,
            save_steps=STEPS_BETWEEN_CHECKPOINTS,
            save_total_limit=2,
            logging_steps=1,
            disable_tqdm=True,
            report_to="none",
            seed=JOB["seed"],
        ),
    )
    trainer.train(resume_from_checkpoint=last_whole_checkpoint(folder))
    trainer.model.save_pretrained(folder / "adapter")
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    return {
        "learning_rate": rate,
        "first_loss": losses[0],
        "last_loss": losses[-1],
        "similarity": validate(trainer.model, tokenizer),
    }


def outcome_of(rate: float, tokenizer: Any, examples: Dataset) -> dict[str, float]:
    folder = Path("search") / str(rate)
    outcome = folder / "outcome.json"
    if not outcome.exists():
        write_atomically(outcome, train(rate, folder, tokenizer, examples))
        gc.collect()
        torch.cuda.empty_cache()
    for checkpoint in folder.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)
    return dict(json.loads(outcome.read_text()))


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(JOB["base"])
    examples = Dataset.from_list([encode(tokenizer, chat) for chat in read_chats("train.jsonl")])
    search = [outcome_of(rate, tokenizer, examples) for rate in JOB["learning_rates"]]
    best = max(search, key=lambda outcome: outcome["similarity"])
    shutil.copytree(Path("search") / str(best["learning_rate"]) / "adapter", "adapter", dirs_exist_ok=True)

    PeftModel.from_pretrained(load_base(to_train=False), "adapter").merge_and_unload().save_pretrained(
        "merged"
    )
    tokenizer.save_pretrained("merged")
    result = {"learning_rate": best["learning_rate"], "four_bit": HAS_GPU, "search": search}
    write_atomically(Path("trained.json"), result)
    shutil.rmtree("search")


if __name__ == "__main__":
    main()
