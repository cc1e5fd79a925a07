from .berkeley import bsds500
from .blocks import block_scenes
from .drawn import silhouettes
from .own_arrays import from_arrays
from .own_folder import folder
from .oxford import vgg_multiview
from .photographs import photos
from .princeton import psb
from .sequences import sequence
from .shapes import coil20, kimia99, kimia216, mpeg7
from .turntable import turntable_sequences

__all__ = [
    "block_scenes",
    "bsds500",
    "coil20",
    "folder",
    "from_arrays",
    "kimia99",
    "kimia216",
    "mpeg7",
    "photos",
    "psb",
    "sequence",
    "silhouettes",
    "turntable_sequences",
    "vgg_multiview",
]
