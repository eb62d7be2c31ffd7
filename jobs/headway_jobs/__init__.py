"""The jobs that carry tasks out, and the machinery that hands tasks to them."""
