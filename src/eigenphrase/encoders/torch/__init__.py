"""The PyTorch back end, for GPUs and other backbones."""
