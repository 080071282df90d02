"""Following animals through a clip or a stream. It is handed the function that finds them in a picture."""
