# The reference recipe in small: squeeze-and-excitation and the cosine head, on Fashion-MNIST.
#
#   towerwatch submit examples/fashion-mnist-se-resnet.yaml --follow
dataset: fashion-mnist
model: {name: resnet_v2, blocks: [1, 1, 1], width: 16, se_ratio: 8, head: cosine, dropout: 0}
optimizer: {name: adamw, learning_rate: 0.005, weight_decay: 0.05}
loss: {label_smoothing: 0.05}
epochs: 4
batch_size: 64
validation: {batch_size: 256}
checkpoints: {metric: val/accuracy}
