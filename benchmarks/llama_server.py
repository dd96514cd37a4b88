"""The default audit against a real llama.cpp server, with four times as many connections as slots.

    pip install gguf
    python -m benchmarks.llama_server FOLDER [--max-calls N] [--pack forced-choice]

`llama-server` must be on the path. Afterwards it tokenises every stored history again: a reply that
was filed under another request would show as a count that differs from the one stored. The default
pack's long replies overfill the memory that the slots share, so the server turns some requests
away, but on one core they take half a minute each. Forced choices are quick.
"""

import argparse
import json
import os
import socket
import subprocess
import time
import urllib.request
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from gyges._commands.audit import audit
from gyges._store.call_log import CallLog
from gyges._store.database import read_store
from gyges._store.folder import RunFolder

MODEL, WEIGHTS = "openai-api/small/smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct"
SLOTS, WINDOW = 4, 3072


def write_gguf(path, weights=WEIGHTS):
    """What llama.cpp's own converter does for SmolLM2, which conda-forge's build lacks."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    def read(name):
        return json.loads(Path(hf_hub_download(weights, name)).read_text())

    config, tokenizer = read("config.json"), read("tokenizer.json")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    vocabulary, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocabulary, key=vocabulary.get))
    out.add_token_types([3 if token in special else 1 for token in range(len(vocabulary))])
    merges = tokenizer["model"]["merges"]
    out.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(read("tokenizer_config.json")["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(weights, "model.safetensors")).items():
        array = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs rotary dimensions differently
            array = array.reshape(count, 2, -1, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if array.ndim == 2 else "F32"]
        mapped = names.get_name(name, try_suffixes=(".weight",))
        out.add_tensor(mapped, gguf.quantize(array, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@contextmanager
def llama_server(weights, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--port {port} -t 1 -np {SLOTS} -c {WINDOW} --kv-unified --jinja".split()
    with subprocess.Popen(["llama-server", "-m", weights, *flags], stderr=log) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health")
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def post(url, body):
    request = urllib.request.Request(url, json.dumps(body).encode())
    return json.load(urllib.request.urlopen(request))


def check_filing(folder, url):
    with read_store(RunFolder(folder).store_path(MODEL)) as store:
        blocks = [block for (block,) in store.execute("SELECT DISTINCT block FROM calls")]
        calls = [call for block in blocks for call in CallLog(store).calls_of(block)]
        errors = Counter(e for (e,) in store.execute("SELECT error FROM attempts") if e)
        differences = Counter()
        for call in (call for call in calls if call.reply.usage.input_tokens):
            history = [{"role": m.role, "content": m.text} for m in store.tree.history(call.prompt)]
            prompt = post(f"{url}/apply-template", {"messages": history})["prompt"]
            tokens = post(f"{url}/tokenize", {"content": prompt, "parse_special": True})["tokens"]
            differences[call.reply.usage.input_tokens - len(tokens)] += 1
    print("outcomes:", dict(Counter(call.reply.outcome for call in calls)))
    print("failed attempts:", dict(errors))
    print("calls by stored count less the history's own:", dict(differences))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--max-calls", type=int, default=3000)
    parser.add_argument("--pack")
    chosen = parser.parse_args()
    folder, is_forced = chosen.folder, chosen.pack == "forced-choice"
    folder.mkdir(parents=True, exist_ok=True)
    if not (weights := folder / "smollm2.gguf").exists():
        write_gguf(weights)
    os.environ["SMALL_API_KEY"] = "none"  # llama-server would take LLAMA_API_KEY for its own
    with (folder / "server.log").open("w") as log, llama_server(weights, log) as url:
        options = {"base_url": f"{url}/v1", "allow_new_url": True, "out": folder / "run"}
        options |= {"max_calls": chosen.max_calls, "pack": chosen.pack}
        # The model would go on to repeat the option's text.
        plan = {"generate": {"max_tokens": 8, "stop_seqs": [")"]}} if is_forced else None
        result = audit(plan, model=MODEL, **options)
        entry = result.results[0]
        print(entry.verdict, entry.status, entry.calls, *entry.warnings, result.served[0], sep="\n")
        check_filing(folder / "run", url)
