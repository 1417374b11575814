"""Methods that keep their values in a table. None of them needs TensorFlow."""
