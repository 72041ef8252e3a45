"""Fits the network that picks among the shortlisted elements, or says that nothing fits.

It first prints how it does on sites left out in turn, which is the figure to tune by.
"""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

HERE = Path(__file__).parent
EVIDENCE = HERE.parent / "target/training/evidence.json"
OUTPUT = HERE.parent / "crates/grounding/weights/ranker.safetensors"
MEMBERS, WIDTH, STEPS, BATCH, RATE, DECAY, DROPOUT = 8, 32, 700, 128, 1e-2, 0.3, 0.2
FOLDS = 5
# The options of a case that are kept, by the first pass and by meaning.
KEPT = 12


@dataclass(frozen=True)
class Cases:
    rows: Tensor
    present: Tensor
    right: Tensor
    """Of each option, and last of the option that nothing fits."""

    def __getitem__(self, chosen: Tensor) -> "Cases":
        return Cases(self.rows[chosen], self.present[chosen], self.right[chosen])


def stack(cases: list[dict], kept: int) -> Cases:
    width = max(len(row) for case in cases for row in case["rows"][:1])
    rows = torch.zeros(len(cases), 2 * kept, width)
    present, right = (torch.zeros(len(cases), 2 * kept + more, dtype=torch.bool) for more in (0, 1))
    for at, case in enumerate(cases):
        by_meaning = sorted(
            range(kept, len(case["rows"])), key=lambda index: -case["rows"][index][1]
        )
        chosen = [*range(min(kept, len(case["rows"]))), *by_meaning[:kept]]
        if chosen:
            rows[at, : len(chosen)] = torch.tensor(case["rows"])[chosen]
            present[at, : len(chosen)] = True
            right[at, : len(chosen)] = torch.tensor(case["right"])[chosen]
        # When the right use was not shortlisted, blocking is the best that is left.
        right[at, -1] = not right[at].any()
    return Cases(rows, present, right)


def log_shares(scores: Tensor, present: Tensor) -> Tensor:
    return torch.nn.functional.pad(scores.masked_fill(~present, -1e4), (0, 1)).log_softmax(-1)


def fit(cases: Cases) -> dict[str, Tensor]:
    """Trains several small networks, and returns their mean as one."""
    seen = cases.rows[cases.present]
    mean, spread = seen.mean(0), seen.std(0).clamp(min=0.2)
    features = len(mean)
    hidden = torch.randn(features, MEMBERS * WIDTH) * 0.05
    output = torch.randn(MEMBERS, WIDTH) * 0.05
    hidden_bias, direct, bias = (
        torch.zeros(MEMBERS * WIDTH),
        torch.zeros(features, MEMBERS),
        torch.full([MEMBERS], -5.0),
    )
    weights, biases = [hidden, output, direct], [hidden_bias, bias]
    for each in weights + biases:
        each.requires_grad_()
    optimiser = torch.optim.AdamW(
        [{"params": weights}, {"params": biases, "weight_decay": 0}], weight_decay=DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS)
    for _ in range(STEPS):
        batch = cases[torch.randint(len(cases.rows), [BATCH])]
        # One mask for all options of a case, so that it hides evidence and does not reorder them.
        mask = torch.nn.functional.dropout(torch.ones(BATCH, 1, features), DROPOUT)
        rows = (batch.rows - mean) / spread * mask
        units = (rows @ hidden + hidden_bias).relu().unflatten(2, (MEMBERS, WIDTH))
        scores = ((units * output).sum(3) + rows @ direct + bias).permute(2, 0, 1)
        loss = (
            -log_shares(scores, batch.present).masked_fill(~batch.right, -1e4).logsumexp(2).mean()
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    hidden, direct = hidden / spread[:, None], direct.mean(1, keepdim=True) / spread[:, None]
    network = {
        "hidden": hidden,
        "hidden_bias": (hidden_bias - mean @ hidden)[None],
        "output": output.reshape(-1, 1) / MEMBERS,
        "direct": direct,
        "bias": (bias.mean() - mean @ direct)[None],
    }
    return {name: each.detach().contiguous() for name, each in network.items()}


def decide(network: dict[str, Tensor], case: dict) -> tuple[float, bool]:
    """The confidence of the likeliest option, and whether that is right."""
    if not case["rows"] or case["settled"]:
        return (0.99, case["right"][0]) if case["rows"] else (0.0, False)
    rows = torch.tensor(case["rows"])
    units = (rows @ network["hidden"] + network["hidden_bias"]).relu()
    scores = (units @ network["output"] + rows @ network["direct"] + network["bias"])[:, 0]
    confidence, best = log_shares(scores, torch.tensor(True)).exp()[:-1].max(0)
    return confidence.item(), case["right"][best]


def cross_validate(cases: list[dict], stacked: Cases) -> list[tuple[float, bool]]:
    sites = sorted({case["site"] for case in cases})
    folds = torch.tensor([sites.index(case["site"]) % FOLDS for case in cases])
    networks = [fit(stacked[folds != fold]) for fold in range(FOLDS)]
    return [decide(networks[fold], case) for fold, case in zip(folds, cases, strict=True)]


def report(cases: list[dict], decisions: list[tuple[float, bool]]) -> None:
    for least in (0.4, 0.5, 0.6, 0.7, 0.9):
        right, wrong = defaultdict(list), 0
        for case, (confidence, hit) in zip(cases, decisions, strict=True):
            acts = confidence >= least
            wrong += acts and not hit
            for kind in ("all", case["kind"]):
                right[kind].append(hit if acts else case["kind"] == "no_target")
        shares = ", ".join(f"{kind} {sum(hits) / len(hits):.1%}" for kind, hits in right.items())
        acted = sum(confidence >= least for confidence, _ in decisions) / len(cases)
        print(f"from {least}: {acted:.1%} acted, {wrong / len(cases):.1%} wrong; right: {shares}")


if __name__ == "__main__":
    torch.manual_seed(0)
    cases = json.loads(EVIDENCE.read_text())
    stacked = stack(cases, KEPT)
    if "--quick" not in sys.argv:
        report(cases, cross_validate(cases, stacked))
    save_file(fit(stacked), OUTPUT)
