"""ONNX Runtime, with its telemetry off. It reads the variable as it loads, so nothing else may import it."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import InferenceSession, OrtValue, SessionOptions

__all__ = ["InferenceSession", "OrtValue", "SessionOptions"]
