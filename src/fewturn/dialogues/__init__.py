"""Dialogues, schemas and the text tools that everything else rests on."""
