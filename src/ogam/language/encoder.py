"""Sentence embeddings without torch."""

from collections.abc import Sequence

import numpy as np

from ogam.errors import OgamError

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, exported to ONNX
_LONGEST = 256  # tokens


class Encoder:
    """MiniLM, in 8 bits unless `exact`. One thread leaves the other cores to the control loop."""

    def __init__(self, exact: bool = False) -> None:
        weights = "onnx/model.onnx" if exact else "onnx/model_quantized.onnx"
        try:
            import onnxruntime
            from tokenizers import Tokenizer

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            self._session = onnxruntime.InferenceSession(
                _fetch(weights), options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
        except Exception as error:  # the three libraries share no narrower class
            raise OgamError(
                f"cannot load {MODEL} from the hub or its cache ({type(error).__name__})"
            ) from error
        self._tokenizer.enable_truncation(_LONGEST)
        self._tokenizer.enable_padding()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector a row."""
        batch = self._tokenizer.encode_batch(list(texts))
        ids = np.array([item.ids for item in batch], dtype=np.int64)
        mask = np.array([item.attention_mask for item in batch], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)


def _fetch(name: str) -> str:
    """From the cache if it is there, so that a robot without a network does not wait for one."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, name)
    return cached if isinstance(cached, str) else hf_hub_download(MODEL, name)
