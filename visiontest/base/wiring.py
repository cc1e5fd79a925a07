"""What a lower folder offers and a higher one does. The package's `__init__` fills it in."""

from collections.abc import Callable
from typing import Any

# For `Dataset.resized`, since truth is moved by the kinds: `resized_items(items, size, crop)`.
resized_items: Callable[[Any, Any, Any], list[Any]]
