"""The dialogue-trained bases that ship in the package."""
