"""The file layouts of the field: MultiWOZ, SGD, TRADE and ConvLab-3."""
