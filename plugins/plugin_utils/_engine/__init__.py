"""Steps, their context and dispatcher, and the variables that carry data between them."""
