"""What the commands use of this machine: its home folder, programs, pip and the network."""
