"""Times treegen and its peers in turn. Run `python -m benchmarks.speed --help`."""
