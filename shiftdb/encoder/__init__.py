"""The learned atom encoder: its inputs, its network, its training and its runtime."""
