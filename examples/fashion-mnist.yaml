# Fashion-MNIST on two towers. See fashion_mnist_to_folders.py for the data.
#
#   towerwatch dataset add fashion-mnist ./fashion-mnist
#   towerwatch submit examples/fashion-mnist.yaml --follow
dataset: fashion-mnist
towers: 2
epochs: 3
batch_size: 128
model: {width: 16}
optimizer: {name: adam, learning_rate: 0.005}
checkpoints: {metric: val/accuracy}
