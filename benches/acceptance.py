"""Measures how often a target model accepts a smaller one's next token, for each way to draft it.

    pip install ./bindings/python torch transformers
    python benches/acceptance.py

The target writes its own text from a few prompts. At every position each method drafts the next token,
and `Sampler.verify` says whether it stays. The models must share a vocabulary.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import wavepick

PROMPTS = [
    "The city council voted on Tuesday",
    "Once upon a time there was",
    "To install the package, first",
    "Scientists have long wondered why",
    "Preheat the oven and",
    "In the second half of the match",
    "The history of the printing press",
    "I have been thinking about",
]
SEED, OTHER_SEED = 1, 2
SIBLINGS = 4


class Reader:
    """A model that takes each sequence's next tokens, and gives the logits that follow them."""

    def __init__(self, name: str) -> None:
        self._model, self._cache = AutoModelForCausalLM.from_pretrained(name).eval(), None

    def __call__(self, tokens: torch.Tensor) -> torch.Tensor:
        output = self._model(tokens, cache=self._cache, use_cache=True)
        self._cache = output.cache
        return output.logits[:, -1]


class Position:
    """The next token of every sequence. A sequence's stream is its number."""

    def __init__(self, number: int, target: torch.Tensor, temperature: float) -> None:
        self.number, self.target, self.temperature = number, target, temperature

    def draw(
        self, logits: torch.Tensor, seed: int, token_map: torch.Tensor | None = None
    ) -> torch.Tensor:
        vocabulary = None if token_map is None else self.target.shape[1]
        return wavepick.sample(
            logits,
            temperature=self.temperature,
            seed=seed,
            position=self.number,
            token_map=token_map,
            vocabulary=vocabulary,
        ).tokens

    def accepts(self, drafts: list[torch.Tensor], probs: torch.Tensor | None = None) -> list[int]:
        """1 for each sequence that keeps one of these siblings. All its rows share the logits."""
        count, rows = len(self.target), len(drafts) + 1
        sampler = wavepick.Sampler(count)
        for slot in range(count):
            sampler.write(
                slot, temperature=self.temperature, seed=SEED, stream=slot, position=self.number
            )
        owners = torch.arange(count)[:, None].expand(count, rows)
        verified = sampler.verify(
            self.target,
            owners,
            torch.stack([*drafts, drafts[0]], dim=1),
            parents=torch.full((count, rows), -1) if len(drafts) > 1 else None,
            draft_probs=None if probs is None else probs[owners],
            row_map=owners,
        )
        return [int(accepted) for accepted in verified.accepted[:, 0]]


def write_text(
    arguments: argparse.Namespace, seed: int, steps: int
) -> Iterator[tuple[torch.Tensor, Position]]:
    """Each position of the target's text, after the tokens that are new since the last."""
    prompts = AutoTokenizer.from_pretrained(arguments.target)(PROMPTS).input_ids
    shortest = min(map(len, prompts))
    tokens, target = torch.tensor([own[:shortest] for own in prompts]), Reader(arguments.target)
    for number in range(steps):
        position = Position(number, target(tokens), arguments.temperature)
        yield tokens, position
        tokens = position.draw(position.target, seed)[:, None]


def likeliest_tokens(arguments: argparse.Namespace) -> torch.Tensor:
    """Those to which the target gives the most probability over another text, by ascending id."""
    text = write_text(arguments, OTHER_SEED, arguments.steps // 2)
    totals = torch.stack([position.target.softmax(-1).sum(0) for _, position in text]).sum(0)
    return totals.topk(arguments.short).indices.sort().values


def methods(at: Position, draft: torch.Tensor, short: torch.Tensor) -> dict[str, list[int]]:
    foreign, probs = at.draw(draft, OTHER_SEED), (draft / at.temperature).softmax(-1)
    siblings, left = [], draft.clone()
    for _ in range(SIBLINGS):
        siblings.append(at.draw(left, SEED))
        left.scatter_(1, siblings[-1][:, None], -torch.inf)
    return {
        "argmax": at.accepts([wavepick.argmax(draft)]),
        "other noise": at.accepts([foreign]),
        "other noise, with rejection sampling": at.accepts([foreign], probs),
        "shared noise": at.accepts(siblings[:1]),
        "short vocabulary, no token map": at.accepts([short[at.draw(draft[:, short], SEED)]]),
        "short vocabulary, token map": at.accepts([at.draw(draft[:, short], SEED, short)]),
        f"tree of the best {SIBLINGS}": at.accepts(list(wavepick.top_k(draft, SIBLINGS).indices.T)),
        f"tree of {SIBLINGS} with shared noise": at.accepts(siblings),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--target", default="openai-community/gpt2")
    parser.add_argument("--draft", default="distilbert/distilgpt2")
    parser.add_argument("--temperature", type=float, default=1.0, help="above 0")
    parser.add_argument("--steps", type=int, default=256, help="for each prompt, at least 2")
    parser.add_argument("--short", type=int, default=8192, help="tokens in the short vocabulary")
    arguments = parser.parse_args()
    if not arguments.temperature > 0 or arguments.steps < 2:
        parser.error("--temperature must be above 0, and --steps at least 2")

    torch.set_grad_enabled(False)
    short, draft = likeliest_tokens(arguments), Reader(arguments.draft)
    outcomes: defaultdict[str, list[int]] = defaultdict(list)
    for tokens, position in write_text(arguments, SEED, arguments.steps):
        for name, accepted in methods(position, draft(tokens), short).items():
            outcomes[name] += accepted
    for name, accepted in outcomes.items():
        print(f"{name:40}{sum(accepted) / len(accepted):.2f} of {len(accepted)}")


if __name__ == "__main__":
    main()
