"""Joint distributions known only through facts: exact bounds by linear programming."""
