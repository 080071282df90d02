"""How a decision is written, checked and taken back."""
