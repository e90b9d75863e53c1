"""Models that are built from a config, and corpora that they can learn in seconds."""

import random

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from support.samples import DEMO, columns, read_two_columns

WORDPIECE, BYTE_BPE, SENTENCEPIECE = (
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
)
LABELS = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "B-ORG", "I-ORG", "B-MISC", "I-MISC"]
HANGUL = "민수영희서울부산은는에갔다왔"
NAMES = (["Aiko Tanabe", "Lars Nygaard", "Rosa", "Mateo"], ["Oslo", "Vienna", "Nova Scotia"])


def save_encoder(folder, labels=None):
    words = {word for row in read_two_columns(DEMO / "test.txt")[0] for word in row}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(words), "서울"]
    pieces += [
        mark + letter for letter in HANGUL + "abcdefghijklmnopqrstuvwxyz" for mark in ("", "##")
    ]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=False)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    specials = [("[CLS]", 2), ("[SEP]", 3)]
    backend.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", special_tokens=specials
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]", model_max_length=64
    ).save_pretrained(folder)
    names = {"id2label": dict(enumerate(labels))} if labels else {}
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        **names,
    )
    torch.manual_seed(0)
    (transformers.BertForTokenClassification if labels else transformers.BertModel)(
        config
    ).save_pretrained(folder)
    return str(folder)


def easy_sentences(count, seed=0, types=("PER", "LOC")):
    """People in places, with frames that give the types away even when the names are permuted."""
    generator = random.Random(seed)
    tokens, tags = [], []
    for _ in range(count):
        person, place = (generator.choice(names).split() for names in NAMES)
        verb, end = (
            generator.choice(["left", "joined", "asked"]),
            generator.choice(["June", "noon"]),
        )
        marked = [
            [f"{'I' if i else 'B'}-{t}" for i in range(len(n))]
            for n, t in zip((person, place), types, strict=True)
        ]
        tokens.append(["Dr.", *person, verb, "in", *place, "by", end])
        tags.append(["O", *marked[0], "O", "O", *marked[1], "O", "O"])
    return tokens, tags


def easy_columns(count, seed=0, types=("PER", "LOC"), separator="\t"):
    return columns(*easy_sentences(count, seed, types), separator=separator)


def easy_korean(count, seed=0):
    generator = random.Random(seed)
    tags = ["B-PS", "I-PS", "O", "O", "B-LC", "I-LC", "O", "O", "O", "O"]
    choices = (["민수", "영희"], ["은 ", "는 "], ["서울", "부산"], ["에 "], ["갔다", "왔다"])
    texts = ["".join(map(generator.choice, choices)) for _ in range(count)]
    return columns(list(map(list, texts)), [tags] * count)
