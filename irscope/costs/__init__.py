"""The bytes that pads, packs, transposes and copies move and add."""
