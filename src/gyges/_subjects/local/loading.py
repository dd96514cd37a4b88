"""Loading a chat model, from the hub or a folder, with its LoRA adapter merged in."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import CONFIG_NAME, cached_file, logging
from transformers.utils.peft_utils import ADAPTER_CONFIG_NAME

from gyges._errors import InputError, RunError

_SAMPLED_VALUES = 1021


@dataclass(frozen=True, slots=True)
class Weights:
    model: Any
    tokenizer: Any
    version: str
    """The name with its revision and its adapter's digest, so that a change shows."""


def load_weights(name: str, *, device: str | None = None, dtype: str | None = None) -> Weights:
    """On a GPU if there is one. A CPU computes in float32, which every one of them is fast at."""
    device = device or _best_device()
    dtype = dtype or ("float32" if device == "cpu" else "auto")
    logging.disable_progress_bar()
    try:
        weights = _load(name, dtype)
        weights.model.to(device).eval().requires_grad_(False)
    except (torch.OutOfMemoryError, MemoryError) as error:
        raise RunError(f"local/{name}: the model does not fit in memory on {device}") from error
    except InputError:
        raise
    except Exception as error:  # the hub, safetensors, peft and torch each have their own errors
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"local/{name}: could not load this hub id or folder on {device}: {cause}"
        ) from error
    if not weights.tokenizer.chat_template:
        raise InputError(f"local/{name}: its tokenizer has no chat template. Use a chat model.")
    return weights


def _load(name: str, dtype: str) -> Weights:
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    adapter = _find(source, ADAPTER_CONFIG_NAME)
    if adapter is not None:
        return _load_adapted(name, source, adapter, dtype)
    config = _find(source, CONFIG_NAME)
    if config is None:
        raise FileNotFoundError(f"it has neither {CONFIG_NAME} nor {ADAPTER_CONFIG_NAME}")
    # Code that comes with a model is never run.
    model = AutoModelForCausalLM.from_pretrained(source, dtype=dtype, trust_remote_code=False)
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    revision = _fingerprint(model) if Path(source).is_dir() else config.parent.name
    return Weights(model, tokenizer, f"{name}@{revision[:12]}")


def _fingerprint(model: Any) -> str:
    """A folder has no revision. A sample of every tensor shows retraining, and costs no time."""
    digest = hashlib.sha256()
    for tensor in model.parameters():
        values = tensor.detach().flatten()
        digest.update(values[:: max(len(values) // _SAMPLED_VALUES, 1)].float().numpy().tobytes())
    return digest.hexdigest()


def _load_adapted(name: str, source: str, adapter: Path, dtype: str) -> Weights:
    from peft import PeftModel

    base_name = json.loads(adapter.read_text(encoding="utf-8")).get("base_model_name_or_path")
    if not base_name or base_name == source:
        raise ValueError(f"{ADAPTER_CONFIG_NAME} names no base model")
    tensors = _find(source, "adapter_model.safetensors")
    if tensors is None:
        raise FileNotFoundError("it has no adapter_model.safetensors")
    base = _load(base_name, dtype)
    model = PeftModel.from_pretrained(base.model, source).merge_and_unload()
    tokenizer = base.tokenizer
    if _find(source, "tokenizer_config.json"):
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    digest = hashlib.sha256(tensors.read_bytes()).hexdigest()[:12]
    return Weights(model, tokenizer, f"{base.version}+lora:{digest}")


def _find(source: str, filename: str) -> Path | None:
    if Path(source).is_dir():
        path = Path(source, filename)
        return path if path.is_file() else None
    if source.startswith((".", "/")) or source.count("/") > 1:
        raise FileNotFoundError(f"there is no folder {source}")
    try:
        return Path(cached_file(source, filename) or "")
    except OSError:
        if filename == CONFIG_NAME:  # the last that is looked for, so its error names the cause
            raise
        return None


def _best_device() -> str:
    accelerator = torch.accelerator.current_accelerator()
    return accelerator.type if accelerator and torch.accelerator.is_available() else "cpu"
