"""Where people's own models are, and how their code is loaded. No TensorFlow is needed here."""
