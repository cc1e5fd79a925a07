"""Results and gate outcomes as HTML, Markdown, LaTeX and CSV."""
