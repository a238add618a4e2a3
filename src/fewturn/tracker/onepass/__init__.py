"""The default method: one pass of a dialogue-trained T5 encoder answers every slot."""
