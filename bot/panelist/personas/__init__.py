"""Finding, importing and generating personas."""
