"""Generates cases and records SentencePiece's ids for them. Imports neither implementation."""
