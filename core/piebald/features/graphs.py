"""Small ONNX graphs, for the int8 products that torch and numpy have no quick code for on most CPUs."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

LARGEST_WEIGHT = 64
"""Without VNNI, x86 adds each two uint8 × int8 products in 16 bits. Up to this they fit, so every CPU is exact."""
_OPSET, _IR_VERSION = 20, 9


class Graph:
    """Its output is that of the last step."""

    def __init__(self) -> None:
        self._steps: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Returns the name of the result."""
        domain, _, name = operator.rpartition(".")
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"step {len(self._steps)}"
        self._steps.append(helper.make_node(name, names, [result], domain=domain, **attributes))
        return result

    def session(self, *floats: str, **others: type) -> onnxruntime.InferenceSession:
        """For inputs of these names and types. It runs on the thread that calls it."""
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None)
            for name, kind in (dict.fromkeys(floats, np.float32) | others).items()
        ]
        output = helper.make_empty_tensor_value_info(self._steps[-1].output[0])
        model = helper.make_model(
            helper.make_graph(self._steps, "piebald", inputs, [output], self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)],
            ir_version=_IR_VERSION,
        )
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])

    def _constant(self, values: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant {len(self._constants)}"))
        return self._constants[-1].name
