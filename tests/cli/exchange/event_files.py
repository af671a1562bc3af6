"""Event files made with TensorBoard's own messages and record writer, as PyTorch makes them."""

from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

START = 1_700_000_000


def event(step, time=None, **value):
    time = START + step + 0.25 if time is None else time
    return Event(wall_time=time, step=step, summary={"value": [value]})


def scalars(tag, values, first=0, start=START):
    numbered = enumerate(values, first)
    return [event(n, start + n + 0.25, tag=tag, simple_value=value) for n, value in numbered]


def write_events(folder, events, start=START):
    """Appends, if the folder has a file of that start."""
    file = Path(folder) / f"events.out.tfevents.{start}.host"
    file.parent.mkdir(parents=True, exist_ok=True)
    head = [] if file.exists() else [Event(wall_time=start, file_version="brain.Event:2")]
    with file.open("ab") as stream:
        writer = RecordWriter(stream)
        for one in (*head, *events):
            writer.write(one.SerializeToString())
    return file
