"""Prediction speed of an ESM model on each backend, against the same encoder in transformers."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import corpus
import timing
from triasa.formats.tables.labels import read_labels
from triasa.prediction.esm.checkpoint import ENCODER_REVISIONS
from triasa.prediction.esm.numpy_backend import NumpyBackend
from triasa.prediction.model import Batch
from triasa.prediction.registry import load_model

COMMAND_SEQUENCE_LENGTH = 300
RUN_CLI = "from triasa.cli.app import main; main()"
HIDE_TORCH = "import sys; sys.modules['torch'] = None; "
TRANSFORMERS_BATCH_SIZE = 16


def measure_rate(predict, sequences, repeat_count):
    """Return the best of `repeat_count` rates, in residues per second, after a warm-up."""
    predict([sequences[0][:20]])
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        predict(sequences)
        durations.append(time.perf_counter() - start)
    return sum(map(len, sequences)) / min(durations)


def create_triasa_predictor(model_name, backend):
    model = load_model(model_name, backend=backend)
    return lambda sequences: model.predict(Batch(sequences, sequences), np.ones(sum(map(len, sequences))))


def create_transformers_predictor(encoder_name, device, dtype, batch_size):
    """The encoder alone: no contact maps and no head. Batches are sorted by length, to minimize padding."""
    import torch
    from transformers import AutoTokenizer, EsmModel

    revision = ENCODER_REVISIONS[encoder_name]
    tokenizer = AutoTokenizer.from_pretrained(encoder_name, revision=revision)
    encoder = EsmModel.from_pretrained(encoder_name, revision=revision, add_pooling_layer=False, dtype=dtype)
    encoder.to(device).eval()

    @torch.inference_mode()
    def predict(sequences):
        sequences = sorted(sequences, key=len)
        for start in range(0, len(sequences), batch_size):
            tokens = tokenizer(sequences[start : start + batch_size], padding=True, return_tensors="pt")
            encoder(**tokens.to(device)).last_hidden_state[0, 0, 0].item()  # waits for a GPU

    return predict


def compare_rates(model_name, sequences, device, repeat_count):
    # Imported late, because the peak memory of a timed command starts from that of this process.
    import torch

    from triasa.prediction.esm.torch_backend import TorchBackend

    print(f"{model_name}: {len(sequences)} proteins, {sum(map(len, sequences)):,} residues")
    encoder_name = load_model(model_name, backend=NumpyBackend()).config.encoder
    peer_options, backends = [(torch.float32, 1)], [NumpyBackend(), TorchBackend(device="cpu")]
    if device == "cuda":
        peer_options.append((torch.bfloat16, TRANSFORMERS_BATCH_SIZE))
        backends = [TorchBackend(device="cuda")]
    peer_rates = []
    for dtype, batch_size in peer_options:
        predict = create_transformers_predictor(encoder_name, device, dtype, batch_size)
        peer_rates.append(measure_rate(predict, sequences, repeat_count))
        print(f"transformers, {device}, {dtype}, batches of {batch_size}: {peer_rates[-1]:,.0f} residues/s")
    for backend in backends:
        rate = measure_rate(create_triasa_predictor(model_name, backend), sequences, repeat_count)
        print(
            f"{backend}: {rate:,.0f} residues/s, {rate / max(peer_rates):.2f} times transformers", flush=True
        )


def time_commands(model_name, sequences):
    sequence = next(s for s in sequences if len(s) >= COMMAND_SEQUENCE_LENGTH)[:COMMAND_SEQUENCE_LENGTH]
    with tempfile.TemporaryDirectory() as directory:
        fasta_path = Path(directory, "protein.fasta")
        fasta_path.write_text(f">protein\n{sequence}\n")
        for label, code in ("without PyTorch", HIDE_TORCH + RUN_CLI), ("with PyTorch", RUN_CLI):
            command = timing.build_python_command(code, "predict", fasta_path, "--model", model_name)
            print(f"{model_name}, {len(sequence)} residues, {label}: {timing.time_best(*command, repeats=2)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=["esm-fast", "esm"], default="esm-fast")
    parser.add_argument("--command", action="store_true", help="time the whole command on one protein")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--every", type=int, default=10, help="use one in this many proteins of the blind set"
    )
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    sequences = read_labels(corpus.DATA / "predict" / "deeprex-100.tsv").sequences
    if arguments.command:
        time_commands(arguments.model, sequences)
    else:
        compare_rates(arguments.model, sequences[:: arguments.every], arguments.device, arguments.repeats)


if __name__ == "__main__":
    main()
