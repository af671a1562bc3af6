# For a worker started with `--models examples/models`. `towerwatch up --demo` imports the digits.
dataset: digits
model:
  name: plugin
  plugin: separable
  options: {width: 16, blocks: 2}
towers: 2
epochs: 10
