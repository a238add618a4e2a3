"""CoCo (Li et al., 2021): a turn rewritten to say another goal. Only `neural` imports torch."""
