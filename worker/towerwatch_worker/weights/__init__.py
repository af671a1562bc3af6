"""Read other people's weights as named arrays, and start a model from them.

No model in a file is ever deserialised, and nothing is unpickled.
"""
