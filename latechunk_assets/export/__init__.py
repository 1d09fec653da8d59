"""Copy the live generation, with its vectors as they are, to files and to other stores."""
