"""The Hub: pulling, pushing and cards."""
