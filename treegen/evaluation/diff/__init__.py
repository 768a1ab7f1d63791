"""The cases that two models answer differently: `treegen diff`."""
