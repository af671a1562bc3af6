# Fine-tune a pretrained ResNet-18 on a few hundred photos. The worker downloads its weights.
#
#   towerwatch dataset add flowers ./flowers
#   towerwatch submit examples/flowers-fine-tune.yaml --follow
dataset: flowers
init: {hub: timm/resnet18.a1_in1k}
