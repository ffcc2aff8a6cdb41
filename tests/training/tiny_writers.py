"""Tiny random writers of both kinds, and rows to train them on."""

import json

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer
from tokenizers.processors import TemplateProcessing
from training.tiny import TOPICS, VOCABULARY, tiny_model

from outwright.prompts.frames import Framer
from outwright.training.writer.vocabulary import Vocabulary

CONTEXT = 96
_IDS = {"vocab_size": VOCABULARY, "eos_token_id": 0, "pad_token_id": 1}
_BART = {"d_model": 48, "max_position_embeddings": CONTEXT, "init_std": 0.1, "decoder_start_token_id": 0} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 4, "ffn_dim": 64}.items()
}
_SEQ2SEQ = {
    "bart": _BART,
    "t5": {
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 64,
        "num_layers": 1,
        "num_heads": 4,
        "decoder_start_token_id": 1,
    },
}


def row(topic):
    opening = "It was a small town."
    return {
        "opening": opening,
        "outline": [f"The town has {topic}.", "A storm comes.", "People mend the damage."],
        "text": f"{opening} Its {topic} were old. Then a storm came. The rain fell hard.\n\nThey repaired it.",
    }


def writer_rows():
    return [row(topic) for topic in TOPICS]


def tiny_writer(name):
    if name not in _SEQ2SEQ:
        return tiny_model(name)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, **_IDS, **_SEQ2SEQ[name])
    return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()


def save_writer(folder, name):
    """Its end token is its padding token, and only BART opens a text with a token."""
    bpe = ByteLevelBPETokenizer()
    texts = [f" {each['text']} " + "\n".join(each["outline"]) for each in writer_rows()]
    bpe.train_from_iterator(
        [*texts, "Outline: Text: Summary: [Next: ||"], VOCABULARY, 1, False, ["</s>", "<pad>", "<s>"]
    )
    bpe.add_tokens([f" unused{n}" for n in range(VOCABULARY - bpe.get_vocab_size())])
    if name in _SEQ2SEQ:
        single = "<s> $A </s>" if name == "bart" else "$A </s>"
        bpe.post_processor = TemplateProcessing(single, special_tokens=[("</s>", 0), ("<s>", 2)])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer,
        eos_token="</s>",
        pad_token="</s>",
        bos_token="<s>",
        unk_token="<pad>",
    )
    tokenizer.save_pretrained(folder)
    tiny_writer(name).save_pretrained(folder)
    if name == "bart":
        # As in bart-base, whose settings for decoding must not reach a writer.
        old = {"num_beams": 4, "no_repeat_ngram_size": 1, "forced_bos_token_id": 2, "early_stopping": True}
        (folder / "config.json").write_text(
            json.dumps(json.loads((folder / "config.json").read_text()) | old)
        )
        (folder / "generation_config.json").unlink()
    return folder


def framer_for(folder, method, context=None):
    vocabulary = Vocabulary(str(folder))
    return Framer(vocabulary.recipe(method, context), vocabulary.encode)
