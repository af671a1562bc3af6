dataset: hippocampus
model: {name: fcn3d}
input: {size: [32, 48, 32], augment: [intensity_shift, intensity_scale]}
optimizer: {name: adam, learning_rate: 0.001}
validation: {window: 64}
batch_size: 2
epochs: 8
