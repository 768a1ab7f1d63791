"""Converting other libraries' models into treegen's trees and ensembles."""
