"""What all other layers share: the protocols, the budget, the best so far, and errors."""
