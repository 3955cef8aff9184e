"""What all workflows are made of: steps, their context and their dispatcher."""
