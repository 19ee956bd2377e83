"""Writes the files beside it, for torch_file_test.cpp. Needs PyTorch."""

import collections
import fractions
from pathlib import Path

import torch

here = Path(__file__).parent
numbers = torch.arange(6.0).reshape(2, 3)
state = collections.OrderedDict(
    plain=numbers,
    second_row=numbers[1],
    transposed=numbers.T,
    half=torch.nn.Parameter(numbers.half()),
    brain=numbers.bfloat16(),
    position_ids=torch.arange(3).expand(1, 3),
)
vars(state)["_metadata"] = {"": {"version": 1}}
torch.save(state, here / "zip.bin")
torch.save(state, here / "older.bin", _use_new_zipfile_serialization=False)
torch.save({"plain": fractions.Fraction(1, 2)}, here / "object.bin")
torch.save({"plain": numbers[0, ::2]}, here / "strided.bin")
