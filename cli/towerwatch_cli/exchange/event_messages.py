"""The fields of TensorBoard's messages that matter here, declared without TensorFlow.

Texts are declared as bytes, so that one which is not UTF-8 does not cost its whole event.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_MESSAGES = {
    "Event": {
        "wall_time": (1, "double"),
        "step": (2, "int64"),
        "file_version": (3, "bytes"),
        "graph": (4, "bytes"),
        "summary": (5, "Summary"),
        "meta_graph": (9, "bytes"),
    },
    "Summary": {"values": (1, "Value[]")},
    "Value": {
        "tag": (1, "bytes"),
        "simple_value": (2, "float"),
        "old_histogram": (3, "bytes"),
        "image": (4, "bytes"),
        "histogram": (5, "bytes"),
        "audio": (6, "bytes"),
        "node_name": (7, "bytes"),
        "tensor": (8, "Tensor"),
        "metadata": (9, "Metadata"),
    },
    "Metadata": {"plugin": (1, "Plugin"), "data_class": (4, "int32")},
    "Plugin": {"name": (1, "bytes"), "content": (2, "bytes")},
    "Tensor": {
        "dtype": (1, "int32"),
        "shape": (2, "Shape"),
        "content": (4, "bytes"),
        "floats": (5, "float[]"),
        "doubles": (6, "double[]"),
        "ints": (7, "int32[]"),
        "int64s": (10, "int64[]"),
        "bools": (11, "bool[]"),
        "halves": (13, "int32[]"),
        "uint32s": (16, "uint32[]"),
        "uint64s": (17, "uint64[]"),
    },
    "Shape": {"dimensions": (2, "Dimension[]")},
    "Dimension": {"size": (1, "int64")},
    "Hparams": {"start": (3, "SessionStart"), "end": (4, "SessionEnd")},
    "SessionStart": {"params": (1, "Param[]"), "start_time": (5, "double")},
    "SessionEnd": {"status": (1, "int32")},
    "Param": {"name": (1, "bytes"), "value": (2, "ParamValue")},
    "ParamValue": {"number": (2, "double"), "text": (3, "bytes"), "flag": (4, "bool")},
}


def _declared() -> Any:
    field = descriptor_pb2.FieldDescriptorProto
    # In proto2 each field says whether it is there, so that a value of 0 is still a value.
    file = descriptor_pb2.FileDescriptorProto(name="events.proto", syntax="proto2")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, spelt) in fields.items():
            kind = spelt.removesuffix("[]")
            label = field.LABEL_OPTIONAL if kind == spelt else field.LABEL_REPEATED
            typed = {"type_name": kind} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            message.field.add(name=field_name, number=number, label=label, **typed)
    # Of its own, so that it cannot clash with TensorFlow's.
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


_POOL = _declared()
Event = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Event"))
Hparams = message_factory.GetMessageClass(_POOL.FindMessageTypeByName("Hparams"))
