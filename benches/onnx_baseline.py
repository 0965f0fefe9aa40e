"""Time onnxruntime on the token ids that `engram-bench embed --tokens FILE` wrote.

Usage: python onnx_baseline.py model.onnx FILE
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]


def tokens_per_second(model: str, passages: list[list[int]], batch_size: int) -> float:
    """Embed the passages in batches sorted by length, and count only real tokens."""
    session = onnxruntime.InferenceSession(model)
    passages = sorted(passages, key=len)
    started = time.perf_counter()
    for first in range(0, len(passages), batch_size):
        batch = passages[first : first + batch_size]
        padded = [row + [0] * (len(batch[-1]) - len(row)) for row in batch]
        ids = np.array(padded, dtype=np.int64)
        mask = (ids > 0).astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        session.run(None, inputs)
    return sum(map(len, passages)) / (time.perf_counter() - started)


if __name__ == "__main__":
    rows = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
    best = max(tokens_per_second(sys.argv[1], rows, size) for size in (1, 8, 32))
    print(f"onnxruntime: {best:.0f} tokens a second, at its best batch size")
