"""systemd's units and environment files, read and edited as systemd reads them."""
