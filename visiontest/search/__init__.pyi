from .refine import best_parameters

__all__ = ["best_parameters"]
