"""Greedy decoding of many outlines at once, in float, with each article read and held once.

Every arm of the comparison is decoded here, so none gains or loses by the int8 engine. The answers are those
of the library's own generators, which would read the article again for each outline and each of its streams.
"""

from collections import defaultdict

import torch
import transformers
from torch.nn.functional import scaled_dot_product_attention

from outwright.training.packing import Exchange, shared_length

ATTENTION = "outwright_trunks"
SHARED = -1


class Trunk:
    """One article's keys and values under one adapter, and then its streams', in the order that they came."""

    def __init__(self, room):
        self.owners, self._room, self._layers = [], room, {}

    def extend(self, owners):
        """Make way for tokens of these streams. Each sees the article and its own stream."""
        self.new = slice(len(self.owners), len(self.owners) + len(owners))
        self.owners += owners
        every, places = torch.tensor(self.owners), torch.arange(len(self.owners))
        is_seen = ((every == SHARED) | (every == every[self.new, None])) & (places <= places[self.new, None])
        self._mask = torch.where(is_seen, 0.0, -torch.inf) if self.new.start else None

    def attend(self, layer, query, key, value, scale):
        if layer not in self._layers:
            self._layers[layer] = key.new_empty(2, 1, len(key), self._room, key.shape[2])
        keys, values = self._layers[layer][:, :, :, : self.new.stop]
        keys[0, :, self.new], values[0, :, self.new] = key, value
        mask = self._mask = None if self._mask is None else self._mask.to(query)
        return scaled_dot_product_attention(
            query[None], keys, values, mask, is_causal=mask is None, scale=scale, enable_gqa=True
        )[0]


def _attend(module, query, key, value, _, *, trunks, scaling=None, sliding_window=None, **__):
    if sliding_window:
        raise SystemExit("This benchmark can't decode a model with sliding windows.")
    sizes = [trunk.new.stop - trunk.new.start for trunk in trunks]
    pieces = (each.transpose(0, 1).flatten(1, 2).split(sizes, 1) for each in (query, key, value))
    outputs = [trunk.attend(module, *own, scaling) for trunk, *own in zip(trunks, *pieces, strict=True)]
    return torch.cat(outputs, 1).transpose(0, 1).unflatten(0, (len(query), -1)), None


transformers.AttentionInterface.register(ATTENTION, _attend)


@torch.inference_mode()
def decode(generator, requests):
    """The answers of a `SteeredGenerator`, which is of no other use afterwards."""
    model, plans = generator.model, [generator.start(request) for request in requests]
    model.set_attn_implementation(ATTENTION)
    streams = [(answer, stream) for answer, own, _ in plans for stream in own]

    def read(tokens, positions, trunks, adapters):
        ids, places = (torch.tensor(each, device=model.device) for each in (tokens, positions))
        options = {"adapter_names": adapters} if generator.recipe.guide == "dexperts" else {}
        options |= {"trunks": trunks, "use_cache": False, "logits_to_keep": 1}
        return model(input_ids=ids, position_ids=places, **options).logits[:, 0].float()

    families, members, done = defaultdict(list), {}, {}
    for number, (answer, stream) in enumerate(streams):
        families[stream.adapter, answer.request.plain].append(number)
    for (adapter, _), numbers in families.items():
        prompts = [streams[number][1].prompt for number in numbers]
        shared = shared_length([Exchange(prompt, ()) for prompt in prompts])
        written = sum(streams[number][0].request.max_tokens for number in numbers)
        trunk = Trunk(shared + sum(len(prompt) - shared for prompt in prompts) + written)
        trunk.extend([SHARED] * shared)
        read([prompts[0][:shared]], [range(shared)], [trunk], [adapter])
        members[trunk] = numbers
        done |= dict.fromkeys(numbers, shared)
    while not all(answer.done for answer, _ in streams):
        # Each unread token is a row of the batch, as PEFT gives each row its own adapter.
        tokens, positions, adapters, trunks, last = [], [], [], [], {}
        for trunk, numbers in members.items():
            owners = []
            for number in (number for number in numbers if not streams[number][0].done):
                answer, stream = streams[number]
                for token in [*stream.prompt, *answer.ids][done[number] :]:
                    last[number] = len(tokens)
                    tokens.append([token])
                    positions.append([done[number]])
                    adapters.append(stream.adapter)
                    owners.append(number)
                    done[number] += 1
            if owners:
                trunk.extend(owners)
                trunks.append(trunk)
        logits, first = read(tokens, positions, trunks, adapters), 0
        for answer, own, mix in plans:
            if not answer.done:
                answer.add(int(mix(logits[[last[first + n] for n in range(len(own))]], answer.ids).argmax()))
            first += len(own)
    return [answer for answer, _, _ in plans]
