"""The `model` section of the models that segment volumes."""

from typing import Annotated, Literal

from pydantic import Field

from towerwatch.spec.values import NOT_A_FLAG, Fraction, NonNegative, Section, Whole

_Filters = Annotated[int, Field(ge=1, le=2048), NOT_A_FLAG]


class Fcn3d(Section):
    """Four convolutions, and a transposed one back to full size. A softmax over all classes."""

    name: Literal["fcn3d"]
    filters: list[_Filters] = Field(
        [10, 100, 200, 200], min_length=2, max_length=16, description="Of each convolution."
    )
    stride: Literal[2, 4, 8, 16, 32, 64] = Field(4, description="Of its two poolings together.")
    dropout: Fraction = Field(0.0, description="The share of features dropped before the head.")

    @property
    def multiple(self) -> int:
        """What each side of an input must be a multiple of."""
        return self.stride


class VaeUnet3d(Section):
    """Myronenko's U-Net. A sigmoid for each class but the background."""

    name: Literal["vae_unet3d"]
    base_filters: Whole = Field(
        32, ge=2, le=512, description="In the first level. They double at each."
    )
    depth: Whole = Field(
        4, ge=2, le=7, description="Levels. Each below the first halves the sides."
    )
    groups: Whole = Field(8, ge=1, le=512, description="Of group norm.")
    reduction: Whole = Field(8, ge=1, le=512, description="Of the channel gates.")
    dropout: Fraction = Field(0.2, description="On the input.")
    l2_scale: NonNegative = Field(1e-5, description="Times each kernel's sum of squares.")
    downsampling: Literal["conv", "max", "avg"] = Field(
        "conv", description="A strided convolution, or pooling."
    )
    upsampling: Literal["conv", "linear"] = Field(
        "conv", description="A transposed convolution, or a pointwise one and repetition."
    )
    vae: bool | None = Field(None, description="Default: whether the loss is `dice_vae`.")

    @property
    def multiple(self) -> int:
        return 1 << self.depth

    @property
    def latent_size(self) -> int:
        return self.base_filters << (self.depth - 2)


class ResolvedVaeUnet3d(VaeUnet3d):
    vae: bool


VolumeModel = Fcn3d | VaeUnet3d
