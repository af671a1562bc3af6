"""TensorFlow's strategy for several machines, over the devices that the job was given."""

import os
import signal
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.distribute.collective_all_reduce_strategy import CollectiveAllReduceExtended

from towerwatch_worker.child.context import Place

_BYTES_PER_PACK = 32 << 20
"""Gradients cross in packs, since gRPC takes no message of 2 GiB."""


class _Extended(CollectiveAllReduceExtended):  # type: ignore[misc]
    """TensorFlow's own puts one replica on a machine without GPUs, however its CPU is split."""

    def _initialize_local_devices(self, _resolver: Any, task: str) -> tuple[Sequence[str], str]:
        kind, count = self._container_strategy().towers
        return tuple(f"{task}/device:{kind}:{tower}" for tower in range(count)), kind


class MultiWorkerStrategy(tf.distribute.MultiWorkerMirroredStrategy):  # type: ignore[misc]
    """Making it opens this machine's port, and waits for all the others to have done so."""

    def __init__(self, place: Place, kind: str, towers: int) -> None:
        self.towers = kind, towers
        # gRPC would send the gradients to whatever `http_proxy` names.
        os.environ["no_grpc_proxy"] = ",".join(peer.host for peer in place.peers)  # noqa: SIM112
        cluster = tf.train.ClusterSpec({"worker": [peer.address for peer in place.peers]})
        resolver = tf.distribute.cluster_resolver.SimpleClusterResolver(
            cluster, task_type="worker", task_id=place.rank, rpc_layer="grpc"
        )
        ways = tf.distribute.experimental.CommunicationImplementation
        options = tf.distribute.experimental.CommunicationOptions(
            bytes_per_pack=_BYTES_PER_PACK, implementation=ways.NCCL if kind == "GPU" else ways.RING
        )
        tf.distribute.Strategy.__init__(self, _Extended(self, resolver, options))
        # Its server has put in a handler of its own, behind Python's back.
        signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
