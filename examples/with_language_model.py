"""
A language model's next token
=============================

Measure and calibrate the next-token probabilities, then abstain.

It needs torch and transformers, and downloads distilgpt2 (350 MB) from Hugging Face.
The text is Python's own reference manual, which comes with Python.
"""

import random
from pydoc_data.topics import topics

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from sklearn_calib import (
    CalibrationAccumulator,
    PrecomputedClassifier,
    SplineScaler,
    TemperatureScaler,
    calibration_report,
    certify_threshold,
)

NAME, PADDING = "distilbert/distilgpt2", -100
tokenizer = AutoTokenizer.from_pretrained(NAME)
tokenizer.pad_token = tokenizer.eos_token
model = AutoModelForCausalLM.from_pretrained(NAME).eval()

paragraphs = {
    " ".join(p.split()) for text in topics.values() for p in text.split("\n\n")
}
paragraphs = sorted(p for p in paragraphs if len(p) > 100)
random.Random(0).shuffle(paragraphs)


@torch.no_grad()
def run(texts):
    """Return each position's next token, and the model's logits for it."""
    inputs = tokenizer(
        texts, padding="max_length", truncation=True, max_length=48, return_tensors="pt"
    )
    tokens = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, PADDING)
    return tokens[:, 1:], model(**inputs).logits[:, :-1]


def validate(texts):
    """Return the metrics, and for each token whether it was right and how sure."""
    total = CalibrationAccumulator(
        range(len(tokenizer)),
        metrics=["ece", "nll", "accuracy"],
        from_logits=True,
        ignore_label=PADDING,
    )
    correct, confidence = [], []
    for start in range(0, len(texts), 16):
        tokens, logits = run(texts[start : start + 16])
        total.update(tokens, logits)
        top = logits.softmax(-1).max(-1)
        correct.append(torch.where(tokens == PADDING, PADDING, top.indices == tokens))
        confidence.append(top.values)
    metrics = {name: round(value, 3) for name, value in total.result().items()}
    return metrics, torch.cat(correct), torch.cat(confidence)


calibration, validation = paragraphs[:48], paragraphs[48:208]
print("Before:", validate(validation)[0])

tokens, logits = run(calibration)
saved = PrecomputedClassifier("logits", ignore_label=PADDING)
temperature = TemperatureScaler(saved).fit(logits, tokens).temperature_
# A new parameter, since the last layer shares its weights with the embedding.
model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight / temperature)

metrics, correct, confidence = validate(validation)
print(f"After T = {temperature:.2f}:", metrics, end="\n\n")
print(calibration_report(correct, confidence_score=confidence, ignore_label=PADDING))

# A temperature serves the whole distribution, and leaves the top token overconfident.
# So that confidence gets a curve of its own, from half of the paragraphs.
saved = PrecomputedClassifier("proba", ignore_label=PADDING)
scaler = SplineScaler(saved).fit(confidence[:80, :, None], correct[:80])
correct, confidence = (
    correct[80:],
    scaler.predict_proba(confidence[80:, :, None])[..., 1],
)
report = calibration_report(correct, confidence_score=confidence, ignore_label=PADDING)
print("\nWith the curve:", report.to_dict()["verdicts"][0])

result = certify_threshold(correct, confidence, max_risk=0.4, ignore_label=PADDING)
print(
    f"\nSuggest a token from a confidence of {result.threshold:.2f} up: that is "
    f"{result.coverage:.0%} of tokens, and at most 40% of them will be wrong."
)
