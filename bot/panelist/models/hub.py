from pathlib import Path


def fetch(repository: str, names: list[str]) -> list[Path]:
    from huggingface_hub import hf_hub_download

    return [Path(hf_hub_download(repository, name)) for name in names]
