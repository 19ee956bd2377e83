"""What an experiment would take."""

from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True, repr=False)
class Estimate:
    """Each range is a dict of `low` and `high`, and `cost_usd` also has `worst`."""

    study: str
    model: str
    batch: bool
    units: int
    """0 if the answers decide how many there are, as in a market."""
    calls: int
    calls_min: int
    reused_calls: int
    input_tokens: dict[str, int]
    output_tokens: dict[str, int]
    cost_usd: dict[str, float]
    time_s: dict[str, int]
    budget_usd: float | None
    max_calls: int | None
    budget_used_usd: float
    """By pilots, or by the run that the experiment would continue."""
    calls_used: int
    continues: str | None
    """That run's id."""
    detectable: dict[str, Any] | None
    pilot: dict[str, Any] | None
    """What the pilot has bought. The other fields are for the rest of the run."""
    prompt: list[dict[str, Any]]
    """The messages of one call, each with its `role` and `content`."""
    notes: list[str]

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        values: dict[str, Any] = {field.name: document.get(field.name) for field in fields(cls)}
        return cls(**values)

    def __repr__(self) -> str:
        cost = {name: format_usd(amount) for name, amount in self.cost_usd.items()}
        bound = "" if self.units else "at most "
        lines = [
            f"calls        {bound}{self.calls:,}, besides {self.reused_calls:,} already answered",
            f"likely cost  {cost['low']} to {cost['high']}",
            f"worst case   {cost['worst']}, before any retries",
            f"budget       {'none' if self.budget_usd is None else format_usd(self.budget_usd)}",
            f"time         {self.time_s['low']:,} to {self.time_s['high']:,} s",
        ]
        if self.budget_used_usd:
            lines.append(f"already used {format_usd(self.budget_used_usd)}")
        if self.pilot:
            spent = format_usd(self.pilot["spent_usd"])
            lines.append(f"pilot        {self.pilot['calls']:,} calls for {spent}, which the run reuses")
        return "\n".join(lines + self.notes)


def format_usd(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"
