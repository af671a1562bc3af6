dataset: hippocampus
model: {name: vae_unet3d, base_filters: 16, depth: 3, dropout: 0, vae: false}
input:
  size: [32, 48, 32]
  augment:
    - {name: zoom, probability: 0.5}
    - {name: tilt, probability: 0.5}
    - intensity_shift
    - intensity_scale
optimizer: {name: adam, learning_rate: 0.001}
validation: {window: 64, every_epochs: 4}
batch_size: 2
epochs: 80
