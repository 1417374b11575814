"""What the programs share. Nothing here imports a problem folder."""
