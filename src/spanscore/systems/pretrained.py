"""Loads models safely, and describes them for the run record."""

from __future__ import annotations

import copy
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate.utils import align_module_device

from spanscore.errors import InputError, counted, setting
from spanscore.formats.records.json_values import read_json_object
from spanscore.systems.processes import Processes, local_gpu
from spanscore.systems.settings import Loading
from spanscore.tagging.subwords import DEFAULT_LENGTH, tokenizer_limit

CONFIG_KEY = "spanscore"
AS_SAVED = "as saved"  # in place of a precision
WEIGHT_FILES = tuple(
    name + index
    for name in ("model.safetensors", "pytorch_model.bin")
    for index in ("", ".index.json")
)


@contextmanager
def loading_errors(name: str, loading: Loading) -> Iterator[None]:
    """Also keeps transformers' report of unused weights out of the output."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # transformers, safetensors and the Hub each have their own
        cause = " ".join(str(error).split())[:400] or type(error).__name__
        if isinstance(error, ValueError) and _has_untrusted_code(name, loading):
            raise untrusted_code(name) from error
        raise InputError(
            f"Could not load the model {name}: {cause} Give a Hub name or a saved model's folder."
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def untrusted_code(name: str) -> InputError:
    return InputError(
        f"{name} needs its own code, which does not run unless you pass "
        f"{setting('trust_remote_code', True)}. Read that code first."
    )


def untrained(name: str, weight: str) -> InputError:
    return InputError(
        f"{name} has no trained weights for {weight}, so its predictions would be random. "
        "Choose a model that was trained for this, or fine-tune it with spanscore train."
    )


def _has_untrusted_code(name: str, loading: Loading) -> bool:
    for file in () if loading.trust_remote_code else ("config.json", "tokenizer_config.json"):
        with suppress(OSError, ValueError):
            path = transformers.utils.cached_file(name, file, revision=loading.revision)
            if path and read_json_object(Path(path)).get("auto_map"):
                return True
    return False


def load_config(name: str, loading: Loading) -> Any:
    if not Path(name).exists() and name.startswith((".", "/", "~")):
        raise InputError(f"The model folder {name} does not exist. Check the path.")
    with loading_errors(name, loading):
        return transformers.AutoConfig.from_pretrained(name, **loading.hub_arguments)


def find_file(name: str, file: str, loading: Loading) -> Path | None:
    """A file of a model's folder, or of its repository, from which it is downloaded."""
    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    with suppress(OSError, ValueError):  # loading the model says what is wrong with its name
        if path := transformers.utils.cached_file(name, file, revision=loading.revision):
            return Path(path)
    return None


def commit_of(name: str, loading: Loading) -> str | None:
    """The commit of a Hub model that has been loaded, which names its folder in the cache."""
    for file in () if Path(name).exists() else ("config.json", "adapter_config.json"):
        with suppress(OSError):
            find = transformers.utils.cached_file
            if path := find(name, file, revision=loading.revision, local_files_only=True):
                return Path(path).parent.name
    return None


def load_tokenizer(name: str, loading: Loading) -> Any:
    with loading_errors(name, loading):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **loading.hub_arguments)
    # Without vocabulary files, transformers builds a tokenizer that knows no word.
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise InputError(f"{name} has no tokenizer files. Save the tokenizer beside the model.")
    return tokenizer


def load_weights(
    auto_class: Any, name: str, loading: Loading, **arguments: Any
) -> tuple[Any, list[str]]:
    """The model, and the weights that its checkpoint lacks or has in another size."""
    dtype = "auto" if loading.dtype == AS_SAVED else torch_dtype(loading.dtype)
    dtype_argument = "torch_dtype" if transformers.__version__.startswith("4.") else "dtype"
    arguments |= {dtype_argument: dtype, **loading.hub_arguments}
    with loading_errors(name, loading):
        model, report = auto_class.from_pretrained(
            name, weights_only=True, output_loading_info=True, **arguments
        )
    model.config._commit_hash = commit_of(name, loading)  # transformers 5 leaves it out
    resized = [key if isinstance(key, str) else key[0] for key in report["mismatched_keys"]]
    return model, sorted([*report["missing_keys"], *resized])


def load_trained(auto_class: Any, name: str, loading: Loading) -> Any:
    model, missing = load_weights(auto_class, name, loading)
    if missing:
        raise untrained(name, missing[0])
    return moved(model, choose_device(loading.device))


def as_requested(model: Any, loading: Loading) -> Any:
    """The caller's own model, or a copy of it if it has to move."""
    now = device_of(model), dtype_of(model)
    device = now[0] if loading.device is None else choose_device(loading.device)
    dtype = now[1] if loading.dtype is None else torch_dtype(loading.dtype)
    if (torch.empty(0, device=device).device, dtype) == now:
        return model
    if len({weight.device for weight in model.parameters()}) > 1 or _is_offloaded(model):
        raise InputError(
            f"This model is spread by device_map, so it cannot be moved. Leave out "
            f"{setting('device')} and {setting('dtype')}, or give them when you load it."
        )
    return moved(model, device, dtype, as_copy=True)


def moved(model: Any, *place: torch.device | torch.dtype, as_copy: bool = False) -> Any:
    with memory_errors(
        f"the precision with {setting('dtype')}, or pass {setting('device', 'cpu')}"
    ):
        return (copy.deepcopy(model) if as_copy else model).to(*place)


def device_of(model: Any) -> torch.device:
    """Where its inputs go. Weights that `device_map` offloaded are on no real device."""
    devices = (weight.device for weight in model.parameters() if not weight.is_meta)
    return next(devices, torch.device("cpu"))


def dtype_of(model: Any) -> Any:
    dtypes = (weight.dtype for weight in model.parameters() if weight.is_floating_point())
    return next(dtypes, torch.float32)


def hardware_of(model: Any) -> str:
    if (device := device_of(model)).type == "cuda":
        return str(torch.cuda.get_device_name(device))
    return cpu_threads() if device.type == "cpu" else device.type


def cpu_threads() -> str:
    return f"cpu ({counted(torch.get_num_threads(), 'thread')})"


def _is_offloaded(model: Any) -> bool:
    return any(weight.is_meta for weight in model.parameters())


def torch_dtype(name: str | None) -> Any:
    return getattr(torch, name or "float32")


def choose_device(name: str | None) -> torch.device:
    if name in (None, "auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", local_gpu())
    if name is None or name == "auto":
        use_mps = torch.backends.mps.is_available() and Processes.launched().count == 1
        return torch.device("mps" if use_mps else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0][:120]
        raise InputError(
            f"The device {name!r} cannot be used: {cause}. "
            f"Give {setting('device')} cpu, cuda or mps."
        ) from None


@contextmanager
def memory_errors(lower: str) -> Iterator[None]:
    """Advises the user to lower an option when the GPU is full."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise  # on MPS, only the message tells
        raise InputError(f"Out of GPU memory. Lower {lower}.") from None


@contextmanager
def inference(model: torch.nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, was_training in modes:
            module.training = was_training


def longest_input(model: Any, tokenizer: Any) -> int:
    limits = [limit] if (limit := tokenizer_limit(tokenizer)) else []
    limits += [model.fixed_length] if getattr(model, "fixed_length", None) else []
    model = model.get_base_model() if _is_adapted(model) else model
    if (positions := getattr(model.config, "max_position_embeddings", None) or 0) > 0:
        # RoBERTa and its kin number positions from after the padding id.
        padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
        limits.append(positions - (0 if padding is None else padding + 1))
    return int(min(limits, default=DEFAULT_LENGTH))


def _is_adapted(model: Any) -> bool:
    return hasattr(model, "active_peft_config")


def _weights_digest(model: Any) -> str:
    """Hashes a sample of each tensor, to tell local checkpoints apart."""
    digest = hashlib.sha256()
    for path, _ in list(model.named_parameters()):
        holder, _, name = path.rpartition(".")
        with align_module_device(module := model.get_submodule(holder)):  # if it is offloaded
            flat = getattr(module, name).detach().reshape(-1)
            digest.update(flat[:: len(flat) // 1024 + 1].float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def describe(model: Any) -> dict[str, Any]:
    origin: dict[str, Any] = {"revision": getattr(model.config, "_commit_hash", None)}
    if _is_adapted(model):
        revision = origin["revision"] or model.active_peft_config.revision
        origin = {
            "revision": getattr(model, "_adapter_commit", None),
            "base_model": {"name": model.name_or_path, "revision": revision},
        }
    return origin | describe_weights(model)


def describe_weights(model: Any) -> dict[str, str]:
    return {
        "weights": _weights_digest(model),
        "device": device_of(model).type,
        "dtype": str(dtype_of(model)).removeprefix("torch."),
    }
