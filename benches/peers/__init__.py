"""Times PyTorch, FlashInfer and CUB on wavepick's workloads, and prints the ratios."""
