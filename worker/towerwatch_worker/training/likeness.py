"""Refuse machines that would not compute the same function. Their gradients would still add up."""

from towerwatch import __version__
from towerwatch.spec.models import Plugin
from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.child.context import JobError, Place
from towerwatch_worker.plugins.sources import offered
from towerwatch_worker.training.towers import Towers


def require_alike(spec: ResolvedSpec, towers: Towers, place: Place) -> None:
    here = towers.environment
    own = {"Towerwatch": __version__, "TensorFlow": here.tensorflow, "Keras": here.keras}
    if isinstance(spec.model, Plugin) and (source := offered.get(spec.model.plugin)):
        own[f"the model {spec.model.plugin}"] = source.edition()
    of_each = towers.crew.each(own)
    for subject in own:
        editions = [found.get(subject, "none") for found in of_each]
        if len(set(editions)) > 1:
            named = zip(place.peers, editions, strict=True)
            listed = ", ".join(f"{peer.name} has {edition}" for peer, edition in named)
            raise JobError(f"The machines of a run must agree on {subject}, but {listed}.")
