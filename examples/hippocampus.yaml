dataset: hippocampus
model: {name: vae_unet3d, base_filters: 8, depth: 3, dropout: 0}
input: {size: [32, 48, 32], augment: [intensity_shift, intensity_scale]}
optimizer: {name: adam, learning_rate: 0.002}
validation: {window: 64}
batch_size: 2
epochs: 15
