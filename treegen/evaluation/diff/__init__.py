"""The cases that two trees answer differently: `treegen diff`."""
