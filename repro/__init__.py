"""Bug reproduction and regression suite for PyTorch's autograd hooks."""
