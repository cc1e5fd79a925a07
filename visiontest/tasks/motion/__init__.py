"""Edge detectors judged by the structure and motion that their edges give, after Shin, Goldgof and Bowyer."""
