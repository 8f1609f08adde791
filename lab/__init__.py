"""Throwaway hosts with real systemd and sshd, for the demo, molecule and the benchmarks."""
