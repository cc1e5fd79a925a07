"""One folder for each topic, with its protocols, metrics, datasets, file formats, reference algorithms and views."""
