"""Tiny random models, and rows to train them on."""

import random

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from outwright.prompts.recipe import Recipe
from outwright.training.objectives import Example

VOCABULARY = 600
TOPICS = [
    "rivers",
    "bridges",
    "gardens",
    "markets",
    "harbours",
    "forests",
    "schools",
    "castles",
    "mills",
    "roads",
]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_hidden_layers": 2}
_GROUPED = _SIZES | {"num_key_value_heads": 2}
ARCHITECTURES = {
    "llama": ("llama", _GROUPED | {"tie_word_embeddings": True}),
    "qwen2": ("qwen2", _GROUPED),
    "gpt2": ("gpt2", {"n_embd": 32, "n_head": 4, "n_layer": 2}),
    "windowed": ("mistral", _GROUPED | {"sliding_window": 9}),
    "scaled": ("granite", _GROUPED | {"logits_scaling": 2.0}),
    "alibi": ("bloom", {"hidden_size": 32, "n_head": 4, "n_layer": 2}),
    "convolving": ("lfm2", _GROUPED | {"layer_types": ["conv", "full_attention"]}),
}


def article(topic):
    return f"The town is known for its {topic}. People built them long ago. Today the {topic} draw visitors."


def outline_rows(topics=TOPICS):
    rows = []
    for topic in topics:
        answers = {
            "concise": "## The town",
            "comprehensive": f"## The town\n\n### Old {topic}\n\n### Visitors",
        }
        rows += [
            {"article": article(topic), "outline": text, "detail": name} for name, text in answers.items()
        ]
    return rows


def heading_rows(styles=(("objective", "Town visitors"), ("literary", "Long ago"))):
    return [
        {"passage": article(t), "heading": heading, "style": style}
        for t in TOPICS
        for style, heading in styles
    ]


def tiny_model(name="llama", seed=0):
    kind, sizes = ARCHITECTURES[name]
    special = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=VOCABULARY, max_position_embeddings=512, initializer_range=0.15, **special, **sizes
    )
    torch.manual_seed(seed)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


def save_tiny(folder, name="llama"):
    """A model whose padding token is its end token. GPT-2 gets no chat template."""
    recipe, bpe = Recipe(), ByteLevelBPETokenizer()
    texts = [" ".join(row.values()) for row in outline_rows() + heading_rows()]
    texts += [
        m.content for method in recipe.prompts for m in recipe.messages(method, "", recipe.attributes, "en")
    ]
    bpe.train_from_iterator(texts, VOCABULARY, 1, False, ["<|im_end|>", "<|im_start|>"])
    bpe.add_tokens([f"unused{n}" for n in range(VOCABULARY - bpe.get_vocab_size())])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|im_end|>",
        bos_token="<|im_end|>",
    )
    tokenizer.chat_template = None if name == "gpt2" else TEMPLATE
    tokenizer.save_pretrained(folder)
    tiny_model(name).save_pretrained(folder)
    return folder


def random_batch(rows_by_article=(3, 1, 2), seed=0):
    """Articles, prompts and answers, all of unequal length."""
    draw, batch = random.Random(seed), []

    def tokens(least, most):
        return [draw.randrange(1, VOCABULARY) for _ in range(draw.randint(least, most))]

    for count in rows_by_article:
        text, first = tokens(8, 20), sum(map(len, batch))
        batch.append(
            [
                Example(
                    first + n, text + tokens(1, 6), text + tokens(1, 6), tokens(1, 12), tokens(1, 12), 0.3 + n
                )
                for n in range(count)
            ]
        )
    return batch
