"""The optimiser of the bank."""

import torch
from torch import Tensor


def make_optimizer(bank: Tensor, learning_rate: float) -> torch.optim.Optimizer:
    """Its `state_dict` goes into checkpoints, and so must hold all its state, as tensors and plain numbers."""
    return torch.optim.Adam([bank], lr=learning_rate, betas=(0.9, 0.99))
