"""Training writers, with outline control and dual learning (Li et al., EACL 2024)."""
