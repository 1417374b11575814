"""MountainCar: rock an underpowered car to and fro until it reaches the flag."""
