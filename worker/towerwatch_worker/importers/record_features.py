"""Parse a `tf.train.Example`, from its schema alone, since TensorFlow takes seconds to load."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory, text_format
from numpy.typing import NDArray

Features = dict[str, Sequence[bytes] | Sequence[float] | Sequence[int]]

# A map is a repeated pair of key and value on the wire.
_SCHEMA = """
name: "example.proto"
syntax: "proto3"
message_type {
  name: "Bytes"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type {
  name: "Floats"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT }
}
message_type {
  name: "Integers"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 }
}
message_type {
  name: "Feature"
  field { name: "bytes" number: 1 type_name: "Bytes" }
  field { name: "floats" number: 2 type_name: "Floats" }
  field { name: "integers" number: 3 type_name: "Integers" }
}
message_type {
  name: "Pair"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: "Feature" }
}
message_type {
  name: "Features"
  field { name: "pairs" number: 1 label: LABEL_REPEATED type_name: "Pair" }
}
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""

_POOL = descriptor_pool.DescriptorPool()  # Of its own, so that it cannot clash with TensorFlow's.
_POOL.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
_EXAMPLE = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Example"))


def parse_features(record: bytes) -> Features:
    """Empty for a record that is not an Example."""
    return {key: values.value for key, values in _lists(record).items()}


def parse_arrays(record: bytes, keys: Sequence[str], raw: str) -> list[NDArray[Any]]:
    """These features as flat arrays. Bytes are read as values of the type `raw`."""
    lists = _lists(record)
    return [_array(lists[key], np.dtype(raw)) for key in keys]


def _array(values: Any, raw: np.dtype[Any]) -> NDArray[Any]:
    if values.DESCRIPTOR.name == "Bytes":
        data = b"".join(values.value)
        return np.frombuffer(data, raw, len(data) // raw.itemsize)
    if values.DESCRIPTOR.name == "Integers":
        return np.fromiter(values.value, np.int64)
    # Packed floats end their message. As Python's floats they would take eight times the memory.
    values.DiscardUnknownFields()
    data = values.SerializeToString()
    return np.frombuffer(data, "<f4", offset=len(data) - 4 * len(values.value))


def _lists(record: bytes) -> dict[str, Any]:
    try:
        pairs = _EXAMPLE.FromString(record).features.pairs
    except message.DecodeError:
        return {}
    return {pair.key: values for pair in pairs for _, values in pair.value.ListFields()}
