"""Mail. Each format gives the parts of a message to `message`, which writes them alike."""
