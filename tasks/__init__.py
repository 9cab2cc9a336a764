"""What workers do: build environments, run entries in the sandbox, and judge them."""
