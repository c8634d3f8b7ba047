"""The hyperparameters of the `esm` and `esm-fast` models."""

from typing import NamedTuple


class TrainingConfig(NamedTuple):
    encoder: str
    layers_from_last: tuple[int, ...]  # the layers that the head reads; 0 is the encoder's last
    member_count: int
    epoch_count: int
    hidden_size: int = 192
    block_count: int = 2
    batch_residue_count: int = 1_500
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.1
    feature_dropout_rate: float = 0.35
    ss_loss_weight: float = 0.05
    seed: int = 0


TRAINING_CONFIGS = {
    "esm": TrainingConfig("facebook/esm2_t33_650M_UR50D", (3, 1, 0), member_count=3, epoch_count=5),
    "esm-fast": TrainingConfig(
        "facebook/esm2_t30_150M_UR50D",
        (2, 1, 0),
        member_count=3,
        epoch_count=4,
        block_count=5,
        ss_loss_weight=0.1,
    ),
}
