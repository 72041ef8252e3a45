"""Fits the low-rank adapter that teaches the sentence encoder the words of interfaces.

It sees only `phrases/`, so the ranker can be fitted on `cases/` as on pages that are new to it.
"""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

HERE = Path(__file__).parent
OUTPUT = HERE.parent / "crates/grounding/weights/adapter.safetensors"
ADAPTED = [
    *(f"attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense")),
    "intermediate.dense",
    "output.dense",
]
LAYERS, HEADS, RANK = 6, 12, 8
EPOCHS, BATCH, RATE = 40, 96, 3e-3
# Pulled back towards the base model, it does better on labels that it has not seen.
KEPT = 0.7
SHARPNESS = 16.0
# A label must be closer than this to beat the option that nothing fits.
NOTHING_FITS = 0.4
VERBS = ["click {}", "open {}", "go to {}", "{}", "{}", "press the {} button", "show me {}"]


@dataclass(frozen=True)
class Concept:
    labels: list[str]
    instructions: list[str]
    near_misses: list[str]


class Encoder(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(48)
        self.base = load_file(folder / "model.safetensors")
        self.adapter: dict[str, Tensor] = {}
        for name in (
            f"encoder.layer.{layer}.{part}" for layer in range(LAYERS) for part in ADAPTED
        ):
            rows, columns = self.base[f"{name}.weight"].shape
            self.base[f"{name}.weight"] = self.base[f"{name}.weight"].bfloat16()
            self.adapter[f"{name}.down"] = (
                torch.randn(RANK, columns) / columns**0.5
            ).requires_grad_()
            self.adapter[f"{name}.up"] = torch.zeros(rows, RANK, requires_grad=True)

    def linear(self, states: Tensor, name: str) -> Tensor:
        states = states.bfloat16()
        low = states @ self.adapter[f"{name}.down"].T
        full = functional.linear(states, self.base[f"{name}.weight"], self.base[f"{name}.bias"])
        return full + low @ self.adapter[f"{name}.up"].T

    def norm(self, states: Tensor, name: str) -> Tensor:
        weight, bias = self.base[f"{name}.weight"], self.base[f"{name}.bias"]
        return functional.layer_norm(states.float(), weight.shape, weight, bias, 1e-12)

    @torch.autocast("cpu", torch.bfloat16)
    def forward(self, texts: list[str]) -> Tensor:
        encoded = self.tokenizer.encode_batch(texts)
        ids = torch.tensor([each.ids for each in encoded])
        mask = torch.tensor([each.attention_mask for each in encoded]).bool()
        word, position, segment = (
            self.base[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        # Only attention sees the padding.
        states = self.norm(
            (word[ids] + position[: ids.shape[1]] + segment[0])[mask], "embeddings.LayerNorm"
        )

        def padded(rows: Tensor) -> Tensor:
            return rows.new_zeros(*mask.shape, rows.shape[1]).index_put((mask,), rows)

        for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
            query, key, value = (
                padded(self.linear(states, f"{layer}.{part}"))
                .unflatten(2, (HEADS, -1))
                .transpose(1, 2)
                for part in ADAPTED[:3]
            )
            mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
            attended = self.linear(
                mixed.transpose(1, 2).flatten(2)[mask], f"{layer}.attention.output.dense"
            )
            states = self.norm(states + attended, f"{layer}.attention.output.LayerNorm")
            expanded = functional.gelu(self.linear(states, f"{layer}.intermediate.dense"))
            states = self.norm(
                states + self.linear(expanded, f"{layer}.output.dense"), f"{layer}.output.LayerNorm"
            )
        return functional.normalize(padded(states).sum(1), dim=1)


def loss_of(encoder: Encoder, batch: list[Concept]) -> Tensor:
    def said(concept: Concept) -> str:
        by_label = random.choice(VERBS).format(random.choice(concept.labels))
        return by_label if random.random() < 0.2 else random.choice(concept.instructions)

    labels = encoder([random.choice(each.labels) for each in batch])
    wanted = encoder([said(each) for each in batch])
    missed = encoder([random.choice(each.near_misses) for each in batch[: len(batch) // 2]])
    # Two files may each have a concept with one label.
    names = [{label.lower() for label in each.labels} for each in batch]
    twins = torch.tensor(
        [[one is not other and bool(one & other) for other in names] for one in names]
    )
    closeness = (wanted @ labels.T).masked_fill(twins, -1)
    scores = functional.pad(closeness, (0, 1), value=NOTHING_FITS) * SHARPNESS
    ranking = functional.cross_entropy(scores, torch.arange(len(batch)))
    too_close = (missed * labels[: len(missed)]).sum(1) - NOTHING_FITS
    return ranking + 0.3 * functional.softplus(too_close * SHARPNESS).mean()


def fit(encoder: Encoder) -> None:
    lines = [
        line
        for path in sorted(HERE.glob("phrases/*.tsv"))
        for line in path.read_text().splitlines()
    ]
    concepts = [Concept(*(column.split("|") for column in line.split("\t"))) for line in lines]
    steps = EPOCHS * len(concepts) // BATCH
    optimiser = torch.optim.AdamW(encoder.adapter.values(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1)
    for step in range(steps):
        optimiser.zero_grad()
        loss = loss_of(encoder, random.sample(concepts, BATCH))
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 20 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.2f}", flush=True)


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    encoder = Encoder(Path(sys.argv[1]))
    fit(encoder)
    scaled = {
        name: each.detach() * (KEPT if name.endswith("up") else 1)
        for name, each in encoder.adapter.items()
    }
    save_file(scaled, OUTPUT)
