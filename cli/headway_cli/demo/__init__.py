"""The real service against the simulator. Tests and benchmarks use the same pieces."""
